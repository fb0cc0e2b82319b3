// Runs an operation over the pictures of its input: one, the pages of a stack, or a folder's.
//
//   Batch batch(session, input);
//   Output& output = batch.output(path);
//   return batch.run([&](Picture& picture) { ...; output.write(...); return Result{}; });
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "channels.hpp"
#include "output.hpp"
#include "report.hpp"

namespace clpix::tools {

class Batch {
 public:
  using Operation = std::function<Result(Picture&)>;

  /// Is shown the pictures that come next, in their order, so that it can work on them together.
  using Preview = std::function<void(const std::vector<const Picture*>&)>;

  Batch(Session& session, std::string input);

  const std::vector<std::string>& files() const { return files_; }

  /// The operation must write every output once for each picture.
  Output& output(const std::string& path, const OutputKind& kind = {});

  /// One picture is in memory at a time, or several small ones if there is a `preview`. A file's
  /// outputs appear once all its pages are done. In a folder, a file that fails does not stop the
  /// others. Returns the exit status.
  int run(const Operation& operation, const Preview& preview = {});

 private:
  void run_file(std::size_t index, const Operation& operation, Report& report, std::size_t& page);
  /// The first and the last.
  std::pair<std::size_t, std::size_t> pages_of(PictureReader& file) const;
  Picture next_picture(std::size_t index, PictureReader& file, std::size_t page);
  void read_ahead(std::size_t index, PictureReader& file, std::size_t page);

  Session& session_;
  std::optional<PageRange> pages_;
  Preview preview_;
  std::deque<Picture> ahead_;
  std::string input_;
  bool is_folder_;
  std::vector<std::string> files_;
  OutputNames names_;
  std::deque<Output> outputs_;
};

/// The results that a Preview has found, until their pictures' turn.
template <class Found>
class FoundAhead {
 public:
  /// `prepare` makes a copy of a picture ready, and `search(film, first, take)` works on those that
  /// are like the `first` in format and size.
  template <class Prepare, class Search>
  Batch::Preview preview(const Prepare& prepare, const Search& search) {
    return [this, prepare, search](const std::vector<const Picture*>& pictures) {
      found_.clear();
      std::vector<Picture> copies;
      for (const Picture* picture : pictures) prepare(copies.emplace_back(copy_of(*picture)));
      for (auto first = copies.begin(), end = first; first != copies.end(); first = end) {
        std::vector<View> film;
        for (; end != copies.end() && end->format() == first->format() &&
               end->size() == first->size();
             ++end)
          film.push_back(end->counted());
        search(film, *first, [&](std::size_t i, Found found) {
          found_[{first[i].path, first[i].page}] = std::move(found);
        });
      }
    };
  }

  /// What was found ahead, or else what `search` gives.
  template <class Search>
  Found of(const Picture& picture, const Search& search) {
    auto node = found_.extract({picture.path, picture.page});
    return node ? std::move(node.mapped()) : search();
  }

 private:
  std::map<std::pair<std::string, std::size_t>, Found> found_;
};

/// A file that lies over the input, such as a mask. One picture serves all of the input's. A stack
/// gives the page of the same number, and a folder the file of the same name.
class Companion {
 public:
  Companion(Session& session, const Batch& batch, std::string path, Role role);

  bool is_given() const { return !path_.empty(); }
  /// Throws unless it has the size of `picture`. It is kept until another is needed.
  const Picture& beside(const Picture& picture);

 private:
  std::string path_beside(const std::string& input) const;

  Session& session_;
  std::string path_;
  Role role_;
  std::string opened_;
  std::unique_ptr<PictureReader> file_;
  Picture current_;
};

}  // namespace clpix::tools

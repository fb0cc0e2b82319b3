// Templates on the device, checked and ready to be matched.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "match/source.hpp"

namespace clpix::detail {

struct Pattern {
  std::size_t index = 0;  ///< In the caller's list.
  PatternShape shape;
  Source source;
  /// Null where each call must make them: they depend on a float image, or nothing is kept.
  cl_mem totals = nullptr;
};

/// The spectra of all templates for one shape of tile.
struct KeptSpectra {
  /// Template, weight, channel, prime, and the piece's x and y.
  using Key = std::tuple<std::size_t, Weight, int, int, int, int>;
  std::map<Key, cl::Buffer> buffers;
};

class TemplateSet {
 public:
  /// With `prepared`, copies the templates and blocks. Otherwise it borrows them and the chain's
  /// scratch memory, and must not outlive either.
  TemplateSet(const Runtime& owner, Chain& chain, const std::vector<Template>& templates,
              Method method, const MatchOptions& options, bool prepared);

  /// The part of a problem that the templates settle.
  Problem problem(Size image) const;

  /// Those kept for the plan's tiles. `make` fills them in if there are none, and must block.
  std::shared_ptr<const KeptSpectra> spectra(const Plan& plan,
                                             const std::function<void(KeptSpectra&)>& make) const;

  const Runtime runtime;
  const Samples samples;
  /// Ordered by size, so that neighbours share their window sums.
  std::vector<Pattern> patterns;

 private:
  struct Kept {
    std::tuple<int, int, int, int> tile_and_piece;
    std::size_t bytes;
    std::shared_ptr<const KeptSpectra> spectra;
  };

  Pattern prepare(Chain& chain, std::size_t index, const Template& given);
  cl_mem memory(Chain& chain, std::size_t bytes);

  Engine engine_;
  std::size_t budget_;
  bool prepared_;
  std::vector<PatternShape> shapes_;
  std::vector<cl::Buffer> owned_;
  mutable std::mutex mutex_;
  mutable std::list<Kept> kept_;  // The last used first.
};

}  // namespace clpix::detail

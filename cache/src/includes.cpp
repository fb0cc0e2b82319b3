// This is not a preprocessor. It follows every #include, whatever #if surrounds it, to every place
// where any driver looks. Hashing too much costs a compile; hashing too little runs stale code.
#include "includes.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "format.hpp"
#include "hash.hpp"
#include "os.hpp"

namespace clpix::cache {
namespace {

namespace fs = std::filesystem;
constexpr auto npos = std::string_view::npos;
constexpr std::string_view blanks = " \t\r\f\v";
constexpr std::string_view spaces = " \t\r\f\v\n";

[[noreturn]] void refuse(const std::string& reason) {
  throw Error{ErrorKind::unsupported, reason};
}

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

struct Word {
  std::string text;       ///< Without its quotes.
  std::string_view span;  ///< As it was written, with the blanks before it.
};

std::vector<Word> split_options(std::string_view options) {
  std::vector<Word> words;
  while (options.find_first_not_of(spaces) != npos) {
    Word word;
    std::size_t end = options.find_first_not_of(spaces);
    for (bool quoted = false; end < options.size(); ++end) {
      if (!quoted && spaces.find(options[end]) != npos) break;
      if (options[end] == '"') {
        quoted = !quoted;
      } else {
        word.text += options[end];
      }
    }
    word.span = options.substr(0, end);
    options.remove_prefix(end);
    words.push_back(std::move(word));
  }
  return words;
}

struct SortedOptions {
  std::vector<std::string> folders;  ///< Of each -I.
  std::vector<Word> others;
};

SortedOptions sort_options(std::string_view options) {
  const std::vector<Word> words = split_options(options);
  SortedOptions sorted;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].text == "-I" && i + 1 < words.size()) {
      sorted.folders.push_back(words[++i].text);
    } else if (starts_with(words[i].text, "-I")) {
      sorted.folders.push_back(words[i].text.substr(2));
    } else {
      sorted.others.push_back(words[i]);
    }
  }
  return sorted;
}

void check_option(const std::string& option) {
  if (option == "-cl-kernel-arg-info") {
    refuse("it asks for kernel argument information, which binaries do not keep");
  }
  // -include, -imacros, -isystem, option files and the like, and those that write files.
  constexpr std::array other_files{"-i", "--i", "@", "-X", "-Wp,", "-save-temps", "-fmodule"};
  for (const char* start : other_files) {
    if (starts_with(option, start)) refuse("the option " + option + " may involve other files");
  }
}

void check_macros(std::string_view code) {
  for (const char* name : {"__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include"}) {
    if (code.find(name) != npos) refuse(std::string{"it uses "} + name);
  }
}

std::string without_line_splices(std::string_view text) {
  std::string joined;
  for (std::size_t slash = text.find('\\'); slash != npos; slash = text.find('\\')) {
    const std::string_view rest = after_blanks(text.substr(slash + 1));
    const bool splice = starts_with(rest, "\n");
    joined += text.substr(0, splice ? slash : slash + 1);
    text = splice ? rest.substr(1) : text.substr(slash + 1);
  }
  return joined += text;
}

/// The length of the string or character literal that `text` starts with. A line end closes it.
std::size_t literal_length(std::string_view text) {
  std::size_t i = 1;
  while (i < text.size() && text[i] != text[0] && text[i] != '\n') i += text[i] == '\\' ? 2 : 1;
  return std::min(i + 1, text.size());
}

std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    std::size_t length = 0;
    if (starts_with(text, "//")) {
      length = std::min(text.find_first_of("\r\n"), text.size());
    } else if (starts_with(text, "/*")) {
      length = std::min(text.find("*/", 2), text.size() - 2) + 2;
      code += ' ';
    } else {
      const bool literal = text[0] == '"' || text[0] == '\'';
      length =
          literal ? literal_length(text) : std::min(text.find_first_of("/\"'", 1), text.size());
      code += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return code;
}

/// The file that a line includes, or an empty string.
std::string_view included_by(std::string_view line) {
  line = after_blanks(line);
  if (!starts_with(line, "#") && !starts_with(line, "%:")) return {};
  line = after_blanks(line.substr(line[0] == '#' ? 1 : 2));
  for (const std::string_view directive : {"include_next", "include", "import", "embed"}) {
    if (!starts_with(line, directive)) continue;
    const std::string_view name = after_blanks(line.substr(directive.size()));
    const bool plain = starts_with(name, "\"") || starts_with(name, "<");
    const std::size_t end = plain ? name.find(name[0] == '<' ? '>' : '"', 1) : npos;
    if (end == npos) refuse("a macro names the file in #" + printable(line));
    return name.substr(1, end - 1);
  }
  return {};
}

std::vector<std::string> included_names(std::string_view text) {
  // Spelled in two parts, or this file would hold the trigraphs itself.
  for (const char* trigraph : {"?"
                               "?=",
                               "?"
                               "?/"}) {
    if (text.find(trigraph) != npos) refuse("it uses trigraphs");
  }
  if (starts_with(text, "\xef\xbb\xbf")) text.remove_prefix(3);
  std::string code = without_comments(without_line_splices(text));
  check_macros(code);
  std::replace(code.begin(), code.end(), '\r', '\n');
  std::vector<std::string> names;
  for (std::size_t start = 0; start < code.size();) {
    const std::size_t end = std::min(code.find('\n', start), code.size());
    const std::string_view name = included_by(std::string_view{code}.substr(start, end - start));
    if (!name.empty()) names.emplace_back(name);
    start = end + 1;
  }
  return names;
}

/// Records names and contents but not folders, so that a key survives a move of the project.
class IncludeWalk {
 public:
  explicit IncludeWalk(std::vector<os::Path> folders) : folders_(std::move(folders)) {}

  void follow(std::string_view text, const os::Path& own_folder) {
    for (const std::string& name : included_names(text)) {
      put_string(record_, name);
      const std::vector<Candidate> found = candidates(name, own_folder);
      if (found.empty()) refuse("the included file " + printable(name) + " is in no known folder");
      put_number(record_, found.size());
      for (const Candidate& candidate : found) {
        // Which of several files wins depends on where each lies in the search order.
        if (found.size() > 1) put_number(record_, candidate.places);
        visit(candidate);
      }
    }
  }

  const std::string& record() const { return record_; }

 private:
  struct Candidate {
    os::Path file;
    os::Path folder;       ///< As the driver sees it: that of the link, if the file is one.
    std::uint64_t places;  ///< A bit for each place in the search order that leads here.
  };

  std::vector<Candidate> candidates(const std::string& name, const os::Path& own_folder) const {
    std::vector<os::Path> places{own_folder, "."};
    places.insert(places.end(), folders_.begin(), folders_.end());
    std::vector<Candidate> found;
    for (std::size_t i = 0; i < places.size(); ++i) {
      const os::Path path = places[i] / fs::u8path(name);
      std::error_code absent;
      if (!fs::is_regular_file(path, absent)) continue;
      const os::Path folder = fs::canonical(path.parent_path());
      const os::Path file = folder / path.filename();
      auto same = std::find_if(found.begin(), found.end(),
                               [&](const Candidate& other) { return other.file == file; });
      if (same == found.end()) same = found.insert(same, {file, folder, 0});
      same->places |= std::uint64_t{1} << (i % 64);
    }
    return found;
  }

  void visit(const Candidate& candidate) {
    const auto [position, is_new] = numbers_.emplace(candidate.file, numbers_.size());
    put_number(record_, position->second);
    if (!is_new) return;
    const auto text = os::read_file(candidate.file, os::Origin::anyone);
    if (!text) refuse("the included file " + candidate.file.u8string() + " has vanished");
    record_ += hash(*text);
    follow(*text, candidate.folder);
  }

  std::vector<os::Path> folders_;
  std::map<os::Path, std::size_t> numbers_;
  std::string record_;
};

}  // namespace

std::string hash_includes(const ProgramSource& source) try {
  const std::string options = driver_options(source);
  check_macros(options);
  const SortedOptions sorted = sort_options(options);
  for (const Word& option : sorted.others) check_option(option.text);
  std::vector<os::Path> folders;
  for (const std::string& folder : sorted.folders) folders.push_back(fs::u8path(folder));
  IncludeWalk walk{std::move(folders)};
  walk.follow(source.text, ".");
  return walk.record().empty() ? "" : hex_hash(walk.record());
} catch (const std::system_error& error) {  // From the file system, or a path that is not UTF-8.
  refuse(error.what());
}

std::string without_include_folders(const std::string& options) {
  // Drivers differ on these, so what looks like -I here may be part of a macro there.
  for (const char* quoting : {"'", "\\ ", "\\\""}) {
    if (options.find(quoting) != npos) return options;
  }
  std::string rest;
  for (const Word& option : sort_options(options).others) rest += option.span;
  return rest.erase(0, rest.find_first_not_of(spaces));
}

std::string driver_options(const ProgramSource& source) {
  std::string options = source.options;
  for (const std::string& folder : source.include_directories) {
    if (folder.empty()) continue;
    // Not every driver understands quotes, so they appear only where nothing else would work.
    options += " -I " + (folder.find(' ') == npos ? folder : '"' + folder + '"');
  }
  return options;
}

}  // namespace clpix::cache

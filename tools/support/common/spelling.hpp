// Forgiving comparison of names.
#pragma once

#include <string>
#include <vector>

namespace clpix::tools {

/// `text` in lower case, without hyphens, underscores and spaces.
std::string plain_spelling(const std::string& text);

/// " Did you mean 'name'?" for the name that `word` most resembles, or nothing if none is near.
std::string suggestion(const std::string& word, const std::vector<std::string>& names);

/// "a, b, c".
std::string join(const std::vector<std::string>& names);

}  // namespace clpix::tools

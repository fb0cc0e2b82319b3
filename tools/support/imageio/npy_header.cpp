#include "imageio/npy_header.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

namespace clpix::tools {
namespace {

constexpr std::string_view npy_signature = "\x93NUMPY";

std::string read_dictionary(Source& source) {
  constexpr std::uint32_t longest_header = 1 << 20;
  source.seek(npy_signature.size());
  const int version = source.byte();
  if (version < 1 || version > 3)
    source.fail("its .npy version, " + std::to_string(version) + ", is unknown");
  source.byte();
  const std::uint32_t length = source.little_endian(version == 1 ? 2 : 4);
  if (length > longest_header) source.damaged("the .npy header is too long");
  std::string text(length, '\0');
  source.read(text.data(), length);
  // Writers differ in their spaces and quotes.
  text.erase(std::remove(text.begin(), text.end(), ' '), text.end());
  std::replace(text.begin(), text.end(), '"', '\'');
  return text;
}

/// The text from the value of `key` to the end of the dictionary.
std::string_view value_of(const Source& source, std::string_view dictionary,
                          const std::string& key) {
  const std::size_t at = dictionary.find("'" + key + "':");
  if (at == std::string_view::npos) source.damaged("the .npy header has no " + key);
  return dictionary.substr(at + key.size() + 3);
}

bool take(std::string_view& text, std::string_view start) {
  if (text.substr(0, start.size()) != start) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_number(std::string_view& text, std::uint64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  return error == std::errc();
}

void parse_type(const Source& source, std::string_view text, NpyArray& array) {
  const auto refuse = [&source](const std::string& what) {
    source.fail("the array holds " + what +
                "; save integers, floats or bools, as with astype('float32')");
  };
  if (!take(text, "'")) refuse("records");
  array.big_endian = take(text, ">");
  if (!array.big_endian && !take(text, "<")) {
    array.big_endian = host_is_big_endian();
    if (!take(text, "|")) take(text, "=");
  }
  if (take(text, "c")) refuse("complex numbers");
  if (take(text, "O")) refuse("Python objects");
  array.boolean = take(text, "b");
  if (take(text, "i")) {
    array.type.kind = SampleType::signed_integer;
  } else if (take(text, "f")) {
    array.type.kind = SampleType::floating_point;
  } else if (!array.boolean && !take(text, "u")) {
    refuse("strings, dates or another dtype that is not a number");
  }
  std::uint64_t bytes = 0;
  const bool sized =
      take_number(text, bytes) && take(text, "'") && bytes <= (array.boolean ? 1 : 8);
  array.type.bits = static_cast<unsigned>(8 * bytes);
  if (!sized || !array.type.is_supported()) refuse("numbers of an unsupported size");
}

}  // namespace

std::string npy_header(const std::string& type, const std::vector<std::size_t>& shape) {
  constexpr std::size_t alignment = 64;
  std::string text =
      "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape_text(shape) + ", }";
  const std::size_t before_text = npy_signature.size() + 4;
  text.append(alignment - 1 - (before_text + text.size()) % alignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(npy_signature) + version_and_length + text;
}

NpyArray read_npy_header(Source& source) {
  const std::string dictionary = read_dictionary(source);
  NpyArray array;
  parse_type(source, value_of(source, dictionary, "descr"), array);

  std::string_view order = value_of(source, dictionary, "fortran_order");
  array.fortran_order = take(order, "True");
  if (!array.fortran_order && !take(order, "False")) source.damaged("the memory order is unknown");

  std::string_view shape = value_of(source, dictionary, "shape");
  bool valid = take(shape, "(");
  while (valid && !take(shape, ")")) {
    valid = take_number(shape, array.shape.emplace_back());
    take(shape, "L");  // From Python 2.
    take(shape, ",");
  }
  if (!valid) source.damaged("the shape is not a list of sizes");
  return array;
}

}  // namespace clpix::tools

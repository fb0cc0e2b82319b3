// NumPy's .npy: a signature, a Python dictionary that gives the type and shape, and the raw array.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <string_view>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/samples.hpp"

namespace clpix::tools {
namespace {

constexpr std::string_view signature = "\x93NUMPY";

struct Array {
  SampleType type;
  bool boolean = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
};

std::string read_dictionary(Source& source) {
  constexpr std::uint32_t longest_header = 1 << 20;
  source.seek(signature.size());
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

void parse_type(const Source& source, std::string_view text, Array& array) {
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

Array read_header(Source& source) {
  const std::string dictionary = read_dictionary(source);
  Array array;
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

template <class Sizes>
std::string shape_text(const Sizes& shape) {
  std::string text;
  for (const auto side : shape) text += (text.empty() ? "" : ", ") + std::to_string(side);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

int channel_count(const Source& source, const std::vector<std::uint64_t>& shape) {
  const auto usable = [](std::uint64_t count) { return count == 1 || count == 3 || count == 4; };
  if (shape.size() == 2) return 1;
  if (shape.size() == 3 && usable(shape[2])) return static_cast<int>(shape[2]);
  const bool channels_first = shape.size() == 3 && usable(shape[0]);
  source.fail(
      "the array's shape is " + shape_text(shape) +
      ", not height x width or height x width x 1, 3 or 4 channels" +
      (channels_first ? "; if the channels come first, save transpose(1, 2, 0) of it" : ""));
}

std::uint64_t read_c_order(Source& source, const Array& array, Raster& pixels) {
  constexpr std::size_t most_at_once = std::size_t{1} << 15;
  const std::size_t bytes = array.type.bits / 8;
  const std::size_t count = pixels.sample_count();
  if (array.type.is_native()) {
    read_samples(source, pixels.data(), count, bytes, array.big_endian);
    return 0;
  }
  std::vector<std::uint8_t> stored(std::min(most_at_once, count) * bytes);
  std::uint64_t changed = 0;
  for (std::size_t done = 0; done < count; done += most_at_once) {
    const std::size_t piece = std::min(most_at_once, count - done);
    read_samples(source, stored.data(), piece, bytes, array.big_endian);
    changed += array.type.convert(stored.data(), piece,
                                  pixels.data() + done * element_bytes(pixels.element()));
  }
  return changed;
}

/// Each channel is stored column after column. Small squares keep the transposition in the cache.
std::uint64_t read_fortran_order(Source& source, const Array& array, Raster& pixels) {
  constexpr std::size_t square_side = 64;
  const std::size_t bytes = array.type.bits / 8;
  const std::size_t width = pixels.width();
  const std::size_t height = pixels.height();
  std::vector<std::uint8_t> stored(std::min(square_side, width) * height * bytes);
  std::uint64_t changed = 0;
  for (int channel = 0; channel < pixels.channels(); ++channel) {
    for (std::size_t left = 0; left < width; left += square_side) {
      const std::size_t columns = std::min(square_side, width - left);
      read_samples(source, stored.data(), columns * height, bytes, array.big_endian);
      for (std::size_t top = 0; top < height; top += square_side) {
        std::uint8_t* to = pixels.row(top) + channel * element_bytes(pixels.element());
        for (std::size_t x = 0; x < columns; ++x) {
          changed += array.type.convert(
              &stored[(x * height + top) * bytes], std::min(square_side, height - top),
              to + (left + x) * pixels.pixel_bytes(), pixels.row_samples());
        }
      }
    }
  }
  return changed;
}

}  // namespace

Decoded read_npy(Source& source) {
  const Array array = read_header(source);
  const int channels = channel_count(source, array.shape);
  const Size size = source.checked_size(array.shape[1], array.shape[0]);
  source.expect(size.height, array.shape[1] * channels * (array.type.bits / 8));
  Raster pixels(size, array.type.element(), channels);
  const auto read = array.fortran_order ? read_fortran_order : read_c_order;
  array.type.note_rounding(source, read(source, array, pixels));
  if (array.boolean) {
    // NumPy takes any byte but 0 as True, and Pillow's arrays do hold 255.
    std::for_each_n(pixels.data(), pixels.sample_count(), [](std::uint8_t& v) { v = v != 0; });
  }
  if (source.remaining() > 0) source.note("has more data after its first array, which is ignored");
  return {std::move(pixels)};
}

void write_npy(OutputFile& file, const Raster& pixels) {
  constexpr std::size_t alignment = 64;
  const Element element = pixels.element();
  const char order = element == Element::u8 ? '|' : host_is_big_endian() ? '>' : '<';
  const char kind = element == Element::f32 ? 'f' : element == Element::s16 ? 'i' : 'u';
  std::vector<int> shape{pixels.height(), pixels.width()};
  if (pixels.channels() > 1) shape.push_back(pixels.channels());

  std::string text = std::string("{'descr': '") + order + kind +
                     std::to_string(element_bytes(element)) +
                     "', 'fortran_order': False, 'shape': " + shape_text(shape) + ", }";
  const std::size_t before_text = signature.size() + 4;
  text.append(alignment - 1 - (before_text + text.size()) % alignment, ' ');
  text += '\n';
  const std::uint8_t version_and_length[] = {1, 0, static_cast<std::uint8_t>(text.size()), 0};
  file.write(signature);
  file.write(version_and_length, sizeof version_and_length);
  file.write(text);
  file.write(pixels.data(), pixels.byte_count());
}

}  // namespace clpix::tools

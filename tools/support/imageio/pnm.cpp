// The Netpbm family: PBM, PGM and PPM as text (P1 to P3) or binary (P4 to P6), PAM (P7) and PFM.
#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"
#include "imageio/samples.hpp"

namespace clpix::tools {
namespace {

struct Header {
  char kind = 0;  ///< The character after "P".
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint64_t channels = 0;
  std::uint64_t largest = 1;
  bool big_endian = true;
  std::string tuple_type;  ///< What a PAM's channels are, if it says.

  bool is_bitmap() const { return kind == '1' || kind == '4'; }
  bool is_text() const { return kind <= '3'; }
  bool is_float() const { return kind == 'f' || kind == 'F'; }
  bool is_cmyk() const { return tuple_type.rfind("CMYK", 0) == 0; }
  bool has_alpha() const {
    if (is_cmyk()) return channels == 5;
    const bool declared = tuple_type.empty() || tuple_type.find("_ALPHA") != std::string::npos;
    return declared && (channels == 2 || channels == 4);
  }
};

void skip_line(Source& source) {
  while (source.peek() != EOF && source.peek() != '\n' && source.peek() != '\r') source.byte();
}

void skip_blanks(Source& source) {
  for (int next = source.peek(); next == '#' || std::isspace(next) != 0; next = source.peek()) {
    if (source.byte() == '#') skip_line(source);
  }
}

std::string word(Source& source) {
  constexpr std::size_t longest_word = 64;
  skip_blanks(source);
  std::string text;
  int next = 0;
  do {
    text += static_cast<char>(source.byte());
    next = source.peek();
  } while (next != EOF && next != '#' && std::isspace(next) == 0 && text.size() < longest_word);
  return text;
}

std::uint64_t number(Source& source) {
  const std::string text = word(source);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || *end != '\0')
    source.damaged("something else stands where a number should");
  return value;
}

void read_pam_fields(Source& source, Header& header) {
  for (std::string key = word(source); key != "ENDHDR"; key = word(source)) {
    if (key == "WIDTH") {
      header.width = number(source);
    } else if (key == "HEIGHT") {
      header.height = number(source);
    } else if (key == "DEPTH") {
      header.channels = number(source);
    } else if (key == "MAXVAL") {
      header.largest = number(source);
    } else {
      while (source.peek() == ' ' || source.peek() == '\t') source.byte();
      if (key == "TUPLTYPE" && std::isspace(source.peek()) == 0) header.tuple_type += word(source);
      skip_line(source);
    }
  }
  if (header.channels < 1 || header.channels > 65535)
    source.damaged("it claims " + std::to_string(header.channels) + " channels");
  if (header.is_cmyk() && header.channels != 4 && header.channels != 5)
    source.damaged("it is CMYK, but has not four inks");
}

Header read_header(Source& source) {
  Header header;
  source.byte();
  header.kind = static_cast<char>(source.byte());
  if (header.kind == '7') {
    read_pam_fields(source, header);
  } else {
    header.channels = header.kind == '3' || header.kind == '6' || header.kind == 'F' ? 3 : 1;
    header.width = number(source);
    header.height = number(source);
    if (header.is_float()) {
      header.big_endian = word(source).front() != '-';
    } else if (!header.is_bitmap()) {
      header.largest = number(source);
    }
  }
  if (header.largest < 1 || header.largest > 65535) source.damaged("its maxval is not 1 to 65535");
  if (source.peek() == '#') skip_line(source);
  return header;
}

/// One blank ends the header. A CR LF from Windows counts as one if the file's length says so.
void end_header(Source& source, std::uint64_t rows, std::uint64_t row_bytes) {
  const bool carriage_return = source.byte() == '\r';
  source.expect(rows, row_bytes);
  if (carriage_return && source.peek() == '\n' && source.remaining() > rows * row_bytes)
    source.byte();
}

[[noreturn]] void over_maxval(const Source& source) {
  source.damaged("a sample is larger than the maxval in its header");
}

template <class T>
void read_text(Source& source, const Header& header, Raster& pixels) {
  std::generate_n(pixels.data<T>(), pixels.sample_count(), [&] {
    skip_blanks(source);
    const std::uint64_t value =
        header.is_bitmap() ? '1' - std::uint64_t{source.byte()} : number(source);
    if (value > header.largest) over_maxval(source);
    return static_cast<T>(value);
  });
}

template <class T>
void read_binary(Source& source, const Header& header, Raster& pixels) {
  read_samples(source, pixels.data(), pixels.sample_count(), sizeof(T), true);
  const auto too_large = [largest = static_cast<T>(header.largest)](T value) {
    return value > largest;
  };
  if (!too_large(static_cast<T>(~0U))) return;
  if (std::any_of(pixels.data<T>(), pixels.data<T>() + pixels.sample_count(), too_large))
    over_maxval(source);
}

void read_bits(Source& source, Raster& pixels) {
  std::vector<std::uint8_t> stored((pixels.row_samples() + 7) / 8);
  for (int y = 0; y < pixels.height(); ++y) {
    source.read(stored.data(), stored.size());
    for (int x = 0; x < pixels.width(); ++x)
      pixels.row(y)[x] = 1 - packed_sample(stored.data(), x, 1);
  }
}

void read_floats(Source& source, const Header& header, Raster& pixels) {
  for (int y = pixels.height() - 1; y >= 0; --y) {
    read_samples(source, pixels.row(y), pixels.row_samples(), sizeof(float), header.big_endian);
  }
}

}  // namespace

Decoded read_pnm(Source& source) {
  const Header header = read_header(source);
  const Size size = source.checked_size(header.width, header.height);
  const bool deep = header.largest > 255;
  const Element element = header.is_float() ? Element::f32 : deep ? Element::u16 : Element::u8;
  const std::uint64_t row_bytes = header.width * header.channels * element_bytes(element);
  end_header(source, header.height, header.kind == '4' ? (header.width + 7) / 8 : row_bytes);

  Raster pixels(size, element, static_cast<int>(header.channels));
  if (header.is_float()) {
    read_floats(source, header, pixels);
  } else if (header.kind == '4') {
    read_bits(source, pixels);
  } else if (header.is_text()) {
    (deep ? read_text<std::uint16_t> : read_text<std::uint8_t>)(source, header, pixels);
  } else {
    (deep ? read_binary<std::uint16_t> : read_binary<std::uint8_t>)(source, header, pixels);
  }

  if (element == Element::u8 && header.largest < 255) {
    stretch_to_8_bits(pixels, static_cast<unsigned>(header.largest));
    if (header.largest > 1)
      source.note("has a maxval of " + std::to_string(header.largest) +
                  ", which was stretched to 255");
  }
  if (header.is_cmyk())
    cmyk_to_rgb(source, pixels, /*inverted=*/false,
                deep ? static_cast<unsigned>(header.largest) : 0);
  skip_blanks(source);
  if (source.remaining() > 0)
    source.note("goes on after its pixels: clpix ignores the data after its first picture");
  return {std::move(pixels), header.has_alpha()};
}

void write_pnm(OutputFile& file, const Raster& pixels) {
  const std::size_t bytes = element_bytes(pixels.element());
  file.write((pixels.channels() == 1 ? "P5\n" : "P6\n") + std::to_string(pixels.width()) + " " +
             std::to_string(pixels.height()) + (bytes == 1 ? "\n255\n" : "\n65535\n"));
  std::vector<std::uint8_t> row;
  for (int y = 0; y < pixels.height(); ++y) {
    row.assign(pixels.row(y), pixels.row(y) + pixels.row_bytes());
    if (!host_is_big_endian()) swap_bytes(row.data(), pixels.row_samples(), bytes);
    file.write(row.data(), row.size());
  }
}

}  // namespace clpix::tools

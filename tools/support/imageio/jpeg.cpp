// JPEG, through libjpeg.
#include <cstdio>
// After <cstdio>, which they need.
#include <jpeglib.h>
// After jpeglib.h, likewise.
#include <jerror.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <new>
#include <string_view>

#include "imageio/codecs.hpp"
#include "imageio/colour.hpp"
#include "imageio/error_trap.hpp"
#include "imageio/orientation.hpp"

namespace clpix::tools {
namespace {

constexpr int quality = 95;
constexpr int most_scans = 500;  // Real files have about ten; each costs a pass over the picture.
constexpr int exif_marker = JPEG_APP0 + 1;

/// libjpeg only warns of damage and goes on with made-up pixels. This makes that an error.
struct Errors : jpeg_error_mgr {
  Errors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      codec->err->format_message(codec, message.data());
      static_cast<Errors*>(codec->err)->trap.jump(message.data());
    };
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0 && !static_cast<Errors*>(codec->err)->is_harmless())
        codec->err->error_exit(codec);
    };
  }

  bool is_harmless() const {
    return msg_code == JWRN_JFIF_MAJOR || msg_code == JWRN_ADOBE_XFORM ||
           msg_code == JWRN_NOT_SEQUENTIAL ||
           (msg_code == JWRN_EXTRANEOUS_DATA && (!is_padding || is_padding(msg_parm.i[0])));
  }

  ErrorTrap trap;
  /// Judges so many bytes that were skipped before a marker. Unset in the header, where all may be.
  std::function<bool(std::size_t)> is_padding;
};

struct Input : jpeg_source_mgr {
  Input(Source& file, std::uint64_t its_end) : jpeg_source_mgr(), source(file), end(its_end) {
    init_source = term_source = [](j_decompress_ptr) {};
    resync_to_restart = jpeg_resync_to_restart;
    fill_input_buffer = [](j_decompress_ptr codec) -> boolean {
      auto& self = *static_cast<Input*>(codec->src);
      self.next_input_byte = self.buffer.data();
      const std::uint64_t left = self.end - std::min(self.end, self.source.position());
      self.bytes_in_buffer = self.source.read_some(
          self.buffer.data(), std::min<std::uint64_t>(self.buffer.size(), left));
      if (self.bytes_in_buffer == 0) ERREXIT(codec, JERR_INPUT_EOF);
      return TRUE;
    };
    skip_input_data = [](j_decompress_ptr codec, long count) {
      auto& self = *static_cast<Input*>(codec->src);
      if (count <= 0) return;
      self.source.seek(self.source.position() - self.bytes_in_buffer + count);
      self.bytes_in_buffer = 0;
    };
  }

  Source& source;
  std::uint64_t end;
  std::array<JOCTET, 16384> buffer{};
};

class JpegReader {
 public:
  JpegReader(Source& source, std::uint64_t end) : input_(source, end) {
    codec_.err = &errors_;
    monitor_.progress_monitor = [](j_common_ptr codec) {
      if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= most_scans) return;
      static_cast<Errors*>(codec->err)->trap.jump("it has too many scans");
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&codec_); }

  Decoded read(std::string_view tables = {}) {
    run([&] {
      jpeg_create_decompress(&codec_);
      codec_.src = &input_;
      codec_.progress = &monitor_;
      jpeg_save_markers(&codec_, exif_marker, 0xFFFF);
      if (!tables.empty()) {
        const std::uint64_t start = input_.source.position();
        input_.next_input_byte = reinterpret_cast<const JOCTET*>(tables.data());
        input_.bytes_in_buffer = tables.size();
        jpeg_read_header(&codec_, FALSE);
        input_.bytes_in_buffer = 0;
        input_.source.seek(start);
      }
      jpeg_read_header(&codec_, TRUE);
    });
    errors_.is_padding = [this](std::size_t count) { return is_padding(count); };
    const Size size = input_.source.checked_size(codec_.image_width, codec_.image_height);
    Decoded result{Raster(size, Element::u8, codec_.num_components), false, orientation()};
    run([&] {
      jpeg_start_decompress(&codec_);
      while (codec_.output_scanline < codec_.output_height) {
        JSAMPROW row = result.pixels.row(codec_.output_scanline);
        jpeg_read_scanlines(&codec_, &row, 1);
      }
      jpeg_finish_decompress(&codec_);
    });
    result.lossy = true;
    if (stray_bytes_ > 0) {
      input_.source.note(
          "has stray bytes before a marker, which some cameras write but damage can also leave");
    }
    return result;
  }

  Decoded read_gray_or_rgb() {
    Decoded result = read();
    if (codec_.out_color_space == JCS_UNKNOWN) input_.source.fail("it is not gray, colour or CMYK");
    if (codec_.out_color_space == JCS_CMYK) {
      cmyk_to_rgb(input_.source, result.pixels, /*inverted=*/codec_.saw_Adobe_marker != FALSE);
    }
    return result;
  }

 private:
  template <class Calls>
  void run(Calls calls) {
    if (errors_.trap.run(calls)) return;
    const Source& source = input_.source;
    switch (errors_.msg_code) {
      case JERR_INPUT_EOF: source.cut_off();
      case JERR_OUT_OF_MEMORY: throw std::bad_alloc();
      case JERR_IMAGE_TOO_BIG:
        source.checked_size(codec_.image_width, codec_.image_height);
        [[fallthrough]];
      case JERR_BAD_PRECISION:
      case JERR_SOF_UNSUPPORTED: source.fail(errors_.trap.message());
      default: source.damaged(errors_.trap.message());
    }
  }

  /// Damage can also make the pixels end early. It leaves the rest of the compressed data over,
  /// whereas cameras pad with one value, or with a few stray bytes for each marker.
  bool is_padding(std::size_t count) noexcept {
    constexpr std::size_t stray_bytes_allowed = 16;
    Source& source = input_.source;
    const std::uint64_t resume = source.position();
    const std::uint64_t end = resume - input_.bytes_in_buffer;
    std::array<JOCTET, 4096> skipped{};
    count = std::min<std::uint64_t>({count, skipped.size(), end});
    source.seek(end - count);
    count = source.read_some(skipped.data(), count);
    source.seek(resume);

    const auto is_stray = [filler = skipped[count / 2]](JOCTET v) {
      return v != filler && v != 0xFF;
    };
    const std::size_t stray = std::count_if(skipped.begin(), skipped.begin() + count, is_stray);
    stray_bytes_ += stray;
    // libjpeg may report together what it has skipped before several restart markers.
    const std::size_t units = std::size_t{codec_.MCUs_per_row} * codec_.MCU_rows_in_scan;
    const std::size_t restarts = codec_.restart_interval != 0 ? units / codec_.restart_interval : 0;
    return stray <= stray_bytes_allowed + 8 * restarts;
  }

  int orientation() const {
    constexpr std::string_view exif_label("Exif\0\0", 6);
    for (auto* marker = codec_.marker_list; marker != nullptr; marker = marker->next) {
      if (marker->data_length < exif_label.size() ||
          std::memcmp(marker->data, exif_label.data(), exif_label.size()) != 0)
        continue;
      return exif_orientation(marker->data + exif_label.size(),
                              marker->data_length - exif_label.size());
    }
    return 1;
  }

  Errors errors_;
  Input input_;
  std::size_t stray_bytes_ = 0;
  jpeg_progress_mgr monitor_{};
  jpeg_decompress_struct codec_{};
};

}  // namespace

Decoded read_jpeg(Source& source) {
  return JpegReader(source, source.size()).read_gray_or_rgb();
}

void check_jpeg(Source& source, std::string_view tables, std::uint64_t end) {
  JpegReader(source, end).read(tables);
}

void write_jpeg(OutputFile& file, const Raster& pixels) {
  Errors errors;
  jpeg_compress_struct codec{};
  codec.err = &errors;
  const bool written = errors.trap.run([&] {
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, file.stream());
    codec.image_width = pixels.width();
    codec.image_height = pixels.height();
    codec.input_components = pixels.channels();
    codec.in_color_space = pixels.channels() == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, quality, TRUE);
    // Colour at full resolution keeps thin outlines sharp.
    codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < pixels.height(); ++y) {
      JSAMPROW row = pixels.row(y);
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  jpeg_destroy_compress(&codec);
  if (!written) file.fail_in_encoder(errors.trap.message());
}

}  // namespace clpix::tools

// WebP, through libwebp: a still picture, or the first frame of an animation.
#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>
#include <string_view>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/orientation.hpp"

namespace clpix::tools {
namespace {

std::vector<std::uint8_t> read_container(Source& source) {
  source.seek(4);
  const std::uint64_t length = std::uint64_t{source.little_endian(4)} + 8;
  source.seek(0);
  source.expect(1, length);
  std::vector<std::uint8_t> bytes(length);
  source.read(bytes.data(), bytes.size());
  return bytes;
}

int orientation(const WebPDemuxer* file) {
  constexpr std::string_view label("Exif\0\0", 6);  // Some writers keep it from JPEG.
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(file, "EXIF", 1, &exif) == 0) return 1;
  const WebPData block = exif.chunk;
  WebPDemuxReleaseChunkIterator(&exif);
  const bool labelled =
      block.size >= label.size() && std::memcmp(block.bytes, label.data(), label.size()) == 0;
  const std::size_t start = labelled ? label.size() : 0;
  return exif_orientation(block.bytes + start, block.size - start);
}

bool decode_frame(const WebPData& frame, const Raster& pixels) {
  const auto decode = pixels.channels() == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  return decode(frame.bytes, frame.size, pixels.data(), pixels.byte_count(),
                static_cast<int>(pixels.row_bytes())) != nullptr;
}

/// Takes twice the time of decode_frame(), and two more canvases of memory.
bool decode_canvas(const WebPData& file, const Raster& rgba) {
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&file, nullptr), WebPAnimDecoderDelete);
  std::uint8_t* canvas = nullptr;
  int end_time = 0;
  if (!decoder || WebPAnimDecoderGetNext(decoder.get(), &canvas, &end_time) == 0) return false;
  std::memcpy(rgba.data(), canvas, rgba.byte_count());
  return true;
}

}  // namespace

Decoded read_webp(Source& source) {
  constexpr int lossy_format = 1;
  const std::vector<std::uint8_t> bytes = read_container(source);
  const WebPData data{bytes.data(), bytes.size()};
  const std::unique_ptr<WebPDemuxer, void (*)(WebPDemuxer*)> file(WebPDemux(&data),
                                                                  WebPDemuxDelete);
  WebPIterator frame{};
  WebPBitstreamFeatures features{};
  if (!file || WebPDemuxGetFrame(file.get(), 1, &frame) == 0 ||
      WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features) != VP8_STATUS_OK) {
    source.damaged("its chunks make no picture");
  }
  const Size size = source.checked_size(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                                        WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT));

  // What the frame leaves of the canvas is transparent.
  const bool partial = size != Size{frame.width, frame.height};
  const bool has_alpha = frame.has_alpha != 0 || partial;
  Decoded result{Raster(size, Element::u8, has_alpha ? 4 : 3), has_alpha, orientation(file.get())};
  if (!(partial ? decode_canvas(data, result.pixels) : decode_frame(frame.fragment, result.pixels)))
    source.damaged("libwebp cannot decode its pixels");
  result.lossy = features.format == lossy_format;
  if (frame.num_frames > 1) source.note("is animated: clpix ignores its later frames");
  WebPDemuxReleaseIterator(&frame);
  return result;
}

}  // namespace clpix::tools

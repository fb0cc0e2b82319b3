// A libFuzzer target for the readers that are our own: .npy, PNM, BMP and EXIF.
// test_fuzz.py builds and runs it.
#include <cstdio>
#include <vector>

#include "imageio/codecs.hpp"
#include "imageio/orientation.hpp"

namespace {

volatile std::uint8_t last_byte;

using clpix::tools::Decoded;
using clpix::tools::Source;

Decoded read_npy(Source& source) {
  const auto pages = clpix::tools::open_npy(source);
  return pages->read(pages->count() - 1);
}

void read_whole(Decoded (*read)(Source&), std::vector<std::uint8_t>& bytes) {
  using namespace clpix::tools;
  ReadOptions options{1 << 16, nullptr, nullptr};
  const unsigned choice = bytes.back();
  options.pages = (choice & 16) != 0;
  if ((choice & 32) != 0) options.band = choice % 5;
  if ((choice & 64) != 0) options.region = {1, 1, 2, 2};
  Source source("fuzz", File(fmemopen(bytes.data(), bytes.size(), "rb")), options);
  try {
    const Raster pixels = upright(read(source).pixels, bytes.back() % 9);
    last_byte = pixels.data()[pixels.byte_count() - 1];
  } catch (const clpix::Error&) {
    // A refusal is a right answer; any other exception ends the run.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace clpix::tools;
  if (size < 2) return 0;
  std::vector<std::uint8_t> bytes(data, data + size);
  switch (data[0]) {
    case 0x93: read_whole(read_npy, bytes); break;
    case 'P': read_whole(read_pnm, bytes); break;
    case 'B': read_whole(read_bmp, bytes); break;
    default: last_byte = static_cast<std::uint8_t>(exif_orientation(data, size));
  }
  return 0;
}

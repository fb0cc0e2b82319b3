// Hashes of results that are promised to be the same on every device. They come from the
// reference code, and also catch a change that moves the library and the reference together.
#include "support/matching.hpp"

namespace clpix::test {
namespace {

constexpr Size size{203, 101};

/// FNV-1a over the results of `make` for each format.
std::uint64_t hash_of(const std::vector<Format>& formats,
                      const std::function<Pixels(const Pixels& image)>& make) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const Format format : formats) {
    const Pixels result = make(noise(size, format, 1));
    const auto* bytes = reference::row<std::uint8_t>(result, 0);
    for (std::size_t i = 0; i < result.row_bytes() * result.height(); ++i) {
      hash = (hash ^ bytes[i]) * 0x100000001b3;
    }
  }
  return hash;
}

const std::vector<Format> integers{Format::gray8, Format::gray16, Format::gray16s};

TEST(SameBits, Grayscale) {
  const auto make = [](const Pixels& image) {
    const Guarded out{size, make_format(element_of(image.format()))};
    grayscale(queue(), Guarded{image}, out).wait();
    return out.read();
  };
  EXPECT_EQ(hash_of(colour_formats(), make), 0x05c51ae7feffb6d5U);
}

TEST(SameBits, Add) {
  const auto make = [](const Pixels& image) {
    const Guarded sum{image};
    add(queue(), sum, 100.3, sum).wait();
    return sum.read();
  };
  EXPECT_EQ(hash_of(channel_formats(), make), 0xbb26e152eee14142U);
}

TEST(SameBits, Lbp) {
  LbpPattern pattern;
  const auto make = [&](const Pixels& image) {
    const Guarded codes{size, pattern.code_format()};
    lbp(queue(), Guarded{image}, codes, pattern).wait();
    return codes.read();
  };
  EXPECT_EQ(hash_of(gray_formats(), make), 0xa8ccf60fa2975dc5U);
  pattern = {24, 3};
  EXPECT_EQ(hash_of(integers, make), 0x98b6617de422b0ddU);
}

TEST(SameBits, Match) {
  for (const Engine engine : exact_engines) {
    Method method = Method::sqdiff;
    const auto make = [&](const Pixels& image) {
      return score_map(queue(), {image, crop(image, {50, 40}, {31, 17}), method}, engine);
    };
    EXPECT_EQ(hash_of(integers, make), 0x839475c5ece09ccfU);
    method = Method::ccorr;
    EXPECT_EQ(hash_of(integers, make), 0x14034f8ced43302eU);
  }
}

}  // namespace
}  // namespace clpix::test

// Sizes and offsets on both sides of 2^31 and 2^32 bytes work or are refused. They never wrap.
#include <climits>

#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

constexpr int wide = 1 << 16;
/// At that width, these heights end a row beyond 2^31 and 2^32 bytes.
constexpr std::array<int, 2> tall_heights{(1 << 15) + 2, (1 << 16) + 2};

/// Nothing, after checking the refusal, if the device cannot hold it.
std::optional<Image> huge_image(int height) {
  const auto make = [&] { return Image{runtime(), {wide, height}, Format::gray8}; };
  if (reference::area({wide, height}) <= runtime().device().max_allocation) return make();
  EXPECT_TRUE(fails(make, "largest allocation", ErrorKind::out_of_memory));
  return {};
}

// These two move a row at a time, by plain OpenCL calls.
void put(const ConstHostView& pixels, const ImageView& view) {
  for (int y = 0; y < view.height(); ++y) {
    check(clEnqueueWriteBuffer(queue().get(), view.buffer(), CL_TRUE,
                               view.offset() + y * view.pitch(), view.row_bytes(),
                               reference::row<char>(pixels, y), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  }
}

Pixels get(const ImageView& view) {
  Pixels pixels{view.size(), view.format()};
  for (int y = 0; y < view.height(); ++y) {
    check(
        clEnqueueReadBuffer(queue().get(), view.buffer(), CL_TRUE, view.offset() + y * view.pitch(),
                            view.row_bytes(), reference::row<char>(pixels, y), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  }
  return pixels;
}

/// Runs every operation on small views with this pitch and offset.
void check_far_views(cl_mem buffer, int rows, std::size_t pitch, std::size_t offset) {
  SCOPED_TRACE("pitch " + std::to_string(pitch) + ", offset " + std::to_string(offset));
  const Size size{70, rows};
  const auto view = [&](int slot, Size of, Format format) {
    return ImageView{buffer, of, format, pitch, offset + std::size_t{400} * slot};
  };
  const Pixels picture = noise(size, Format::bgr8, pitch + offset);
  const Pixels expected = reference::add(reference::grayscale(picture), 5);
  const ImageView colour = view(0, size, Format::bgr8), gray = view(1, size, Format::gray8),
                  codes = view(2, size, Format::gray8);

  upload(queue(), picture, colour);
  EXPECT_TRUE(same(get(colour), picture));
  grayscale(queue(), colour, gray);
  add(queue(), gray, 5, gray);
  EXPECT_TRUE(same(get(gray), expected));
  const Pixels back{size, Format::gray8};
  download(queue(), gray, back).wait();
  EXPECT_TRUE(same(back, expected));
  EXPECT_EQ(reference::describe(minmax(queue(), gray)),
            reference::describe(reference::minmax(expected)));
  for (const LbpPattern& pattern : {LbpPattern{}, LbpPattern{8, 1}}) {
    lbp(queue(), gray, codes, pattern);
    EXPECT_TRUE(same(get(codes), reference::lbp(expected, pattern)));
    EXPECT_TRUE(
        same(histogram(queue(), codes, pattern), reference::histogram(get(codes), pattern)));
  }
  for (const int height : {1, rows}) {
    const Pixels part = crop(expected, {30, rows - height}, {9, height});
    const ImageView map = view(3, map_size(size, part.size()), Format::gray32f);
    for (const Engine engine : exact_engines) {
      put(flat(map.size(), map.format(), -1), map);
      match_template(queue(), gray, gray.region({30, rows - height, 9, height}), map,
                     Method::sqdiff, {engine});
      EXPECT_EQ(reference::BruteForce(expected, part, Method::sqdiff)
                    .check(get(map), reference::sample_positions(map.size(), 1000)),
                "");
    }
  }
}

TEST(Huge, OffsetsAndPitches) {
  for (const int height : tall_heights) {
    const std::optional<Image> memory = huge_image(height);
    if (!memory) continue;
    const std::size_t edge = std::size_t{wide} * (height - 2);
    check_far_views(memory->buffer(), 5, 2000, edge - 4440);  // The edge is inside a gray row.
    check_far_views(memory->buffer(), 5, edge / 4 + 4, 4);
    check_far_views(memory->buffer(), 2, edge + 4, 0);
  }
}

TEST(Huge, MorePixelsThanAnIntCounts) {
  for (const int height : tall_heights) {
    const std::optional<Image> image = huge_image(height);
    if (!image) continue;
    const std::size_t pixels = reference::area(image->size());
    const std::array<cl_uint, 16> zeros{};
    check(clEnqueueFillBuffer(queue().get(), image->buffer(), zeros.data(), sizeof zeros, 0, pixels,
                              0, nullptr, nullptr),
          "clEnqueueFillBuffer");
    put(flat({1, 1}, Format::gray8, 200), image->region({wide - 2, height - 1, 1, 1}));

    add(queue(), *image, 7, *image);
    EXPECT_EQ(reference::describe(minmax(queue(), *image)),
              reference::describe(MinMax{true, 7, 207, {0, 0}, {wide - 2, height - 1}}));
    try {
      EXPECT_TRUE(same(histogram(queue(), *image, {}, {2, {}, {1, 1}, false}),
                       {static_cast<double>(pixels - 1), 1}));
    } catch (const Error& error) {
      EXPECT_GT(pixels, UINT_MAX) << error.what();
      EXPECT_NE(error.kind(), ErrorKind::opencl) << error.what();
    }
  }
}

TEST(Huge, SizesThatWrapToSomethingSmallAreRefused) {
  const Guarded small{noise({64, 64}, Format::gray8, 1), Placement::tight};
  constexpr std::size_t wrap = std::size_t{1} << 32, most = SIZE_MAX;
  const std::vector<ImageView> views{{small.buffer(), {wide, wide}, Format::gray8},
                                     {small.buffer(), {1 << 30, 1}, Format::gray32f},
                                     {small.buffer(), {INT_MAX, INT_MAX}, Format::gray32f},
                                     {small.buffer(), {8, 2}, Format::gray8, wrap + 8},
                                     {small.buffer(), {8, 3}, Format::gray8, most / 2 + 9},
                                     {small.buffer(), {8, 8}, Format::gray8, 8, wrap},
                                     {small.buffer(), {8, 8}, Format::gray8, 8, most - 31}};
  for (const ImageView& view : views) {
    SCOPED_TRACE(to_string(view.size()) + ", pitch " + std::to_string(view.pitch()));
    EXPECT_TRUE(fails([&] { add(queue(), view, 1, view); }, "beyond|too large"));
    EXPECT_TRUE(fails([&] { minmax(queue(), view); }, "beyond|too large"));
    EXPECT_TRUE(fails([&] { return Matcher(queue(), view, Method::ccorr); }, "beyond|too large"));
  }
  EXPECT_TRUE(fails([&] { small.region({1, 0, INT_MAX, 1}); }, "region"));
  EXPECT_TRUE(fails(
      [] {
        return Image(runtime(), {INT_MAX, INT_MAX}, Format::rgba32f);
      },
      "too large"));
}

}  // namespace
}  // namespace clpix::test

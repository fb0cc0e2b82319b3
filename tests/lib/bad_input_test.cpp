// Wrong calls throw an Error that names the cause, and write nothing.
#include "support/matching.hpp"

namespace clpix::test {
namespace {

constexpr const char* beyond = "beyond|outside|exceed|past|fit";
constexpr Size size{20, 10};

class BadInput : public testing::Test {
 protected:
  using Use = std::function<void(const ImageView&)>;

  /// Every way to hand the library a gray8 image of `size`, as an input or an output.
  std::vector<Use> uses() const {
    return {
        [this](const ImageView& view) { grayscale(queue(), colour, view); },
        [this](const ImageView& view) { add(queue(), view, gray, out); },
        [this](const ImageView& view) { add(queue(), gray, view, out); },
        [this](const ImageView& view) { add(queue(), gray, gray, view); },
        [this](const ImageView& view) { add(queue(), view, 1, out); },
        [](const ImageView& view) { minmax(queue(), view); },
        [this](const ImageView& view) { minmax(queue(), gray, view); },
        [this](const ImageView& view) { lbp(queue(), view, out); },
        [this](const ImageView& view) { lbp(queue(), gray, view); },
        [](const ImageView& view) { histogram(queue(), view, {}); },
        [](const ImageView& view) { lbp_histogram(queue(), view); },
        [this](const ImageView& view) { upload(queue(), pixels, view); },
        [this](const ImageView& view) { download(queue(), view, pixels); },
        [this](const ImageView& view) { match(view, part, map); },
        [](const ImageView& view) { Matcher(queue(), view, Method::ccorr); },
        [this](const ImageView& view) {
          Matcher(queue(), Template{gray, view}, Method::ccorr);
        },
        [this](const ImageView& view) { matcher().find(queue(), view); },
    };
  }

  void expect_refused_everywhere(const ImageView& view, const std::string& causes) const {
    int index = 0;
    for (const Use& use : uses()) {
      EXPECT_TRUE(fails([&] { use(view); }, causes)) << "use " << index;
      ++index;
    }
  }

  static void match(const ImageView& image, const Template& pattern, const ImageView& scores) {
    match_template(queue(), image, pattern, scores, Method::ccorr);
  }
  Matcher matcher() const { return {queue(), part, Method::ccorr}; }

  void TearDown() override {
    EXPECT_TRUE(same(out.read(), GuardedHost{size, out.format()}));
    EXPECT_TRUE(same(map.read(), GuardedHost{map.size(), map.format()}));
    EXPECT_TRUE(same(gray.read(), pixels));
  }

  const Pixels pixels = noise(size, Format::gray8, 1);
  const Guarded gray{pixels, Placement::tight};
  const Guarded colour{noise(size, Format::bgr8, 2)};
  const Guarded deep{noise(size, Format::gray16, 3)};
  const Guarded part{noise({5, 4}, Format::gray8, 4)};
  const Guarded out{size, Format::gray8};
  const Guarded map{{16, 7}, Format::gray32f};
};

TEST_F(BadInput, EmptyViews) {
  const char* causes = "empty|no pixels|size|is 0x|x0|-20x";
  for (const Size bad : {Size{0, 10}, Size{20, 0}, Size{-20, 10}}) {
    expect_refused_everywhere({gray.buffer(), bad, Format::gray8, 20}, causes);
    EXPECT_TRUE(fails([&] { Image(runtime(), bad, Format::gray8); }, causes));
    EXPECT_TRUE(fails([&] { HostImage(runtime(), bad, Format::gray8); }, causes));
  }
  EXPECT_TRUE(fails([&] { lbp(queue(), {}, out); }, "empty|null|no buffer"));
  EXPECT_TRUE(fails(
      [&] {
        upload(queue(), {nullptr, size, Format::gray8}, out);
      },
      "empty|null|no "));
}

TEST_F(BadInput, ViewsBeyondTheirBuffer) {
  const Guarded spare{pixels, Placement::tight};
  expect_refused_everywhere({spare.buffer(), size, Format::gray8, 20, 1}, beyond);
  expect_refused_everywhere({spare.buffer(), size, Format::gray8, 21}, beyond);
  // These end inside the buffer if the arithmetic wraps round.
  expect_refused_everywhere({spare.buffer(), size, Format::gray8, 20, SIZE_MAX - 10}, beyond);
  expect_refused_everywhere({spare.buffer(), size, Format::gray8, SIZE_MAX / 9 + 1},
                            std::string(beyond) + "|pitch");
}

TEST_F(BadInput, PitchesOffsetsAndRegions) {
  expect_refused_everywhere({gray.buffer(), size, Format::gray8, 19}, "pitch");
  EXPECT_TRUE(fails(
      [&] {
        minmax(queue(), ImageView{deep.buffer(), {4, 4}, Format::gray16, 9});
      },
      "pitch"));
  EXPECT_TRUE(fails(
      [&] {
        minmax(queue(), ImageView{deep.buffer(), {4, 4}, Format::gray16, 8, 1});
      },
      "offset"));
  for (const Rect rect : {Rect{-1, 0, 5, 5}, Rect{16, 0, 5, 5}, Rect{0, 6, 5, 5},
                          Rect{1, 0, INT32_MAX, 1}, Rect{3, 3, -1, 2}}) {
    EXPECT_TRUE(fails([&] { gray.region(rect); }, "region"));
    EXPECT_TRUE(fails([&] { pixels.region(rect); }, "region"));
  }
}

TEST_F(BadInput, ObjectsOfAnotherContext) {
  const Runtime other{"", runtime_options()};
  expect_refused_everywhere(Image{other, size, Format::gray8}, "context");
  EXPECT_TRUE(fails([&] { Queue(other, queue().get()); }, "context"));
  EXPECT_TRUE(fails([&] { matcher().find(Queue{other}, pixels); }, "runtime|context"));
}

TEST_F(BadInput, MismatchedSizes) {
  const ImageView less = gray.region({0, 0, 19, 10});
  EXPECT_TRUE(fails([&] { grayscale(queue(), colour, less); }, "19x10"));
  EXPECT_TRUE(fails([&] { add(queue(), gray, less, out); }, "19x10"));
  EXPECT_TRUE(fails([&] { add(queue(), less, 1, out); }, "19x10"));
  EXPECT_TRUE(fails([&] { add(queue(), pixels.region({0, 0, 19, 10}), 1, pixels); }, "19x10"));
  EXPECT_TRUE(fails([&] { minmax(queue(), gray, less); }, "19x10"));
  EXPECT_TRUE(fails([&] { lbp(queue(), less, out); }, "19x10"));
  EXPECT_TRUE(fails([&] { upload(queue(), pixels, less); }, "19x10"));
  EXPECT_TRUE(fails([&] { download(queue(), less, pixels); }, "19x10"));
  EXPECT_TRUE(fails([&] { match(less, part, map); }, "15x7"));
  EXPECT_TRUE(fails([&] { match(gray, {part, less}, map); }, "mask"));
}

TEST_F(BadInput, MismatchedFormats) {
  EXPECT_TRUE(fails([&] { grayscale(queue(), gray, out); }, "gray8|channel|colour"));
  EXPECT_TRUE(fails([&] { grayscale(queue(), colour, deep); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { add(queue(), gray, deep, out); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { minmax(queue(), colour); }, "bgr8|channel"));
  EXPECT_TRUE(fails([&] { minmax(queue(), gray, deep); }, "mask"));
  EXPECT_TRUE(fails([&] { lbp(queue(), colour, out); }, "bgr8|channel"));
  EXPECT_TRUE(fails([&] { lbp(queue(), gray, out, {16, 2}); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { histogram(queue(), deep, {}); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { upload(queue(), pixels, deep); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { match(deep, part, map); }, "gray16|u16"));
  EXPECT_TRUE(fails([&] { match(gray, part, out.region({0, 0, 16, 7})); }, "gray32f"));
  EXPECT_TRUE(fails([&] { minmax(queue(), Guarded{size, Format::gray32u}); }, "32u|u32"));
}

TEST_F(BadInput, OverlappingViews) {
  const ImageView a = gray.region({0, 0, 19, 9});
  const ImageView b = gray.region({1, 1, 19, 9});
  EXPECT_TRUE(fails([&] { add(queue(), a, 1, b); }, "overlap"));
  EXPECT_TRUE(fails([&] { add(queue(), a, b, a); }, "overlap"));
  EXPECT_TRUE(fails([&] { lbp(queue(), gray, gray); }, "overlap"));
  const ImageView in_colour{colour.buffer(), size, Format::gray8, colour.pitch(), colour.offset()};
  EXPECT_TRUE(fails([&] { grayscale(queue(), colour, in_colour); }, "overlap"));
  const Guarded floats{noise(size, Format::gray32f, 5)};
  const Guarded dot{noise({1, 1}, Format::gray32f, 6)};
  EXPECT_TRUE(fails([&] { match(floats, dot, floats); }, "overlap"));
}

TEST_F(BadInput, ScalarsAndResultSlots) {
  EXPECT_TRUE(fails([&] { add(queue(), gray, not_a_number, out); }, "nan"));
  EXPECT_TRUE(fails([&] { add(queue(), colour, Scalar{1, not_a_number, 3}, colour); }, "nan"));
  EXPECT_TRUE(fails([&] { add(queue(), gray, Scalar{1, 2, 3}, out); }, "channel"));
  EXPECT_TRUE(fails([&] { add(queue(), colour, Scalar{1, 2, 3, 4}, colour); }, "channel"));
  EXPECT_TRUE(fails([&] { minmax_into(queue(), deep, {}, gray.buffer(), 172); }, beyond));
  EXPECT_TRUE(fails([&] { minmax_into(queue(), deep, {}, gray.buffer(), 2); }, "offset"));
}

TEST_F(BadInput, PatternsAndHistograms) {
  for (const int points : {-1, 0, 33}) EXPECT_TRUE(fails([&] { LbpPattern(points, 1); }, "points"));
  for (const double radius : {0.0, -1.0, not_a_number, infinity}) {
    EXPECT_TRUE(fails([&] { LbpPattern(8, radius); }, "radius"));
  }
  const auto count = [&](const HistogramOptions& options) {
    histogram(queue(), gray, {}, options);
  };
  EXPECT_TRUE(fails([&] { count({-1, {}, {1, 1}, false}); }, "bins"));
  EXPECT_TRUE(fails([&] { count({4, Range{9, 9}, {1, 1}, false}); }, "range"));
  EXPECT_TRUE(fails([&] { count({4, Range{0, not_a_number}, {1, 1}, false}); }, "range"));
  EXPECT_TRUE(fails([&] { count({4, {}, {0, 1}, false}); }, "grid"));
  EXPECT_TRUE(fails([&] { count({4, {}, {21, 1}, false}); }, "grid"));
  EXPECT_TRUE(fails([&] { lbp_histogram(queue(), gray, {32, 4}); }, "bins"));
  const Guarded too_short{{255, 1}, Format::gray32u};
  EXPECT_TRUE(fails([&] { histogram_into(queue(), gray, {}, too_short); }, "256x1"));
}

TEST_F(BadInput, Templates) {
  for (const Rect rect : {Rect{0, 0, 4, 10}, Rect{0, 0, 20, 3}, Rect{0, 0, 2, 2}}) {
    EXPECT_TRUE(fails([&] { match(gray.region(rect), part, map); }, "larger"));
    EXPECT_TRUE(fails([&] { matcher().find(queue(), gray.region(rect)); }, "larger"));
    EXPECT_TRUE(fails([&] { matcher().find(queue(), pixels.region(rect)); }, "larger"));
  }
  const Guarded nothing{Pixels{part.size(), Format::gray8}};
  EXPECT_TRUE(fails([&] { match(gray, {part, nothing}, map); }, "mask"));
  EXPECT_TRUE(fails([&] { Matcher(queue(), Template{part, nothing}, Method::ccorr); }, "mask"));
  EXPECT_TRUE(fails([&] { Matcher(queue(), std::vector<Template>{}, Method::ccorr); }, "template"));
  EXPECT_TRUE(fails(
      [&] {
        Matcher(queue(), std::vector<Template>{part, deep}, Method::ccorr);
      },
      "gray16|format"));
  EXPECT_TRUE(fails([&] { matcher().match(queue(), gray, std::vector<ImageView>{}); }, "map"));

  const Guarded floats{noise(size, Format::gray32f, 7)};
  for (const double bad : {not_a_number, infinity}) {
    const Pixels spoilt = noise(part.size(), Format::gray32f, 8);
    reference::set_pixel(spoilt, {4, 3}, bad);
    EXPECT_TRUE(fails([&] { match(floats, Guarded{spoilt}, map); }, "nan|finite"));
  }
}

TEST_F(BadInput, Searches) {
  const auto find = [&](const FindOptions& options) { matcher().find(queue(), gray, options); };
  EXPECT_TRUE(fails([&] { find(find_options(1, -0.1)); }, "overlap"));
  EXPECT_TRUE(fails([&] { find(find_options(1, not_a_number)); }, "overlap"));
  EXPECT_TRUE(
      fails([&] { find(find_options(1, 0.5, static_cast<float>(not_a_number))); }, "threshold"));
}

TEST_F(BadInput, DevicesSettingsAndSizesThatDoNotExist) {
  EXPECT_TRUE(fails([] { Runtime("no such card"); }, "no such card", ErrorKind::no_device));
  EXPECT_TRUE(fails([] { choose_device("999"); }, "999", ErrorKind::no_device));
  RuntimeOptions options = runtime_options();
  options.tuning["no_such_setting"] = 1;
  EXPECT_TRUE(fails([&] { fresh_queue(options); }, "no_such_setting"));
  EXPECT_THROW(Image(runtime(), {INT32_MAX, INT32_MAX}, Format::rgba32f), Error);
  EXPECT_THROW(HostImage(runtime(), {1 << 30, 1 << 30}, Format::rgba32f), Error);
}

}  // namespace
}  // namespace clpix::test

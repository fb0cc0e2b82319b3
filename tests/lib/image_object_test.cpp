// Image objects give the bits that the same pixels give in a buffer.
#include <cmath>
#include <cstring>
#include <future>
#include <map>

#include "cases/image_objects.hpp"
#include "reference/pointwise.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

using cases::ImageObject;

std::vector<cl_image_format> formats_of_the_device() {
  std::vector<cl_image_format> formats(1024);
  cl_uint count = 0;
  check(clGetSupportedImageFormats(runtime().context(), CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                   formats.size(), formats.data(), &count),
        "listing image formats");
  formats.resize(count);
  return formats;
}

ImageObject object_of(const ConstHostView& pixels) {
  const std::map<Element, cl_channel_type> types{{Element::u8, CL_UNORM_INT8},
                                                 {Element::u16, CL_UNORM_INT16},
                                                 {Element::u32, CL_UNSIGNED_INT32},
                                                 {Element::f32, CL_FLOAT}};
  const cl_channel_order order = channels_of(pixels.format()) == 1            ? CL_R
                                 : layout_of(pixels.format()) == Layout::bgra ? CL_BGRA
                                                                              : CL_RGBA;
  return {runtime(),
          pixels.size(),
          {order, types.at(element_of(pixels.format()))},
          reference::copy_of(pixels).data()};
}

ImageObject blank_object(Size size, Format format) {
  return object_of(flat(size, format, 99));
}

/// By a plain OpenCL call. `format` has the size of the object's own pixels.
Pixels stored_in(const Surface& object, Format format) {
  Pixels pixels{object.size(), format};
  const std::array<std::size_t, 3> origin{},
      size{static_cast<std::size_t>(object.width()), static_cast<std::size_t>(object.height()), 1};
  check(clEnqueueReadImage(queue().get(), object.buffer(), CL_TRUE, origin.data(), size.data(), 0,
                           0, pixels.data(), 0, nullptr, nullptr),
        "reading an image object");
  return pixels;
}

Pixels stored_in(const Surface& object) {
  return stored_in(object, object.format());
}

Pixels downloaded(const Surface& from) {
  Pixels pixels{from.size(), from.format()};
  download(queue(), from, pixels).wait();
  return pixels;
}

TEST(ImageObject, EachFormatOfTheDeviceIsTakenAsStoredOrRefusedByName) {
  constexpr cl_channel_order depth = 0x10BD;
  const std::map<cl_channel_order, Layout> layouts{
      {CL_R, Layout::gray},         {CL_A, Layout::gray},  {CL_INTENSITY, Layout::gray},
      {CL_LUMINANCE, Layout::gray}, {depth, Layout::gray}, {CL_RGBA, Layout::rgba},
      {CL_BGRA, Layout::bgra}};
  const std::map<cl_channel_type, Element> elements{
      {CL_UNORM_INT8, Element::u8},      {CL_UNSIGNED_INT8, Element::u8},
      {CL_UNORM_INT16, Element::u16},    {CL_UNSIGNED_INT16, Element::u16},
      {CL_SNORM_INT16, Element::s16},    {CL_SIGNED_INT16, Element::s16},
      {CL_SNORM_INT8, Element::s16},     {CL_SIGNED_INT8, Element::s16},
      {CL_UNSIGNED_INT32, Element::u32}, {CL_HALF_FLOAT, Element::f32},
      {CL_FLOAT, Element::f32}};
  const Size size{19, 6};
  int taken = 0;
  for (const cl_image_format format : formats_of_the_device()) {
    const auto [order, type] = format;
    SCOPED_TRACE(testing::Message() << std::hex << order << ' ' << type);
    if (layouts.count(order) == 0 || elements.count(type) == 0) {
      EXPECT_TRUE(
          fails([&] { return ImageObject(runtime(), size, format); }, "object's format is "));
      continue;
    }
    const Format seen = make_format(elements.at(type), layouts.at(order));
    const bool is_converted =
        type == CL_HALF_FLOAT || type == CL_SNORM_INT8 || type == CL_SIGNED_INT8;
    const Pixels pixels = is_converted ? whole_noise(size, seen, ++taken, {-128, 127})
                                       : noise(size, seen, ++taken, {0, 255});
    const ImageObject object(runtime(), size, format);
    ASSERT_EQ(object.format(), seen);
    upload(queue(), pixels, object).wait();
    EXPECT_TRUE(is_converted || same(stored_in(object), pixels));
    EXPECT_TRUE(same(downloaded(object.region({3, 1, 9, 4})), pixels.region({3, 1, 9, 4})));
  }
  EXPECT_GE(taken, 9);
  EXPECT_TRUE(fails(
      [&] {
        return ImageObject(runtime(), size, {CL_RGBA, CL_SIGNED_INT32});
      },
      "CL_RGBA with CL_SIGNED_INT32"));
}

TEST(ImageObject, HalvesAndSignedBytesKeepTheirValues) {
  const std::array<std::uint16_t, 4> halves{0x3C01, 0xFBFF, 0x0001, 0x7C00};
  const std::array<float, 4> floats{1 + 0x1p-10F, -65504, 0x1p-24F, INFINITY};
  const ImageObject of_halves(runtime(), {1, 1}, {CL_RGBA, CL_HALF_FLOAT}, halves.data());
  EXPECT_TRUE(same(downloaded(of_halves), {floats.data(), {1, 1}, Format::rgba32f}));
  const std::array<float, 4> between{1 + 0x1p-11F, 1 + 0x3p-11F, 65520, -2};
  const std::array<std::uint16_t, 4> rounded{0x3C00, 0x3C02, 0x7C00, 0xC000};
  upload(queue(), {between.data(), {1, 1}, Format::rgba32f}, of_halves).wait();
  EXPECT_TRUE(same(stored_in(of_halves, Format::rgba16), {rounded.data(), {1, 1}, Format::rgba16}));

  const std::array<std::int8_t, 4> bytes{-128, -1, 100, 127}, sums{-98, 29, 127, 127};
  const ImageObject of_bytes(runtime(), {1, 1}, {CL_RGBA, CL_SIGNED_INT8}, bytes.data());
  add(queue(), of_bytes, 30, of_bytes);
  EXPECT_TRUE(same(stored_in(of_bytes, Format::rgba8), {sums.data(), {1, 1}, Format::rgba8}));
}

TEST(ImageObject, ARegionIsWrittenAndNothingAroundIt) {
  const Pixels colour = noise({21, 9}, Format::bgra8, 1),
               expected = flat({30, 12}, Format::gray8, 99);
  const ImageObject gray = object_of(expected);
  grayscale(queue(), object_of(colour), gray.region({2, 1, 27, 10}).region({3, 1, 21, 9}));
  reference::paste(reference::grayscale(colour), expected, {5, 2});
  EXPECT_TRUE(same(stored_in(gray), expected));
}

TEST(ImageObject, AddAndMinmaxTakeThem) {
  const Pixels a = noise({40, 9}, Format::gray16, 1), b = noise({40, 9}, Format::gray16, 2);
  const Pixels mask = reference::random_mask(a.size(), 3);
  const ImageObject sum = object_of(a);
  const MinMax wanted = reference::minmax(a, mask);
  EXPECT_EQ(reference::describe(minmax(queue(), sum, object_of(mask))),
            reference::describe(wanted));
  const Guarded slot{{sizeof(DeviceMinMax) / 4, 1}, Format::gray32u};
  minmax_into(queue(), sum, Guarded{mask}, slot.buffer(), slot.offset());
  EXPECT_EQ(static_cast<const DeviceMinMax*>(slot.read().data())->max, wanted.max);
  add(queue(), sum, Guarded{b}, sum);
  EXPECT_TRUE(same(stored_in(sum), reference::add(a, b)));
}

TEST(ImageObject, LbpAndHistogramsTakeThem) {
  const Pixels film = noise({23, 18}, Format::gray8, 4), mask = reference::random_mask({23, 9}, 5);
  const ImageObject object = object_of(film), its_mask = object_of(mask);
  const ImageObject codes = blank_object(film.size(), Format::gray8);
  View frames = object.region({0, 0, 23, 9});
  frames.frames = 2;
  const Pixels wanted{film.size(), Format::gray8};
  lbp_stack(queue(), film, wanted, 2);
  lbp(queue(), frames, codes);
  EXPECT_TRUE(same(stored_in(codes), wanted));

  HistogramOptions options;
  options.mask = its_mask;
  const std::vector<double> values = lbp_histogram(queue(), frames, {}, options);
  options.pictures = 2;
  const ImageObject counts = blank_object({256, 2}, Format::gray32u);
  histogram_into(queue(), codes, {}, counts, options);
  const Pixels stored = stored_in(counts);
  const auto* const first = reference::row<std::uint32_t>(stored, 0);
  EXPECT_TRUE(same(std::vector<double>(first, first + 512), values));
  options.mask = mask;
  EXPECT_TRUE(same(values, lbp_histogram(queue(), film, {}, options)));
}

TEST(ImageObject, MatchingTakesThem) {
  for (const Format format : {Format::gray16, Format::rgba8, Format::gray32f}) {
    SCOPED_TRACE(to_string(format));
    const Pixels image = noise({50, 40}, format, 6), part = crop(image, {21, 13}, {9, 8});
    const Pixels mask = reference::random_mask(part.size(), 7);
    const ImageObject scene = object_of(image), its_mask = object_of(mask);
    const View pattern{scene.region({21, 13, 9, 8}), its_mask};
    const Method method = Method::ccoeff_normed;
    const Pixels wanted{map_size(image.size(), part.size()), Format::gray32f};
    match_template(queue(), image, {part, mask}, wanted, method);

    const Matcher matcher(queue(), pattern, method);
    const ImageObject first = blank_object(wanted.size(), Format::gray32f),
                      second = blank_object(wanted.size(), Format::gray32f);
    match_template(queue(), scene, pattern, first, method);
    matcher.match(queue(), scene, Target{second});
    EXPECT_TRUE(same(stored_in(first), wanted));
    EXPECT_TRUE(same(stored_in(second), wanted));

    const std::vector<Match> hits = find_template(queue(), image, {part, mask}, method, {3, {}});
    EXPECT_TRUE(same(find_template(queue(), scene, pattern, method, {3, {}}), hits));
    EXPECT_TRUE(same(matcher.find(queue(), scene, {3, {}}), hits));
    const Guarded slot{{sizeof(DeviceMatch) / 4, 1}, Format::gray32u};
    matcher.find_into(queue(), scene, slot.buffer(), slot.offset());
    EXPECT_EQ(static_cast<const DeviceMatch*>(slot.read().data())->score, hits[0].score);
  }
}

TEST(ImageObject, ShiftsAndLocateTakeThem) {
  const Pixels first = reference::smooth_scene({96, 80}, Format::gray8),
               second = reference::smooth_scene({96, 80}, Format::gray8, 1.5, -2);
  const ImageObject before = object_of(first), after = object_of(second);
  const Guarded first_buffer{first}, second_buffer{second};
  const std::vector<Shift> wanted = shifts(queue(), first_buffer, second_buffer);
  const std::size_t bytes = wanted.size() * sizeof(Shift);
  EXPECT_EQ(std::memcmp(shifts(queue(), before, after).data(), wanted.data(), bytes), 0);
  const Guarded records{{static_cast<int>(bytes / 4), 1}, Format::gray32u};
  shifts_into(queue(), before, after, records.buffer(), records.offset());
  EXPECT_EQ(std::memcmp(records.read().data(), wanted.data(), bytes), 0);

  const Rect part{30, 20, 32, 32};
  const Pose pose = Locator(queue(), before.region(part)).locate(queue(), after).at(0);
  const Pose right =
      Locator(queue(), first_buffer.region(part)).locate(queue(), second_buffer).at(0);
  EXPECT_EQ(std::tie(pose.x, pose.y, pose.angle, pose.score),
            std::tie(right.x, right.y, right.angle, right.score));
}

TEST(ImageObject, ACallDoesNotWaitForAnotherCallsEvents) {
  const Queue on = unordered_queue(fresh_queue().runtime());
  const Pixels pixels = noise({1920, 1080}, Format::gray8, 9);
  const ImageObject object = object_of(pixels);
  const Guarded buffer{pixels}, slots{{8, 4}, Format::gray32u, Placement::tight};
  const Event gate = Event::adopt(clCreateUserEvent(runtime().context(), nullptr));
  minmax(on, buffer);
  for (std::size_t i = 0; i < 4; ++i) minmax_into(on, buffer, {}, slots.buffer(), 32 * i, {gate});
  // Some drivers keep every queue in order, as NVIDIA's does. There a buffer waits too.
  const auto plain = std::async(std::launch::async, [&] { minmax(on, buffer); });
  if (plain.wait_for(std::chrono::seconds{2}) != std::future_status::ready)
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
  auto others = std::async(std::launch::async, [&] {
    for (int i = 0; i < 10; ++i) EXPECT_EQ(minmax(on, object).max, 255);
  });
  EXPECT_EQ(others.wait_for(std::chrono::seconds{60}), std::future_status::ready);
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  on.finish();
}

TEST(ImageObject, WrongOnesAreRefused) {
  const Pixels pixels = noise({20, 10}, Format::gray8, 8);
  const ImageObject object = object_of(pixels);
  EXPECT_TRUE(fails([] { image_object(nullptr); }, "null"));
  EXPECT_TRUE(fails([&] { image_object(Guarded{pixels}.buffer()); }, "is a buffer"));
  EXPECT_TRUE(fails([&] { object.region({1, 0, 20, 10}); }, "outside"));
  EXPECT_TRUE(fails(
      [&] {
        minmax(queue(), {object.buffer(), {20, 10}, Format::gray8});
      },
      "given as a buffer"));
  EXPECT_TRUE(fails([&] { add(queue(), pixels, 1, object); }, "must be on the host"));
  EXPECT_TRUE(fails(
      [&] {
        add(queue(), object.region({0, 0, 9, 9}), 1, object.region({8, 1, 9, 9}));
      },
      "overlaps"));
  EXPECT_TRUE(fails([&] { minmax(Queue{Runtime{}}, object); }, "another context"));
  EXPECT_TRUE(same(stored_in(object), pixels));
}

}  // namespace
}  // namespace clpix::test

// Hashes of matching's results, for every method, type and mask that docs/results.md covers. They
// are those of the first release, and hold on every device and for every exact engine.
#include "support/matching.hpp"

namespace clpix::test {
namespace {

/// FNV-1a.
class Hash {
 public:
  template <class T>
  void add(const T& value) {
    add_bytes(&value, sizeof value);
  }
  void add(const Pixels& pixels) { add_bytes(pixels.data(), pixels.row_bytes() * pixels.height()); }
  std::uint64_t value() const { return value_; }

 private:
  void add_bytes(const void* data, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      value_ = (value_ ^ static_cast<const std::uint8_t*>(data)[i]) * 0x100000001b3;
    }
  }

  std::uint64_t value_ = 0xcbf29ce484222325;
};

using ByMethod = std::array<std::uint64_t, all_methods.size()>;

void expect_bits(std::vector<MatchCase> jobs, const ByMethod& expected) {
  for (const Engine engine : {Engine::fft, Engine::direct, Engine::fused, Engine::automatic}) {
    for (std::size_t i = 0; i < all_methods.size(); ++i) {
      Hash hash;
      for (MatchCase& job : jobs) {
        job.method = all_methods.at(i);
        hash.add(score_map(queue(), job, engine));
      }
      EXPECT_EQ(hash.value(), expected.at(i))
          << name_of(all_methods.at(i)) << " by " << name_of(engine);
    }
  }
}

/// A crop in noise that has a flat part and a black one, for the zero denominators.
MatchCase crop_in_noise(Format format, bool masked) {
  constexpr Size part{13, 9};
  const Pixels image = noise({71, 38}, format, 1);
  reference::fill(image.region({0, 0, 15, 11}), 1);
  reference::fill(image.region({55, 27, 16, 11}), 0);
  MatchCase job{image, crop(image, {30, 12}, part)};
  if (masked) job.mask = reference::random_mask(part, 2);
  return job;
}

std::vector<MatchCase> crops_in_noise(const std::vector<Element>& elements, bool masked) {
  std::vector<MatchCase> jobs;
  for (const Element element : elements) {
    for (const Layout layout : {Layout::gray, Layout::bgr, Layout::rgba}) {
      jobs.push_back(crop_in_noise(make_format(element, layout), masked));
    }
  }
  return jobs;
}

const std::vector<Element> integers{Element::u8, Element::u16, Element::s16};

TEST(SameBits, MatchIntegers) {
  expect_bits(crops_in_noise(integers, false),
              {0x736a9fa4775c13bd, 0xc1830d49bb497be6, 0x19ce1ce5563a279e, 0x166d9e82a296a20f,
               0xb5fd0dd55bad08de, 0xbc4865620928d12c});
}

TEST(SameBits, MatchIntegersUnderAMask) {
  expect_bits(crops_in_noise(integers, true),
              {0x9115afa71a29b132, 0xd44426bcbb10aa12, 0xd2abab901697b81a, 0x70a3cd74da55279e,
               0xadbf9979ea96bc48, 0xa0d8ca903ecd1b70});
}

TEST(SameBits, MatchFloats) {
  expect_bits(crops_in_noise({Element::f32}, false),
              {0x23c85db4855dc046, 0x6b26cf02b4614fe8, 0x949212a30599fd1e, 0xd93ea5cfe22235db,
               0xe8e8343443b64652, 0x05d1e9438f2da06b});
}

TEST(SameBits, MatchFloatsUnderAMask) {
  expect_bits(crops_in_noise({Element::f32}, true),
              {0xe376d720935b3f55, 0x6b26cf02b4614fe8, 0x759cdafd4fd7f3f7, 0x1f2e27d71ba72c2a,
               0xb5b8762564e42462, 0x9fabe704d026fcf6});
}

TEST(SameBits, MatchFloatsWithHolesAndOtherMagnitudes) {
  std::vector<MatchCase> jobs;
  for (const bool masked : {false, true}) {
    jobs.push_back(crop_in_noise(Format::gray32f, masked));
    reference::set_pixel(jobs.back().image, {20, 30}, not_a_number);
    reference::set_pixel(jobs.back().image, {60, 3}, -infinity);
    for (const double scale : {1e-7, 0.1, 300.0, 1e7}) {
      jobs.push_back(crop_in_noise(Format::gray32f, masked));
      jobs.back().pattern = noise(jobs.back().pattern.size(), Format::gray32f, 3, {0, scale});
    }
  }
  const Pixels whole = whole_noise({71, 38}, Format::gray32f, 4, {0, 65535});
  jobs.push_back({whole, crop(whole, {5, 7}, {13, 9})});
  expect_bits(jobs, {0x9c24b48c8d08649a, 0x4111d22757bae161, 0x51eafa14c4d046e4, 0xadec288452b629e4,
                     0x0796271c07836b8e, 0x4b3cd26be359485b});
}

TEST(SameBits, MatchFlatTemplates) {
  std::vector<MatchCase> jobs;
  for (const Format format : gray_formats()) {
    for (const double level : {0, 1}) {
      jobs.push_back(crop_in_noise(format, false));
      reference::fill(jobs.back().pattern, level);
    }
  }
  expect_bits(jobs, {0x3fe9e04c37435c48, 0x111b8351193e8a09, 0x390e66c8cffc780c, 0x04b56cfe3f5c6448,
                     0x4df9f618aa25cc25, 0x4df9f618aa25cc25});
}

TEST(SameBits, MatchSumsOfMoreThanSixtyFourBits) {
  std::vector<MatchCase> jobs;
  for (const Format format : {Format::gray16, Format::gray32f}) {
    const Pixels image = extremes({262, 259}, format, 5);
    jobs.push_back({image, crop(image, {2, 1}, {258, 257})});
  }
  expect_bits(jobs, {0x3dbd38333103e60a, 0x48aabd807d62ae27, 0xac3e39bdded08332, 0x2459b0d909b7bc5a,
                     0x39c797143becfc7f, 0xd2d0286e84ae79fe});
}

TEST(SameBits, Find) {
  FindOptions options = find_options(25);
  options.subpixel = true;
  Hash hash;
  for (const Format format : gray_formats()) {
    const Pixels image = noise({90, 70}, format, 6);
    TemplateList templates{crop(image, {40, 30}, {9, 7})};
    templates.add(crop(image, {11, 50}, {5, 12}), reference::random_mask({5, 12}, 7));
    for (const Method method : all_methods) {
      for (const Match& hit : templates.matcher(queue(), method).find(queue(), image, options)) {
        hash.add(std::array{static_cast<int>(hit.template_index), hit.x, hit.y});
        hash.add(std::array{hit.score, static_cast<float>(hit.subpixel_x),
                            static_cast<float>(hit.subpixel_y)});
      }
    }
  }
  EXPECT_EQ(hash.value(), 0xa62c3d1fc74bd7b1U);
}

}  // namespace
}  // namespace clpix::test

#include "workload.hpp"

#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"

namespace clpix::test {
namespace {

constexpr Size size{150, 100};
constexpr Size part{12, 10};
constexpr Point corner{101, 33};
constexpr double brightening = 9;

}  // namespace

Workload::Workload(const Queue& on, std::uint64_t seed)
    : picture_(noise(size, Format::bgr8, seed)),
      brighter_(reference::add(reference::grayscale(picture_), brightening)),
      pattern_(crop(brighter_, corner, part)),
      colour_(size, Format::bgr8),
      gray_(size, Format::gray8),
      codes_(size, Format::gray8),
      fft_map_(map_size(size, part), Format::gray32f),
      direct_map_(map_size(size, part), Format::gray32f),
      fft_(on, Guarded{pattern_}, Method::ccoeff_normed, {Engine::fft}),
      direct_(on, Guarded{pattern_}, Method::ccoeff_normed, {Engine::direct}) {}

WaitList Workload::enqueue(const Queue& on, const WaitList& wait) const {
  const Event uploaded = upload(on, picture_, colour_, wait);
  const Event turned = grayscale(on, colour_, gray_, {uploaded});
  const Event ready = add(on, gray_, brightening, gray_, {turned});
  return {lbp(on, gray_, codes_, {}, {ready}), fft_.match(on, gray_, fft_map_, {ready}),
          direct_.match(on, gray_, direct_map_, {ready})};
}

void Workload::check(const Queue& on, const WaitList& done) const {
  const Pixels codes = reference::lbp(brighter_);
  EXPECT_TRUE(same(histogram(on, codes_, {}, {}, done), reference::histogram(codes, {})));
  EXPECT_EQ(reference::describe(minmax(on, gray_, {}, done)),
            reference::describe(reference::minmax(brighter_)));
  EXPECT_TRUE(same(fft_.find(on, gray_, {}, done), {{0, corner.x, corner.y, 1}}));
  EXPECT_TRUE(same(direct_.find(on, gray_, find_options(0, 0.25, 0.9F), done),
                   {{0, corner.x, corner.y, 1}}));

  EXPECT_TRUE(same(codes_.read(), codes));
  const Pixels map = fft_map_.read();
  EXPECT_TRUE(same(direct_map_.read(), map));
  const reference::BruteForce truth{brighter_, pattern_, Method::ccoeff_normed};
  EXPECT_EQ(truth.check(map, reference::sample_positions(map.size(), 200)), "");
}

}  // namespace clpix::test

#include "clpix/boost_compute.hpp"

#include "spy.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

namespace compute = boost::compute;
using namespace boost_compute;

static_assert(element_for<compute::uchar4_>() == Element::u8);
static_assert(element_for<compute::ushort_>() == Element::u16);
static_assert(element_for<compute::short_>() == Element::s16);
static_assert(element_for<compute::uint_>() == Element::u32);
static_assert(element_for<compute::float4_>() == Element::f32);

TEST(BoostCompute, AViewMustFitTheVectorsSizeNotItsCapacity) {
  compute::command_queue commands{queue().get()};
  compute::vector<compute::ushort_> samples(1000, commands.get_context());
  samples.resize(100, commands);
  EXPECT_EQ(view(samples, {10, 10}).buffer(), samples.get_buffer().get());
  EXPECT_EQ(view(samples, {4, 5}, Layout::bgr, 44).format(), Format::bgr16);
  for (const Size size : {Size{10, 11}, Size{101, 1}, Size{0, 5}, Size{5, -1}}) {
    EXPECT_TRUE(fails([&] { view(samples, size); }, "does not fit"));
  }
  EXPECT_TRUE(fails([&] { view(samples, {4, 5}, Layout::bgr, 46); }, "does not fit"));
}

TEST(BoostCompute, QueuesAndEventsCrossBothWaysWithoutALeak) {
  const References before = references();
  {
    compute::command_queue commands{queue().get()};
    EXPECT_EQ(make_queue(runtime(), commands).get(), commands.get());
    EXPECT_EQ(make_queue(commands, runtime_options()).runtime().context(), runtime().context());

    const Event ours = from_boost(commands.enqueue_marker());
    EXPECT_EQ(to_boost(ours).get(), ours.get());
    const WaitList back = from_boost(to_boost(WaitList{ours, Event{}, ours}));
    ASSERT_EQ(back.size(), 2U);
    EXPECT_EQ(back[1].get(), ours.get());
    EXPECT_EQ(to_boost(Event{}).get(), nullptr);
    ours.wait();
  }
  EXPECT_EQ(references(), before);
}

}  // namespace
}  // namespace clpix::test

// The closing sentences, for figures that are made up to show each case.
#include "clbench/conclusions.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace clpix::bench {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

Gain gain_of(double host_ms, Estimate ms, int from) {
  Gain gain;
  gain.ms = ms;
  gain.at_largest = Estimate{host_ms} / ms;
  if (ms.is_reliable && gain.at_largest.value > least_difference) gain.surely_from = from;
  return gain;
}

Worth worth_of(const char* name, double host, Estimate device, Estimate pinned, Estimate ordinary) {
  return {name,
          4096,
          {host},
          gain_of(host, device, 512),
          gain_of(host, pinned, 1024),
          gain_of(host, ordinary, 2048)};
}

Report card() {
  Report report;
  report.device.kind = DeviceKind::discrete_gpu;
  report.device.global_memory = std::uint64_t{16} << 30;
  report.worth = {worth_of("add", 4, {0.1}, {2}, {5}), worth_of("lbp", 30, {0.5}, {2}, {3})};
  return report;
}

TEST(Conclusions, ACard) {
  EXPECT_THAT(
      conclusions(card()),
      testing::ElementsAre(
          HasSubstr("a discrete GPU with 16.0 GiB"),
          "With the images already on it, it speeds up add from 512x512 (40.0 times at 4096x4096) "
          "and lbp from 512x512 (60.0 times at 4096x4096).",
          "Transfers make a call take up to 50.0 times as long (add at 4096x4096), or 20.0 times "
          "from pinned memory. From and to ordinary memory, it speeds up lbp from 2048x2048 (10.0 "
          "times at 4096x4096); it is no faster at add.",
          AllOf(HasSubstr("keep images on the device"), Not(HasSubstr("measure again")))));
}

TEST(Conclusions, AProcessor) {
  Report report;
  report.device.kind = DeviceKind::cpu;
  report.worth = {worth_of("add", 4, {3.9}, {4}, {4})};
  EXPECT_THAT(conclusions(report),
              testing::ElementsAre(HasSubstr("a CPU, not a GPU"),
                                   HasSubstr("no faster than host code at add"),
                                   HasSubstr("next to nothing"), HasSubstr("clpix devices")));
}

TEST(Conclusions, NoneRestsOnAnUnreliableFigure) {
  Report report = card();
  report.worth[0] = worth_of("add", 4, {0.1, false}, {2}, {1, false});
  const std::vector<std::string> said = conclusions(report);
  EXPECT_THAT(said[1], AllOf(HasSubstr("speeds up lbp"), HasSubstr("times of add vary too much")));
  EXPECT_THAT(said[2], AllOf(HasSubstr("up to 6.00 times"), Not(HasSubstr("add"))));
  EXPECT_THAT(said[3], HasSubstr("measure again"));
}

TEST(Conclusions, AWideSpreadOrFewSamplesAreUnreliable) {
  EXPECT_TRUE((Timing{10, 2, 9, 3}.is_reliable()));
  EXPECT_FALSE((Timing{10, 2.1, 9, 300}.is_reliable()));
  EXPECT_FALSE((Timing{10, 0, 10, 1}.is_reliable()));
}

TEST(Conclusions, AComparisonNamesItsFasterSide) {
  const auto said = [](Estimate time) { return verdict({{"ours", "theirs"}, {}, time}); };
  EXPECT_EQ(said({0.4}), "ours is 2.50 times as fast");
  EXPECT_EQ(said({3}), "theirs is 3.00 times as fast");
  EXPECT_EQ(said({1.05}), "about equally fast");
  EXPECT_EQ(said({3, false}), "the times vary too much to say");
}

}  // namespace
}  // namespace clpix::bench

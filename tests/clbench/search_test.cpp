// The tuner's choice, with made-up times and faults.
#include "clbench/search.hpp"

#include <gtest/gtest.h>

#include <map>

namespace clpix::bench {
namespace {

/// The value in force is 1. Each value gives its trials in turn, and then the last again.
TunedSetting choose(std::map<int, std::vector<Trial>> trials, int fails_examination = 0) {
  const auto run = [&](int value) {
    std::vector<Trial>& left = trials.at(value);
    Trial next = left.front();
    if (left.size() > 1) left.erase(left.begin());
    return next;
  };
  const auto examine = [&](int value) { return value == fails_examination ? "odd width" : ""; };
  return search({"shape", "add", 1, {1, 2, 3}}, run, examine);
}

Trial took(double cost) {
  return {cost, ""};
}

const Trial fast_but_wrong{1, "wrong"};

TEST(Search, KeepsTheFastest) {
  const TunedSetting result = choose({{1, {took(10)}}, {2, {took(8)}}, {3, {took(5)}}});
  EXPECT_EQ(result.after, 3);
  EXPECT_EQ(result.speedup, 2);
  EXPECT_TRUE(result.refused.empty());
}

TEST(Search, NeverKeepsAWrongValue) {
  for (const TunedSetting& result :
       {choose({{1, {took(10)}}, {2, {took(8)}}, {3, {fast_but_wrong}}}),
        choose({{1, {took(10)}}, {2, {took(8)}}, {3, {took(1), fast_but_wrong}}}),
        choose({{1, {took(10)}}, {2, {took(8)}}, {3, {took(1)}}}, 3)}) {
    EXPECT_EQ(result.after, 2);
    ASSERT_EQ(result.refused.size(), 1U);
    EXPECT_EQ(result.refused[0].substr(0, 3), "3: ");
  }
}

TEST(Search, IgnoresSmallGainsAndLuckyRuns) {
  EXPECT_EQ(choose({{1, {took(10)}}, {2, {took(9.9)}}, {3, {took(5), took(11)}}}).after, 1);
}

TEST(Search, StopsIfTheValueInForceIsWrong) {
  EXPECT_THROW(choose({{1, {fast_but_wrong}}, {2, {took(8)}}, {3, {took(5)}}}), std::runtime_error);
}

}  // namespace
}  // namespace clpix::bench

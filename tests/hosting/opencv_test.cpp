#include "clpix/opencv.hpp"

#include <opencv2/core/cuda.hpp>  // Else clang-tidy takes its undefined Event for ours.

#include "reference/match.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

cv::Mat random_mat(int type, int rows = 40, int columns = 50) {
  static cv::RNG random(1);
  cv::Mat image(rows, columns, type);
  random.fill(image, cv::RNG::UNIFORM, -1000, 60000);
  return image;
}

bool equal(cv::InputArray a, cv::InputArray b) {
  return a.type() == b.type() && a.size() == b.size() && cv::norm(a.getMat(), b.getMat()) == 0;
}

/// Each test runs on regions of a Mat, and of a UMat on OpenCV's queue.
template <class Array>
class Opencv : public testing::Test {
 protected:
  static Array region_like(const cv::Mat& image) {
    Array region =
        Array(image.rows + 3, image.cols + 5, image.type())(cv::Rect({3, 1}, image.size()));
    image.copyTo(region);
    return region;
  }

  const Queue on = std::is_same_v<Array, cv::Mat> ? queue() : opencv::make_queue(runtime_options());
};
using Arrays = testing::Types<cv::Mat, cv::UMat>;
TYPED_TEST_SUITE(Opencv, Arrays, testing::internal::DefaultNameGenerator);

TYPED_TEST(Opencv, AddsAsOpencvDoes) {
  for (const int type : {CV_16UC1, CV_16SC3, CV_8UC4, CV_32FC1}) {
    const cv::Mat a = random_mat(type), b = random_mat(type);
    const cv::Scalar addend(7000, -3, 20, 9);
    cv::Mat expected;
    TypeParam sum;
    cv::add(a, b, expected);
    opencv::add(this->on, this->region_like(a), this->region_like(b), sum);
    EXPECT_TRUE(equal(sum, expected));
    cv::add(expected, addend, expected);
    opencv::add(this->on, sum, addend, sum);
    EXPECT_TRUE(equal(sum, expected));
    cv::add(expected, cv::Scalar::all(-5), expected);
    opencv::add(this->on, sum, -5, sum);
    EXPECT_TRUE(equal(sum, expected));
  }
}

TYPED_TEST(Opencv, FindsExtremesAsOpencvDoes) {
  const cv::Mat image = random_mat(CV_16UC1);
  for (const cv::Mat& mask : {cv::Mat{}, cv::Mat(image > 30000), cv::Mat(image > 70000)}) {
    std::array<double, 4> values{};
    std::array<cv::Point, 4> at;
    cv::minMaxLoc(image, &values[0], &values[1], &at[0], &at[1], mask);
    opencv::minMaxLoc(this->on, this->region_like(image), &values[2], &values[3], &at[2], &at[3],
                      mask);
    EXPECT_TRUE(values[0] == values[2] && values[1] == values[3] && at[0] == at[2] &&
                at[1] == at[3]);
  }
}

TYPED_TEST(Opencv, MatchesSixteenBitsByOpencvsMethodNumbers) {
  const cv::Mat image = random_mat(CV_16UC1), part = image(cv::Rect(17, 9, 8, 6)),
                mask = part > 9000;
  const std::array methods{Method::sqdiff,       Method::sqdiff_normed, Method::ccorr,
                           Method::ccorr_normed, Method::ccoeff,        Method::ccoeff_normed};
  for (int number = 0; number < 6; ++number) {
    TypeParam scores = this->region_like(image);  // The result may replace an argument.
    opencv::matchTemplate(this->on, scores, this->region_like(part), scores, number, mask);
    cv::Mat map;
    scores.copyTo(map);
    const reference::BruteForce truth{opencv::view(image), opencv::view(part), methods.at(number),
                                      opencv::view(mask)};
    ASSERT_EQ(map.size(), cv::Size(43, 35));
    EXPECT_EQ(truth.check(opencv::view(map), reference::sample_positions({43, 35}, 100)), "");
  }
}

TEST(OpencvViews, CopyNothing) {
  const cv::Mat image = random_mat(CV_16UC3), region = image(cv::Rect(3, 2, 9, 7));
  const HostView view = opencv::view(region);
  EXPECT_TRUE(view.data() == region.data && view.pitch() == 300 && view.format() == Format::bgr16);
  const cv::UMat whole(40, 50, CV_16UC3);
  const ImageView part = opencv::view(whole(cv::Rect(3, 2, 9, 7)));
  EXPECT_TRUE(part.buffer() == whole.handle(cv::ACCESS_READ) && part.offset() == 618);
}

TEST(OpencvViews, AUmatOnAnotherQueueGoesByTheHost) {
  cv::UMat sum;
  opencv::add(queue(), cv::UMat(3, 4, CV_8UC1, 250), 9, sum);
  EXPECT_TRUE(equal(sum, cv::Mat(3, 4, CV_8UC1, 255)));
}

TEST(OpencvViews, AnyMixtureOfMatsAndUmatsMayHoldItsOwnSum) {
  const Queue on = opencv::make_queue(runtime_options());
  for (int choice = 0; choice < 12; ++choice) {
    std::array<cv::Mat, 3> mats;
    std::array<cv::UMat, 3> umats;
    std::vector<cv::_InputOutputArray> arrays;
    const int output = choice / 4;  // Either input, or an array of the other's kind.
    for (int i = 0; i < 3; ++i) {
      arrays.push_back((choice >> (i % 2) & 1) != (i == 2 ? 1 : 0)
                           ? cv::_InputOutputArray{umats.at(i)}
                           : cv::_InputOutputArray{mats.at(i)});
      cv::Mat(64, 64, CV_8UC1, cv::Scalar(i + 1)).copyTo(arrays[i]);
    }
    opencv::add(on, arrays[0], arrays[1], arrays[output]);
    for (int i = 0; i < 3; ++i) {
      EXPECT_TRUE(equal(arrays[i], cv::Mat(64, 64, CV_8UC1, cv::Scalar(i == output ? 3 : i + 1))))
          << choice;
    }
  }
}

TEST(OpencvViews, ARegionOfAMatReceivesScoresBesideItsTemplate) {
  const Queue on = opencv::make_queue(runtime_options());
  const cv::Mat image = random_mat(CV_32FC1), sheet = random_mat(CV_32FC1, 60, 50);
  const cv::Mat part = sheet(cv::Rect(0, 50, 8, 6));
  cv::Mat expected, scores = sheet(cv::Rect(0, 0, 43, 35));
  opencv::matchTemplate(on, image, part, expected, 0);
  opencv::matchTemplate(on, image.getUMat(cv::ACCESS_READ).clone(), part, scores, 0);
  EXPECT_TRUE(equal(sheet(cv::Rect(0, 0, 43, 35)), expected));
}

TEST(OpencvViews, WhatIsNoImageIsRefused) {
  const cv::Mat image = random_mat(CV_8UC1);
  cv::Mat result;
  EXPECT_TRUE(fails([] { opencv::view(random_mat(CV_64FC1)); }, "CV_64FC1"));
  EXPECT_TRUE(fails([] { opencv::view(random_mat(CV_8UC2)); }, "CV_8UC2"));
  EXPECT_TRUE(fails([] { opencv::view(cv::Mat(std::vector{2, 2, 2}, CV_8U)); }, "dimensions"));
  EXPECT_TRUE(
      fails([&] { opencv::matchTemplate(queue(), image.row(0), image, result, 0); }, "larger"));
  EXPECT_TRUE(fails([&] { opencv::matchTemplate(queue(), image, image, result, 6); }, "method"));
  EXPECT_TRUE(fails([&] { opencv::add(queue(), image, image.row(0), result); }, "50x1"));
}

}  // namespace
}  // namespace clpix::test

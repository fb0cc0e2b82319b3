// A host that uses OpenCV's UMat. clpix works on OpenCV's context, queue and buffers: no copy.
// Without a GPU, set OPENCV_OPENCL_DEVICE=:CPU: or OpenCV will not use OpenCL.
#include <clpix/opencv.hpp>
#include <iostream>

int main() try {
  using clpix::opencv::view;
  const clpix::Queue queue = clpix::opencv::make_queue();

  cv::UMat frame(120, 160, CV_16UC1);
  cv::randu(frame, 0, 65536);
  const cv::UMat part = frame(cv::Rect(71, 43, 24, 24));
  const cv::UMat scores(frame.rows - part.rows + 1, frame.cols - part.cols + 1, CV_32FC1);
  clpix::match_template(queue, view(frame), view(part), view(scores), clpix::Method::sqdiff);

  double lowest = -1;
  cv::Point where;
  cv::minMaxLoc(scores, &lowest, nullptr, &where);
  std::cout << "The best match is at " << where.x << ", " << where.y << '\n';
  return where == cv::Point(71, 43) && lowest == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

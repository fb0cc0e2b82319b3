// A host that uses OpenCV's UMat. clpix works on OpenCV's context, queue and buffers: no copy.
// Without a GPU, set OPENCV_OPENCL_DEVICE=:CPU: or OpenCV will not use OpenCL.
#include <clpix/clpix.hpp>
#include <iostream>
#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>

namespace {

/// `access` tells OpenCV whether a copy that it keeps on the host goes out of date.
clpix::ImageView view(const cv::UMat& image, clpix::Format format, cv::AccessFlag access) {
  return {static_cast<cl_mem>(image.handle(access)),
          {image.cols, image.rows},
          format,
          image.step,
          image.offset};
}

}  // namespace

int main() try {
  if (!cv::ocl::useOpenCL()) throw std::runtime_error("OpenCV has found no OpenCL device");
  cv::Mat noise(120, 160, CV_16UC1);
  cv::randu(noise, 0, 65536);
  cv::UMat frame;
  noise.copyTo(frame);
  const cv::UMat part = frame(cv::Rect(71, 43, 24, 24));
  const cv::UMat scores(frame.rows - part.rows + 1, frame.cols - part.cols + 1, CV_32FC1);

  // OpenCV has a queue for each thread. It is in order, so sharing it orders both libraries' work.
  const clpix::Runtime runtime{static_cast<cl_context>(cv::ocl::Context::getDefault().ptr()),
                               static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr())};
  const clpix::Queue queue{runtime,
                           static_cast<cl_command_queue>(cv::ocl::Queue::getDefault().ptr())};
  clpix::match_template(queue, view(frame, clpix::Format::gray16, cv::ACCESS_READ),
                        view(part, clpix::Format::gray16, cv::ACCESS_READ),
                        view(scores, clpix::Format::gray32f, cv::ACCESS_WRITE),
                        clpix::Method::sqdiff);

  double lowest = -1;
  cv::Point where;
  cv::minMaxLoc(scores, &lowest, nullptr, &where);
  std::cout << "The best match is at " << where.x << ", " << where.y << '\n';
  return where == cv::Point(71, 43) && lowest == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

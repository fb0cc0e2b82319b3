// An adapter for OpenCV's Mat and UMat. Only the programs that include it need OpenCV, of which
// they link opencv_core alone. Failures are clpix::Error.
#pragma once

#include "clpix/clpix.hpp"  // First: it chooses the version of the OpenCL header.

#include <opencv2/core.hpp>
#include <opencv2/core/ocl.hpp>
#include <optional>

namespace clpix::opencv {
namespace detail {

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(ErrorKind::invalid_argument, otherwise);
}

inline void require_opencl() {
  if (cv::ocl::useOpenCL()) return;
  throw Error(ErrorKind::no_device,
              "OpenCV is not using OpenCL; without a GPU, set OPENCV_OPENCL_DEVICE=:CPU:");
}

}  // namespace detail

/// A queue of that runtime on OpenCV's own, which is a different one in each thread. Sharing it
/// orders the work of both libraries.
inline Queue make_queue(const Runtime& runtime) {
  detail::require_opencl();
  return {runtime, static_cast<cl_command_queue>(cv::ocl::Queue::getDefault().ptr())};
}

/// The same with a new runtime on OpenCV's context. Keep it: the runtime holds the programs. Only a
/// UMat needs such a queue; a Mat works on any.
inline Queue make_queue(const RuntimeOptions& options = {}) {
  detail::require_opencl();
  return make_queue(Runtime{static_cast<cl_context>(cv::ocl::Context::getDefault().ptr()),
                            static_cast<cl_device_id>(cv::ocl::Device::getDefault().ptr()),
                            options});
}

/// The format of a type such as CV_16UC3. Colour is in OpenCV's order, blue first.
inline Format format_of(int type) {
  const int channels = CV_MAT_CN(type);
  if (channels == 1 || channels == 3 || channels == 4) {
    const Layout layout = channels == 1 ? Layout::gray : channels == 3 ? Layout::bgr : Layout::bgra;
    switch (CV_MAT_DEPTH(type)) {
      case CV_8U: return make_format(Element::u8, layout);
      case CV_16U: return make_format(Element::u16, layout);
      case CV_16S: return make_format(Element::s16, layout);
      case CV_32F: return make_format(Element::f32, layout);
      default: break;
    }
  }
  throw Error(ErrorKind::invalid_argument,
              "clpix takes CV_8U, CV_16U, CV_16S and CV_32F with 1, 3 or 4 channels, not " +
                  cv::typeToString(type));
}

/// The pixels of a Mat or of a region of one. An empty Mat gives no view, as for an absent mask.
inline HostView view(const cv::Mat& image) {
  if (image.empty()) return {};
  detail::require(image.dims <= 2, "a Mat with more than two dimensions is no image");
  return {image.data, {image.cols, image.rows}, format_of(image.type()), image.step[0]};
}

/// The same for a UMat. Make the view anew for each call: `access` tells OpenCV whether a copy that
/// it keeps on the host goes out of date.
inline ImageView view(const cv::UMat& image, cv::AccessFlag access = cv::ACCESS_RW) {
  if (image.empty()) return {};
  detail::require(image.dims <= 2, "a UMat with more than two dimensions is no image");
  const Format format = format_of(image.type());
  auto* const buffer = static_cast<cl_mem>(image.handle(access));
  detail::require(buffer != nullptr, "the UMat is not on an OpenCL device");
  return {buffer, {image.cols, image.rows}, format, image.step[0], image.offset};
}

namespace detail {

// An argument of a call. It is kept alive even if the call's output replaces it.

class HostArgument {
 public:
  explicit HostArgument(cv::InputArray array) : pixels_(array.getMat()) {}

  ConstHostView read() const { return view(pixels_); }
  template <class Work>
  void write(const Work& work) const {
    work(view(pixels_));
  }

 private:
  cv::Mat pixels_;
};

/// A Mat is copied to the device or from it here. OpenCV's own getUMat() would write an input's
/// copy back too, over a result that has taken its place.
class DeviceArgument {
 public:
  DeviceArgument(const Queue& queue, cv::InputArray array) : queue_(queue) {
    if (array.isUMat()) {
      resident_ = array.getUMat();
    } else if (!array.empty()) {
      on_host_ = array.getMat();
      copy_.emplace(queue.runtime(), view(on_host_).size(), format_of(on_host_.type()));
    }
  }

  ImageView read() const {
    if (!copy_) return view(resident_, cv::ACCESS_READ);
    upload(queue_, view(on_host_), *copy_).wait();
    return *copy_;
  }
  template <class Work>
  void write(const Work& work) const {
    const Event done = work(copy_ ? ImageView{*copy_} : view(resident_));
    if (copy_) download(queue_, *copy_, view(on_host_), {done}).wait();
  }

 private:
  const Queue& queue_;
  cv::UMat resident_;
  cv::Mat on_host_;
  std::optional<Image> copy_;
};

/// Gives `work` a function that makes an argument of any array: on the device if `first` is a UMat
/// and the queue is this thread's of OpenCV, and else on the host.
template <class Work>
auto in_place_of(const Queue& queue, cv::InputArray first, const Work& work) {
  if (first.isUMat() && cv::ocl::useOpenCL() && queue.get() == cv::ocl::Queue::getDefault().ptr()) {
    return work([&](cv::InputArray array) { return DeviceArgument{queue, array}; });
  }
  return work([](cv::InputArray array) { return HostArgument{array}; });
}

}  // namespace detail

// OpenCV's calls, with a queue first. They take a Mat or a UMat and allocate their results.
// docs/from-opencv.md lists where those differ.

inline void add(const Queue& queue, cv::InputArray a, cv::InputArray b, cv::OutputArray sum) {
  detail::in_place_of(queue, a, [&](const auto& argument) {
    const auto first = argument(a), second = argument(b);
    sum.create(a.size(), a.type());
    argument(sum).write(
        [&](const auto& to) { return clpix::add(queue, first.read(), second.read(), to); });
  });
}

inline void add(const Queue& queue, cv::InputArray a, const cv::Scalar& b, cv::OutputArray sum) {
  const Scalar addend = a.channels() == 1   ? Scalar{b[0]}
                        : a.channels() == 3 ? Scalar{b[0], b[1], b[2]}
                                            : Scalar{b[0], b[1], b[2], b[3]};
  detail::in_place_of(queue, a, [&](const auto& argument) {
    const auto first = argument(a);
    sum.create(a.size(), a.type());
    argument(sum).write(
        [&](const auto& to) { return clpix::add(queue, first.read(), addend, to); });
  });
}

/// One number goes to every channel.
inline void add(const Queue& queue, cv::InputArray a, double b, cv::OutputArray sum) {
  add(queue, a, cv::Scalar::all(b), sum);
}

/// With no pixel left, the values are 0 and the points (-1, -1).
inline void minMaxLoc(const Queue& queue, cv::InputArray image, double* min, double* max = nullptr,
                      cv::Point* min_at = nullptr, cv::Point* max_at = nullptr,
                      cv::InputArray mask = cv::noArray()) {
  const MinMax result = detail::in_place_of(queue, image, [&](const auto& argument) {
    return minmax(queue, argument(image).read(), argument(mask).read());
  });
  const auto point = [&](Point at) {
    return result.found ? cv::Point{at.x, at.y} : cv::Point{-1, -1};
  };
  if (min != nullptr) *min = result.min;
  if (max != nullptr) *max = result.max;
  if (min_at != nullptr) *min_at = point(result.min_at);
  if (max_at != nullptr) *max_at = point(result.max_at);
}

/// `method` is one of cv::TemplateMatchModes, which are numbered as Method is.
inline void matchTemplate(const Queue& queue, cv::InputArray image, cv::InputArray pattern,
                          cv::OutputArray scores, int method, cv::InputArray mask = cv::noArray()) {
  const Size size = map_size({image.cols(), image.rows()}, {pattern.cols(), pattern.rows()});
  detail::require(size.width > 0 && size.height > 0, "the template is larger than the image");
  MatchOptions options;
  options.alpha = false;
  detail::in_place_of(queue, image, [&](const auto& argument) {
    const auto scene = argument(image), part = argument(pattern), selection = argument(mask);
    scores.create(size.height, size.width, CV_32FC1);
    argument(scores).write([&](const auto& to) {
      return match_template(queue, scene.read(), {part.read(), selection.read()}, to,
                            static_cast<Method>(method), options);
    });
  });
}

}  // namespace clpix::opencv

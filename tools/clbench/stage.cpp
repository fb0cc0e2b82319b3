#include "clbench/stage.hpp"

#include <algorithm>
#include <cstring>

#include "clbench/jobs.hpp"
#include "clbench/pictures.hpp"

namespace clpix::bench {
namespace {

constexpr cl_uchar junk = 0xc5;

double duration_ms(const Event& event) {
  const auto stamp = [&](cl_profiling_info which) {
    cl_ulong nanoseconds = 0;
    check(clGetEventProfilingInfo(event.get(), which, sizeof nanoseconds, &nanoseconds, nullptr),
          "reading a kernel's time");
    return nanoseconds;
  };
  event.wait();
  return static_cast<double>(stamp(CL_PROFILING_COMMAND_END) - stamp(CL_PROFILING_COMMAND_START)) /
         1e6;
}

}  // namespace

Rig::Rig(const Runtime& base, const RuntimeOptions& options, std::uint64_t memory_limit)
    : runtime_(base.context(), base.device().id, traced(options)),
      queue_(runtime_),
      profiling_queue_(runtime_, CL_QUEUE_PROFILING_ENABLE),
      memory_limit_(memory_limit) {}

RuntimeOptions Rig::traced(RuntimeOptions options) {
  options.trace = [this](const char* kernel, cl_event event) {
    if (tracing_) launches_.emplace_back(kernel, event);
  };
  return options;
}

std::vector<KernelTime> Rig::profile(const Job& job) {
  launches_.clear();
  tracing_ = true;
  const Event done = job.run(profiling_queue_);
  profiling_queue_.finish();
  tracing_ = false;
  if (launches_.empty() && done.get() != nullptr) launches_.emplace_back("(driver)", done);

  std::vector<KernelTime> kernels;
  for (const auto& launch : launches_) {
    const auto named = [&](const KernelTime& kernel) { return kernel.name == launch.first; };
    auto kernel = std::find_if(kernels.begin(), kernels.end(), named);
    if (kernel == kernels.end()) kernel = kernels.insert(kernel, {launch.first, 0, 0});
    ++kernel->launches;
    kernel->ms += duration_ms(launch.second);
  }
  launches_.clear();
  return kernels;
}

std::uint64_t bytes_of(const ViewShape& shape) {
  return std::uint64_t{shape.row_bytes()} * static_cast<std::uint64_t>(shape.height());
}

Stage::Stage(const Rig& rig, Case job)
    : job_(std::move(job)),
      queue_(rig.queue()),
      memory_limit_(rig.memory_limit()),
      whole_picture_(job_.picture.data() != nullptr ? job_.picture
                                                    : noise_picture(job_.size, job_.format)),
      picture_(whole_picture_.region({0, 0, job_.size.width, job_.size.height})) {}

Stage::~Stage() {
  clFinish(queue_.get());  // After an error, transfers may still be using the host's images.
}

ImageView Stage::device_image(Size size, Format format) {
  const ViewShape wide{{size.width + job_.offset, size.height}, format, 0};
  device_bytes_ += bytes_of(wide);
  if (bytes_of(wide) > queue_.runtime().device().max_allocation || device_bytes_ > memory_limit_) {
    throw Error{ErrorKind::out_of_memory, "its images do not fit the device's memory"};
  }
  const auto image = std::make_shared<Image>(queue_.runtime(), wide.size(), format);
  owned_.push_back(image);
  return image->region({job_.offset, 0, size.width, size.height});
}

ImageView Stage::device_copy(const ConstHostView& pixels) {
  const ImageView copy = device_image(pixels.size(), pixels.format());
  upload(queue_, pixels, copy).wait();
  return copy;
}

Operand Stage::allocate(Size size, Format format) {
  if (job_.memory == Memory::device) return {device_image(size, format), {}};
  const std::shared_ptr<HostView> image =
      job_.memory == Memory::pinned
          ? std::shared_ptr<HostView>{std::make_shared<HostImage>(queue_.runtime(), size, format)}
          : std::make_shared<Pixels>(size, format);
  owned_.push_back(image);
  return {{}, *image};
}

Operand Stage::copy_of_picture() {
  if (job_.memory == Memory::device) return {device_copy(picture_), {}};
  const Operand copy = allocate(picture_.size(), picture_.format());
  reference::paste(picture_, copy.host);
  return copy;
}

Operand Stage::input() {
  if (job_.memory != Memory::ordinary) return inputs_.emplace_back(copy_of_picture());
  return inputs_.emplace_back(
      Operand{{}, whole_picture_.region({0, 0, picture_.width(), picture_.height()})});
}

Operand Stage::in_place() {
  return outputs_.emplace_back(inputs_.emplace_back(copy_of_picture()));
}

Operand Stage::output(Size size, Format format) {
  const Operand out = outputs_.emplace_back(allocate(size, format));
  const std::size_t bytes = out.shape().pitch() * size.height;
  if (!out.on_device()) {
    std::memset(out.host.data(), junk, bytes);
    return out;
  }
  check(clEnqueueFillBuffer(queue_.get(), out.device.buffer(), &junk, 1, 0, bytes, 0, nullptr,
                            nullptr),
        "filling an image");
  queue_.finish();
  return out;
}

Pixels Stage::read(const Operand& operand, Rect part) const {
  if (!operand.on_device()) return reference::copy_of(operand.host.region(part));
  Pixels pixels{{part.width, part.height}, operand.device.format()};
  download(queue_, operand.device.region(part), pixels).wait();
  return pixels;
}

}  // namespace clpix::bench

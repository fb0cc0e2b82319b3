#include "clbench/fixture.hpp"

#include <algorithm>
#include <cstring>

#include "plumbing/query.hpp"

namespace clpix::bench {
namespace {

constexpr cl_uchar junk = 0xc5;

double duration_ms(const Event& event) {
  const auto stamp = [&](cl_profiling_info which) {
    return detail::query<cl_ulong>(clGetEventProfilingInfo, event.get(), which,
                                   "reading a kernel's time");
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
    if (!tracing_ && noted_ == nullptr) return;
    const std::lock_guard lock{noting_};
    if (tracing_) launches_.emplace_back(kernel, event);
    if (noted_ != nullptr) noted_->insert(kernel);
  };
  return options;
}

std::vector<KernelTime> Rig::profile(const Job& job) {
  launches_.clear();
  tracing_ = true;
  const Event done = job.run(profiling_queue_, {});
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

TimedFixture::TimedFixture(const Rig& rig, const Case& job, MakePicture make_picture)
    : Fixture(rig.queue(), job, make_picture), memory_limit_(rig.memory_limit()) {}

TimedFixture::~TimedFixture() {
  clFinish(queue().get());  // After an error, transfers may still be using the host's images.
}

ImageView TimedFixture::device_image(Size size, Format format) {
  const ViewShape wide{{size.width + job().offset, size.height}, format, 0};
  device_bytes_ += bytes_of(wide);
  if (bytes_of(wide) > queue().runtime().device().max_allocation || device_bytes_ > memory_limit_) {
    throw Error{ErrorKind::out_of_memory, "its images do not fit the device's memory"};
  }
  const auto image = std::make_shared<Image>(queue().runtime(), wide.size(), format);
  owned_.push_back(image);
  return image->region({job().offset, 0, size.width, size.height});
}

ImageView TimedFixture::device_copy(const ConstHostView& pixels) {
  if (pixels.data() == nullptr) return {};
  const ImageView copy = device_image(pixels.size(), pixels.format());
  upload(queue(), pixels, copy).wait();
  return copy;
}

Operand TimedFixture::allocate(Size size, Format format) {
  if (job().memory == Memory::device) return {device_image(size, format), {}};
  const std::shared_ptr<HostView> image =
      job().memory == Memory::pinned
          ? std::shared_ptr<HostView>{std::make_shared<HostImage>(queue().runtime(), size, format)}
          : std::make_shared<Pixels>(size, format);
  owned_.push_back(image);
  return {{}, *image};
}

Operand TimedFixture::make_input(const ConstHostView& pixels, bool is_written) {
  if (job().memory == Memory::device) return {device_copy(pixels), {}};
  // The largest picture has 1.25 GB.
  if (job().memory == Memory::ordinary && !is_written && &pixels == &picture())
    return {{}, picture()};
  const Operand copy = allocate(pixels.size(), pixels.format());
  reference::paste(pixels, copy.host);
  return copy;
}

Operand TimedFixture::make_output(Size size, Format format) {
  const Operand out = allocate(size, format);
  const std::size_t bytes = out.shape().pitch() * size.height;
  if (!out.on_device()) {
    std::memset(out.host.data(), junk, bytes);
    return out;
  }
  check(clEnqueueFillBuffer(queue().get(), out.device.buffer(), &junk, 1, 0, bytes, 0, nullptr,
                            nullptr),
        "filling an image");
  queue().finish();
  return out;
}

Pixels TimedFixture::read(const Operand& operand, Rect part) const {
  if (!operand.on_device()) return reference::copy_of(operand.host.region(part));
  Pixels pixels{{part.width, part.height}, operand.device.format()};
  download(queue(), operand.device.region(part), pixels).wait();
  return pixels;
}

}  // namespace clpix::bench

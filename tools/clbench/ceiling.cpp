// The most that the device's memory moves: the best of bare kernels that read, update and copy.
//
// The driver's own copy is no such limit. On a CPU it runs on one core, and any copy first reads
// the cache lines that it overwrites, which an update in place does not.
#include <algorithm>
#include <array>
#include <tuple>

#include "clbench/studies.hpp"
#include "clpix/image.hpp"

namespace clpix::bench {
namespace {

/// Each group takes `turns` stretches of vectors, with a vector for each of its work-items.
constexpr const char* kernels = R"(
#define EACH(i)                                                                        \
  for (size_t i = get_group_id(0) * get_local_size(0) * turns + get_local_id(0), t = 0; \
       t < turns && i < count; ++t, i += get_local_size(0))

kernel void bare_read(global Vector* data, ulong count, uint turns, global uint* flag, uint expected) {
  Vector wrong = 0;
  EACH(i) wrong |= data[i] ^ expected;
  if (any(wrong != 0)) *flag = 1;
}

kernel void bare_update(global Vector* data, ulong count, uint turns, global uint* flag, uint step) {
  EACH(i) data[i] += step;
}

kernel void bare_copy(global Vector* data, ulong count, uint turns, global uint* flag, uint unused) {
  EACH(i) data[count + i] = data[i];
}
)";

struct Shape {
  std::size_t group_size;
  cl_uint turns;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int(CL_API_CALL*)(Handle)>;

class Probe {
 public:
  Probe(const Runtime& runtime, Size size)
      : queue_(runtime),
        is_cpu_(runtime.device().kind == DeviceKind::cpu),
        vector_bytes_(is_cpu_ ? 64 : 16),
        vectors_(std::max<std::size_t>(reference::area(size) / vector_bytes_, 1) * 2),
        data_(runtime, {static_cast<int>(vector_bytes_) * 2, static_cast<int>(vectors_ / 2)},
              Format::gray8),
        flag_(runtime, {1, 1}, Format::gray32u),
        program_(runtime.cache().build(runtime.context(),
                                       {"clbench-ceiling",
                                        kernels,
                                        is_cpu_ ? "-w -DVector=uint16" : "-w -DVector=uint4",
                                        {}},
                                       {runtime.device().id}),
                 clReleaseProgram) {
    fill(data_, 0x5A5A5A5A);
  }

  std::vector<Shape> shapes() const {
    if (is_cpu_) return {{1, 256}, {1, 4096}};
    const std::size_t group = std::min<std::size_t>(256, queue_.runtime().device().max_group_size);
    return {{group, 1}, {group, 4}};
  }

  /// In GB/s, of the fastest run: whatever disturbs a run can only slow it.
  double bandwidth(const std::string& name, Shape shape, double seconds) const {
    const Owned<cl_kernel> kernel = create(name);
    const double passes = name == "bare_update" ? 2 : 1;
    const auto work = [&] {
      run(kernel.get(), name == "bare_copy", shape, name == "bare_read" ? 0x5A5A5A5A : 0);
    };
    work();
    return passes * static_cast<double>(vectors_ * vector_bytes_) / sample(seconds, work).min / 1e6;
  }

  /// Whether the three kernels reach all of the data, which ends as it began.
  bool works(Shape shape) const {
    run(create("bare_update").get(), true, shape, 1);  // The first half.
    const bool halves_differ = !holds(0x5A5A5A5B, shape) && !holds(0x5A5A5A5A, shape);
    run(create("bare_copy").get(), true, shape, 0);
    run(create("bare_update").get(), false, shape, ~cl_uint{0});
    return halves_differ && holds(0x5A5A5A5A, shape);
  }

 private:
  Owned<cl_kernel> create(const std::string& name) const {
    cl_int status = CL_SUCCESS;
    Owned<cl_kernel> kernel(clCreateKernel(program_.get(), name.c_str(), &status), clReleaseKernel);
    check(status, "creating a kernel for the ceiling");
    return kernel;
  }

  void fill(const ImageView& image, cl_uint word) const {
    check(clEnqueueFillBuffer(queue_.get(), image.buffer(), &word, sizeof word, 0,
                              image.row_bytes() * image.height(), 0, nullptr, nullptr),
          "filling a buffer");
  }

  void run(cl_kernel kernel, bool on_half, Shape shape, cl_uint value) const {
    const cl_ulong count = on_half ? vectors_ / 2 : vectors_;
    cl_uint index = 0;
    const auto set = [&](const auto& argument) {
      // NOLINTNEXTLINE(*-sizeof-*): handles too.
      check(clSetKernelArg(kernel, index++, sizeof argument, &argument), "setting an argument");
    };
    std::apply([&](const auto&... arguments) { (set(arguments), ...); },
               std::tuple{data_.buffer(), count, shape.turns, flag_.buffer(), value});
    const std::size_t stretch = shape.group_size * shape.turns;
    const std::size_t items = (count + stretch - 1) / stretch * shape.group_size;
    check(clEnqueueNDRangeKernel(queue_.get(), kernel, 1, nullptr, &items, &shape.group_size, 0,
                                 nullptr, nullptr),
          "measuring the ceiling");
    queue_.finish();
  }

  bool holds(cl_uint word, Shape shape) const {
    fill(flag_, 0);
    run(create("bare_read").get(), false, shape, word);
    cl_uint wrong = 0;
    download(queue_, flag_, {&wrong, flag_.size(), flag_.format()}).wait();
    return wrong == 0;
  }

  Queue queue_;
  bool is_cpu_;
  std::size_t vector_bytes_, vectors_;
  Image data_, flag_;
  Owned<cl_program> program_;
};

}  // namespace

std::optional<double> study_ceiling(const Session& session, Size size) {
  session.progress.set_label("the memory's ceiling");
  std::optional<tools::MutedLibraries> muted;
  if (!session.is_verbose) muted.emplace();
  const Probe probe(session.runtime, size);
  double best = 0;
  for (const Shape shape : probe.shapes()) {
    if (!probe.works(shape)) return std::nullopt;
    for (const char* kernel : {"bare_read", "bare_update", "bare_copy"})
      best = std::max(best, probe.bandwidth(kernel, shape, session.seconds / 2));
  }
  return best;
}

}  // namespace clpix::bench

#include "match/engines/clfft_plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

#include "runtime/basics.hpp"

namespace clpix::detail {
namespace {

/// clFFT keeps all plans and kernels in one table for the process, and concurrent use of it hits
/// assertions. This lock belongs to that state, not to ours.
std::mutex& clfft_mutex() {
  static std::mutex mutex;
  return mutex;
}

/// clFFT passes OpenCL's statuses on, and has a few positive ones of its own.
void check_clfft(clfftStatus status, const char* action) {
  constexpr std::array own{"BUGCHECK",       "NOTIMPLEMENTED",      "TRANSPOSED_NOTIMPLEMENTED",
                           "FILE_NOT_FOUND", "FILE_CREATE_FAILURE", "VERSION_MISMATCH",
                           "INVALID_PLAN",   "DEVICE_NO_DOUBLE",    "DEVICE_MISMATCH"};
  if (const auto index = static_cast<std::size_t>(status - CLFFT_BUGCHECK); index < own.size()) {
    throw Error(ErrorKind::opencl, std::string(action) + " failed: CLFFT_" + own.at(index));
  }
  check(static_cast<cl_int>(status), action);
}

/// Our plans carry this as the scale of the direction that they never run in.
constexpr float own_mark = 0.3141F;

struct Impulse {
  Point at;
  float height;
};

std::complex<double> spectrum_of(const std::vector<Impulse>& impulses, Size tile, Point at) {
  constexpr double pi = 3.14159265358979323846;
  std::complex<double> sum;
  for (const Impulse& impulse : impulses) {
    const double turns = 1.0 * (impulse.at.x * at.x % tile.width) / tile.width +
                         1.0 * (impulse.at.y * at.y % tile.height) / tile.height;
    sum += std::polar<double>(impulse.height, -2 * pi * turns);
  }
  return sum;
}

}  // namespace

// clfftTeardown is never called: it would destroy the application's plans too.
ClfftPlan::Handle::~Handle() {
  const std::lock_guard lock(clfft_mutex());
  try {
    if (is_ours()) clfftDestroyPlan(&id);
  } catch (const Error&) {
    return;  // The application's teardown frees it.
  }
}

bool ClfftPlan::Handle::is_ours() const {
  // A teardown frees the plans but leaves them in clFFT's table, so asking about one would crash.
  // It also starts the ids again, and a stale entry is overwritten once they have passed it.
  if (id == 0) return false;
  clfftPlanHandle next = 0;
  const std::size_t length = 2;
  check_clfft(clfftCreateDefaultPlan(&next, context, CLFFT_1D, &length),
              "asking clFFT about a plan");
  const bool passed = next > id;
  clfftDestroyPlan(&next);
  cl_context its_context = nullptr;
  float scale = 0;
  return passed && clfftGetPlanContext(id, &its_context) == CLFFT_SUCCESS &&
         its_context == context && clfftGetPlanScale(id, unused_way, &scale) == CLFFT_SUCCESS &&
         scale == own_mark;
}

void ClfftPlan::prepare(RuntimeState& runtime) {
  if (const std::lock_guard lock(clfft_mutex());
      checked_ && forward_.is_ours() && backward_.is_ours())
    return;
  checked_ = false;
  const auto queue = runtime.borrow_queue();
  Chain chain(runtime, *queue);
  // clFFT overlooks some failed calls while it plans, so one wrong answer may be bad luck.
  for (int tries = 0; tries < 2 && !checked_; ++tries) {
    bake(chain, forward_, true);
    bake(chain, backward_, false);
    last_use_ = Event{};  // New plans have new buffers.
    checked_ = gives_known_answer(chain);
  }
  if (!checked_) throw Error(ErrorKind::unsupported, "it gives a wrong answer to a known input");
}

bool ClfftPlan::can_follow(const Chain& chain) const {
  const bool same_queue = last_queue_() == chain.queue();
  if (!checked_ || (same_queue && chain.is_in_order())) return true;
  return last_use_ && (same_queue || has_ended(*last_use_));
}

std::shared_ptr<ClfftPlan> borrow_clfft_plan(const Chain& chain, Size tile) {
  struct Plans {
    ObjectPool<ClfftPlan> pool;
    std::shared_ptr<const std::string> fault;
  };
  RuntimeState& runtime = chain.runtime();
  auto& plans = runtime.lazy_resource<Plans>("clfft " + to_string(tile), std::make_shared<Plans>);
  if (const auto fault = std::atomic_load(&plans.fault))
    throw Error(ErrorKind::unsupported, *fault);
  auto plan = plans.pool.borrow([&](const ClfftPlan& idle) { return idle.can_follow(chain); },
                                [&] { return std::make_unique<ClfftPlan>(tile); });
  try {
    plan->prepare(runtime);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::out_of_memory) throw;  // That may pass.
    const auto fault = std::make_shared<const std::string>(
        "clFFT does not work on " + runtime.device.name + " for " + to_string(tile) +
        " transforms: " + error.what() + "; use the fft engine");
    // A failed call deserves another try.
    if (error.kind() != ErrorKind::opencl) std::atomic_store(&plans.fault, fault);
    throw Error(ErrorKind::unsupported, *fault, error.status());
  }
  return plan;
}

void ClfftPlan::bake(Chain& chain, Handle& plan, bool to_spectrum) {
  const std::lock_guard lock(clfft_mutex());
  const char* const action = "planning with clFFT";
  check_clfft(clfftSetup(nullptr), action);  // Null leaves the application's settings as they are.
  if (plan.is_ours()) clfftDestroyPlan(&plan.id);
  plan.id = 0;
  plan.context = chain.runtime().context();
  plan.unused_way = to_spectrum ? CLFFT_BACKWARD : CLFFT_FORWARD;
  const auto width = static_cast<std::size_t>(tile_.width);
  const std::array<std::size_t, 2> lengths{width, static_cast<std::size_t>(tile_.height)};
  std::array<std::size_t, 2> in{1, width}, out{1, width / 2 + 1};
  clfftLayout from = CLFFT_REAL, to = CLFFT_HERMITIAN_INTERLEAVED;
  if (!to_spectrum) {
    std::swap(in, out);
    std::swap(from, to);
  }
  // Destroying a plan that failed half-way can release the context once too often. So the handle
  // gets only a finished one, and any other is left to the application's teardown.
  clfftPlanHandle id = 0;
  check_clfft(clfftCreateDefaultPlan(&id, chain.runtime().context(), CLFFT_2D, lengths.data()),
              action);
  check_clfft(clfftSetPlanScale(id, plan.unused_way, own_mark), action);
  check_clfft(clfftSetLayout(id, from, to), action);
  check_clfft(clfftSetResultLocation(id, CLFFT_OUTOFPLACE), action);
  check_clfft(clfftSetPlanInStride(id, CLFFT_2D, in.data()), action);
  check_clfft(clfftSetPlanOutStride(id, CLFFT_2D, out.data()), action);
  check_clfft(clfftSetPlanDistance(id, in[1] * lengths[1], out[1] * lengths[1]), action);
  cl_command_queue queue = chain.queue();
  check_clfft(clfftBakePlan(id, 1, &queue, nullptr, nullptr), action);
  plan.id = id;
  std::size_t bytes = 0;
  check_clfft(clfftGetTmpBufSize(id, &bytes), action);
  spare_bytes_ = std::max(spare_bytes_, bytes);
}

void ClfftPlan::run(Chain& chain, const Handle& plan, clfftDirection way, cl_mem from, cl_mem to,
                    cl_mem spare) {
  const std::lock_guard lock(clfft_mutex());
  cl_command_queue queue = chain.queue();
  const char* const action = "transforming with clFFT";
  if (last_use_ && last_queue_() == queue && !chain.is_in_order()) chain.after(*last_use_);
  if (last_queue_() != queue) last_queue_ = cl::CommandQueue(cl::retained(queue));
  last_use_.reset();
  chain.enqueue(action, [&](auto... events) {
    const clfftStatus status =
        clfftEnqueueTransform(plan.id, way, 1, &queue, events..., &from, &to, spare);
    if (status != CLFFT_SUCCESS) chain.abandon_scratch();  // Some of its kernels may be queued.
    check_clfft(status, action);
    return CL_SUCCESS;
  });
  last_use_ = chain.end();
}

void ClfftPlan::forward(Chain& chain, cl_mem reals, cl_mem spectrum, cl_mem spare) {
  run(chain, forward_, CLFFT_FORWARD, reals, spectrum, spare);
}

void ClfftPlan::backward(Chain& chain, cl_mem spectrum, cl_mem reals, cl_mem spare) {
  run(chain, backward_, CLFFT_BACKWARD, spectrum, reals, spare);
}

// On some drivers clFFT gives wrong numbers while every call reports success. A few impulses have a
// spectrum that is known everywhere and nowhere trivial, and the way back must restore them alone.
bool ClfftPlan::gives_known_answer(Chain& chain) {
  const std::vector<Impulse> impulses{{{1, 3}, 1},
                                      {{tile_.width / 2 + 5, tile_.height / 4 + 2}, 0.5F},
                                      {{tile_.width - 7, tile_.height - 1}, 0.25F}};
  std::vector<float> input(area(tile_));
  for (const Impulse& impulse : impulses) {
    input[area({tile_.width, impulse.at.y}) + impulse.at.x] = impulse.height;
  }
  const Size half{tile_.width / 2 + 1, tile_.height};
  const RuntimeState& runtime = chain.runtime();
  const auto buffer = [&](std::size_t bytes) {
    return allocate(runtime.context(), runtime.device, std::max<std::size_t>(bytes, 4));
  };
  const cl::Buffer reals = buffer(input.size() * 4), spectrum = buffer(area(half) * 8),
                   spare = buffer(spare_bytes_);
  chain.write({input.data(), tile_, Format::gray32f}, {reals(), tile_, Format::gray32f});
  chain.wait();
  // What a transform fails to write must not pass for zeros, nor for what an earlier check left.
  const auto spoil = [&](cl_mem output, std::size_t bytes) {
    constexpr cl_uint not_a_number = 0x7fc00000;
    chain.fill(output, bytes, not_a_number);
    if (spare_bytes_ != 0) chain.fill(spare(), spare_bytes_, not_a_number);
  };
  spoil(spectrum(), area(half) * 8);
  forward(chain, reals(), spectrum(), spare());
  const auto transformed = chain.fetch<std::complex<float>>(spectrum(), area(half));
  spoil(reals(), input.size() * 4);
  backward(chain, spectrum(), reals(), spare());
  const auto restored = chain.fetch<float>(reals(), input.size());

  constexpr double tolerance = 1e-4;
  bool right = std::equal(input.begin(), input.end(), restored.begin(),
                          [&](float a, float b) { return std::abs(a - b) <= tolerance; });
  for (std::size_t i = 0; right && i < transformed.size(); i += 7) {
    const Point at{static_cast<int>(i % half.width), static_cast<int>(i / half.width)};
    right = std::abs(std::complex<double>(transformed[i]) - spectrum_of(impulses, tile_, at)) <=
            tolerance;
  }
  return right;
}

}  // namespace clpix::detail

#include "calls.hpp"

#include <atomic>
#include <thread>

namespace clpix::python {
namespace {

/// A short call never waits, and a GPU stays busy. A CPU's launches are long, so there a call that
/// has reached the usual lead keeps a shorter one.
constexpr std::size_t usual_lead = 12, cpu_lead = 2;
/// Looking takes the GIL, for which a busy thread makes us wait 5 ms.
constexpr std::chrono::milliseconds between_looks{100};

std::atomic<bool> forked = false;

/// The main thread's call. A signal handler may start another inside it.
class RunningCall {
 public:
  RunningCall(Caller* its_caller, Blocks its_blocks) : caller(its_caller), blocks(its_blocks) {}
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall() { current = outer_; }

  static thread_local const RunningCall* current;
  Caller* const caller;
  const Blocks blocks;

 private:
  const RunningCall* outer_ = std::exchange(current, this);
};
thread_local const RunningCall* RunningCall::current = nullptr;

bool has_ended(const Event& event) {
  cl_int status = CL_COMPLETE;
  check(clGetEventInfo(event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                       nullptr),
        "asking about an event");
  return status <= CL_COMPLETE;
}

}  // namespace

void note_fork() {
  forked = true;
}

bool has_forked() {
  return forked;
}

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // An exiting Python ends its daemon threads here by unwinding, which would abort the process.
    for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
  }
}

RuntimeOptions interruptible_options() {
  RuntimeOptions options;
  options.checkpoint = Caller::checkpoint;
  return options;
}

Caller::Caller(const Queue& queue, unsigned long main_thread)
    : state_({queue, {}}), main_thread_(main_thread) {
  cl_command_queue_properties properties = 0;
  check(clGetCommandQueueInfo(queue.get(), CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                              nullptr),
        "asking about the command queue");
  in_order_ = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

void Caller::run(Blocks blocks, const std::function<Event()>& work) {
  const bool is_main = PyThread_get_thread_ident() == main_thread_;
  const Unlocked unlocked;
  const RunningCall call(is_main ? this : nullptr, in_order_ ? blocks : Blocks::yes);
  if (is_main) {
    lead_ = usual_lead;
    last_look_ = std::chrono::steady_clock::now();
    std::deque<Event>& launches = state_->launches;
    while (!launches.empty() && has_ended(launches.front())) launches.pop_front();
    if (call.blocks == Blocks::yes) catch_up();
  }
  const Event done = work();
  if (call.blocks == Blocks::no) return;
  done.wait();
  if (is_main) state_->launches.clear();
}

void Caller::checkpoint(cl_event launch) {
  const RunningCall* call = RunningCall::current;
  if (call == nullptr || call->caller == nullptr) return;
  call->caller->state_->launches.emplace_back(launch);
  if (call->blocks == Blocks::yes) call->caller->catch_up();
}

void Caller::catch_up() {
  for (std::deque<Event>& launches = state_->launches;; launches.pop_front()) {
    if (const auto now = std::chrono::steady_clock::now(); now - last_look_ >= between_looks) {
      last_look_ = now;
      const nanobind::gil_scoped_acquire acquire;
      if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
    }
    if (launches.size() <= lead_) return;
    if (queue().runtime().device().kind == DeviceKind::cpu) lead_ = cpu_lead;
    if (!has_ended(launches.front())) launches.front().wait();
  }
}

}  // namespace clpix::python

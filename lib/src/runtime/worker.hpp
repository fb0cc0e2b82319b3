// A thread that is kept between transfers, as starting one can take longer than its share of a
// frame.
#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace clpix::detail {

class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    {
      const std::lock_guard lock(mutex_);
      is_dismissed_ = true;
    }
    news_.notify_one();
    thread_.join();
  }

  /// The task before must have ended. Unlike std::async's, the future does not wait as it dies.
  std::future<void> start(std::packaged_task<void()> task) {
    std::future<void> done = task.get_future();
    {
      const std::lock_guard lock(mutex_);
      task_ = std::move(task);
    }
    news_.notify_one();
    return done;
  }

 private:
  void serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      news_.wait(lock, [this] { return is_dismissed_ || task_.valid(); });
      if (!task_.valid()) return;
      std::packaged_task<void()> task = std::exchange(task_, {});
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable news_;
  std::packaged_task<void()> task_;
  bool is_dismissed_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace clpix::detail

// Shares the rows of a transfer among threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/state.hpp"

namespace clpix::detail {

/// Pinned images need no copying, only enough threads to keep the bus busy both ways. Their bands
/// are larger, because each one ends with a wait.
constexpr int threads_for_pinned = 4;
constexpr int pinned_band_factor = 2;
/// Threads that only copy take slices of a band, and at least two each.
constexpr int slices_per_band = 16;

enum class BandsFor { ordinary, pinned, copying };

/// An image cut into bands of whole rows, or of parts of a row where one row is too long.
class Bands {
 public:
  Bands(const Settings& settings, const ViewShape& image, BandsFor use) : size_(image.size()) {
    const Size size = size_;
    const bool pinned = use == BandsFor::pinned, copying = use == BandsFor::copying;
    const std::size_t pixels = static_cast<std::size_t>(settings.transfer_band_kib) * kib *
                               (pinned ? pinned_band_factor : 1) / (copying ? slices_per_band : 1) /
                               pixel_bytes(image.format());
    band_.width = static_cast<int>(std::min<std::size_t>(size.width, pixels));
    band_.height = static_cast<int>(std::min<std::size_t>(size.height, pixels / band_.width));
    across_ = divide_up(size.width, band_.width);
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 2U);
    const int wanted = pinned ? threads_for_pinned : settings.transfer_threads;
    const std::size_t busy = copying ? std::max<std::size_t>(count() / 2, 1) : count();
    threads_ = std::min({busy, cores, static_cast<std::size_t>(wanted)});
  }

  Size largest() const { return band_; }
  std::size_t count() const { return across_ * divide_up(size_.height, band_.height); }
  std::size_t threads() const { return threads_; }

  /// Calls work(thread, band) for every band, and passes on the first exception.
  void run(RuntimeState& runtime, const std::function<void(std::size_t, Rect)>& work) const {
    if (threads_ == 1) {
      for (std::size_t i = 0; i < count(); ++i) work(0, band(i));
      return;
    }
    std::atomic<std::size_t> next{0};
    const auto drain = [&](std::size_t thread) {
      try {
        for (std::size_t i = next++; i < count(); i = next++) work(thread, band(i));
      } catch (...) {
        next = count();
        throw;
      }
    };
    std::vector<std::shared_ptr<Worker>> workers(threads_ - 1);
    for (auto& worker : workers) worker = runtime.borrow_worker();
    std::vector<std::packaged_task<void()>> tasks;
    for (std::size_t thread = 0; thread < threads_; ++thread)
      tasks.emplace_back([&drain, thread] { drain(thread); });
    std::vector<std::future<void>> ends(threads_);
    for (std::size_t thread = 1; thread < threads_; ++thread)
      ends[thread] = workers[thread - 1]->start(std::move(tasks[thread]));
    ends[0] = tasks[0].get_future();
    tasks[0]();
    for (const auto& end : ends) end.wait();
    for (auto& end : ends) end.get();
  }

 private:
  Rect band(std::size_t index) const {
    const int x = static_cast<int>(index % across_) * band_.width;
    const int y = static_cast<int>(index / across_) * band_.height;
    return {x, y, std::min(band_.width, size_.width - x), std::min(band_.height, size_.height - y)};
  }

  Size size_;
  Size band_;
  std::size_t across_ = 1;
  std::size_t threads_ = 1;
};

}  // namespace clpix::detail

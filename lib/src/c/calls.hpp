// What the calls of <clpix/clpix.h> share: their handles, queues, images and arrays of results.
// They translate, and leave every other check to the library.
#pragma once

#include <algorithm>
#include <optional>

#include "clpix/clpix.h"
#include "clpix/clpix.hpp"
#include "plumbing/c_boundary.hpp"

struct clpix_runtime {
  static constexpr const char* name = "runtime";
  clpix::Runtime runtime;
  std::optional<clpix::Queue> own_queue = {};
};

namespace clpix::c {

/// Each refuses a null pointer by `name`.
Target target_of(const clpix_image* image, const char* name);
View view_of(const clpix_image* image, const char* name);
std::vector<View> templates_of(const clpix_image* patterns, std::size_t count);

WaitList wait_list_of(cl_uint count, const cl_event* events);
/// Hands `done` to the caller. A call that has blocked has no event, and gets one that has ended.
cl_event handed_over(Event done, const Runtime& runtime);

/// A call that blocks. `handle` is a runtime, or what belongs to one. `work` takes the queue and
/// the wait list.
template <class Handle, class Work>
clpix_status on_queue(Handle* handle, cl_command_queue queue, cl_uint wait_count,
                      const cl_event* wait_list, const Work& work) noexcept {
  return guarded([&] {
    work(Queue{not_null(handle, Handle::name)->runtime, queue},
         wait_list_of(wait_count, wait_list));
  });
}

/// A call whose `work` returns an event.
template <class Handle, class Work>
clpix_status enqueued(Handle* handle, cl_command_queue queue, cl_uint wait_count,
                      const cl_event* wait_list, cl_event* event, const Work& work) noexcept {
  cl_event result = nullptr;  // `event` may point into the wait list.
  const clpix_status status =
      on_queue(handle, queue, wait_count, wait_list, [&](const Queue& on, const WaitList& wait) {
        Event done = work(on, wait);
        if (event != nullptr) result = handed_over(std::move(done), on.runtime());
      });
  if (event != nullptr) *event = result;
  return status;
}

/// The caller's array of results. Making one checks it, so do that before the work.
template <class T>
class Results {
 public:
  Results(T* items, std::size_t capacity, std::size_t* count, const char* name)
      : items_(items), capacity_(capacity), count_(not_null(count, "count")), name_(name) {
    *count = 0;
    if (capacity != 0) not_null(items, name);
  }

  template <class Item, class Convert>
  void fill(const std::vector<Item>& all, const Convert& convert) const {
    *count_ = all.size();
    std::transform(all.begin(), all.begin() + std::min(all.size(), capacity_), items_, convert);
    if (items_ == nullptr || all.size() <= capacity_) return;
    throw Error(ErrorKind::invalid_argument,
                std::string(name_) + " has room for " + std::to_string(capacity_) + " of " +
                    std::to_string(all.size()) + " results",
                CLPIX_SHORT_ARRAY);
  }
  void fill(const std::vector<T>& all) const {
    fill(all, [](const T& item) { return item; });
  }

 private:
  T* items_;
  std::size_t capacity_;
  std::size_t* count_;
  const char* name_;
};

}  // namespace clpix::c

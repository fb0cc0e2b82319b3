// The timeline that CLPIX_TRACE=FILE.json asks for, in Chrome's trace format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "clpix/base.h"

namespace clpix {

/// Puts its own lifetime on this thread's track, beside the library's calls. Without CLPIX_TRACE
/// it does nothing. `category` must be a literal. Throws if the file cannot be created.
class CLPIX_API TraceSpan {
 public:
  explicit TraceSpan(std::string_view name, const char* category = "application");
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan();

  /// For work whose kind is known only at its end.
  void set_category(const char* category) { category_ = category; }

 private:
  std::string name_;
  const char* category_;
  std::int64_t start_ = -1;
};

}  // namespace clpix

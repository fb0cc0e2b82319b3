// The tests' fixture for a case from tools/support/cases, and one run of it.
#pragma once

#include <optional>

#include "cases/description.hpp"
#include "support/guarded.hpp"

namespace clpix::test {

/// For SCOPED_TRACE.
std::string label(const cases::Case& job);

class Trial : private cases::Fixture {
 public:
  /// With a placement, the images lie between guard zones in the shared context. Without one, the
  /// trial reaches OpenCL only through the library and orders its calls by events alone.
  Trial(const Queue& on, const cases::Case& job, std::optional<Placement> placement = {});

  /// Brings the inputs to the device, where they are junk until then. load() does not block, and
  /// returns the wait list for run(). fill() takes plain OpenCL calls, and needs a placement.
  WaitList load(const Queue& on, const WaitList& wait = {}) const;
  void fill() const;

  bool returns_a_value() const { return work_.value != nullptr; }
  Event run(const Queue& on, const WaitList& wait = {});

  /// Waits for the run, and says what is wrong with its result, or nothing. With a placement it
  /// also fails the test if an input or a guard byte has changed.
  std::string fault() const;
  /// The outputs' bytes, and the value's text.
  std::string result() const;

 private:
  /// One of the case's images. At most one of the guarded views is set.
  struct Held {
    cases::Operand operand;
    Pixels source;  ///< What it starts with, if it is no mere output.
    bool is_input = false;
    bool is_written = false;
    std::optional<Guarded> guarded;
    std::optional<GuardedHost> guarded_host;
    std::shared_ptr<void> owner;
  };

  Held& hold(Size size, Format format, cases::Memory memory);
  cases::Operand make_input(const ConstHostView& pixels, bool is_written) override;
  cases::Operand make_output(Size size, Format format) override;
  ImageView device_copy(const ConstHostView& pixels) override;
  WaitList copied() const override { return copied_; }
  Pixels read(const cases::Operand& operand, Rect part) const override;

  /// Keeps pixels for good if it dies of an exception, because their upload may be in flight.
  struct Holdings : std::deque<Held> {
    ~Holdings();
  };

  std::optional<Placement> placement_;
  Holdings held_;
  WaitList copied_;
  Event done_;
  cases::Job work_;
};

/// Registers the test SUITE.NAME for each operation. Returns true, to start a static variable.
bool test_each_operation(const char* suite, void (*body)(const cases::Description&));

}  // namespace clpix::test

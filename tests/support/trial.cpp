#include "support/trial.hpp"

#include <array>

#include "support/checks.hpp"

namespace clpix::test {

using cases::Memory;
using cases::Operand;

std::string label(const cases::Case& job) {
  constexpr std::array places{"on the device", "in ordinary memory", "in pinned memory"};
  return job.name + ", " + to_string(job.size) + " " + to_string(job.format) + " " +
         places.at(static_cast<std::size_t>(job.memory));
}

Trial::Trial(const Queue& on, const cases::Case& job, std::optional<Placement> placement)
    : Fixture(on, job, cases::pinned_noise), placement_(placement), work_(job.prepare(*this)) {}

Trial::Holdings::~Holdings() {
  static std::vector<Pixels> kept;
  if (std::uncaught_exceptions() == 0) return;
  for (const Held& held : *this) kept.push_back(held.source);
}

Trial::Held& Trial::hold(Size size, Format format, Memory memory) {
  Held& held = held_.emplace_back();
  if (memory == Memory::pinned) {
    const auto image = std::make_shared<HostImage>(queue().runtime(), size, format);
    reference::fill(*image, 99);
    held.operand.host = *image;
    held.owner = image;
  } else if (memory == Memory::ordinary) {
    held.operand.host =
        held.guarded_host.emplace(size, format, placement_.value_or(Placement::tight));
  } else if (placement_) {
    held.operand.device = held.guarded.emplace(size, format, *placement_);
  } else {
    const int offset = job().offset;
    const auto image =
        std::make_shared<Image>(queue().runtime(), Size{offset + size.width, size.height}, format);
    held.operand.device = image->region({offset, 0, size.width, size.height});
    held.owner = image;
  }
  return held;
}

Operand Trial::make_input(const ConstHostView& pixels, bool is_written) {
  Held& held = hold(pixels.size(), pixels.format(), job().memory);
  held.source = reference::copy_of(pixels);
  held.is_input = true;
  held.is_written = is_written;
  if (!held.operand.on_device()) reference::paste(pixels, held.operand.host);
  return held.operand;
}

Operand Trial::make_output(Size size, Format format) {
  Held& held = hold(size, format, job().memory);
  held.is_written = true;
  return held.operand;
}

ImageView Trial::device_copy(const ConstHostView& pixels) {
  if (pixels.data() == nullptr) return {};
  Held& held = hold(pixels.size(), pixels.format(), Memory::device);
  held.source = reference::copy_of(pixels);
  if (held.guarded) {
    held.guarded->write(pixels);
  } else {
    copied_.push_back(upload(queue(), held.source, held.operand.device));
  }
  return held.operand.device;
}

WaitList Trial::load(const Queue& on, const WaitList& wait) const {
  WaitList loaded = copied_;
  for (const Held& held : held_) {
    if (!held.is_input || !held.operand.on_device()) continue;
    loaded.push_back(upload(on, held.source, held.operand.device, wait));
  }
  return loaded;
}

void Trial::fill() const {
  for (const Held& held : held_) {
    if (held.is_input && held.guarded) held.guarded->write(held.source);
  }
}

Event Trial::run(const Queue& on, const WaitList& wait) {
  return done_ = work_.run(on, wait);
}

Pixels Trial::read(const Operand& operand, Rect part) const {
  if (!operand.on_device()) return reference::copy_of(operand.host.region(part));
  for (const Held& held : held_) {
    if (held.guarded && held.guarded->buffer() == operand.device.buffer()) {
      return reference::copy_of(held.guarded->read().region(part));
    }
  }
  Pixels pixels{{part.width, part.height}, operand.device.format()};
  download(queue(), operand.device.region(part), pixels, {done_}).wait();
  return pixels;
}

std::string Trial::fault() const {
  if (!placement_) return work_.check().fault;
  done_.wait();
  for (const Held& held : held_) {
    const Pixels now = held.guarded_host ? held.guarded_host->read() : read_all(held.operand);
    EXPECT_TRUE(held.is_written || same(now, held.source)) << "an input has changed";
  }
  return work_.check().fault;
}

std::string Trial::result() const {
  return result_of(work_);
}

bool test_each_operation(const char* suite, void (*body)(const cases::Description&)) {
  struct OfOperation : testing::Test {
    explicit OfOperation(std::function<void()> its_work) : work(std::move(its_work)) {}
    void TestBody() override { work(); }

    std::function<void()> work;
  };
  for (const cases::Description& operation : cases::all_descriptions()) {
    testing::RegisterTest(suite, operation.name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [body, &operation]() -> testing::Test* {
                            return new OfOperation([body, &operation] { body(operation); });
                          });
  }
  return true;
}

}  // namespace clpix::test

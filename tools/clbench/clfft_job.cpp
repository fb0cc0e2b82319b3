// A baseline: the three transforms that a match by clFFT needs, with no product and no scoring.
#include "clbench/jobs.hpp"

#ifdef CLBENCH_WITH_CLFFT
#include <clFFT.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "clbench/pictures.hpp"

namespace clpix::bench {
namespace {

void check_clfft(clfftStatus status) {
  if (status != CLFFT_SUCCESS) throw Skipped{"clFFT failed with status " + std::to_string(status)};
}

void set_up_clfft() {
  clfftSetupData setup{};
  check_clfft(clfftInitSetupData(&setup));
  check_clfft(clfftSetup(&setup));
  // clFFT complains if it is never torn down, but that destroys the library's plans too.
  [[maybe_unused]] static const int once = std::atexit([] { clfftTeardown(); });
}

/// The next length that has only the factors which clFFT is good at.
int fast_length(int length) {
  for (length += length % 2;; length += 2) {
    int rest = length;
    for (const int factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return length;
  }
}

class Plan {
 public:
  Plan(const Queue& queue, Size size, clfftDirection direction) : direction_(direction) {
    const std::array lengths{static_cast<std::size_t>(size.width),
                             static_cast<std::size_t>(size.height)};
    std::array<std::size_t, 2> in{1, lengths[0]};
    std::array<std::size_t, 2> out{1, lengths[0] / 2 + 1};
    std::array layouts{CLFFT_REAL, CLFFT_HERMITIAN_INTERLEAVED};
    if (direction == CLFFT_BACKWARD) {
      std::swap(in, out);
      std::swap(layouts[0], layouts[1]);
    }
    clfftPlanHandle plan = 0;
    check_clfft(clfftCreateDefaultPlan(&plan, queue.runtime().context(), CLFFT_2D, lengths.data()));
    plan_.reset(new clfftPlanHandle{plan}, [](clfftPlanHandle* handle) {
      clfftDestroyPlan(handle);
      delete handle;
    });
    check_clfft(clfftSetLayout(plan, layouts[0], layouts[1]));
    check_clfft(clfftSetResultLocation(plan, CLFFT_OUTOFPLACE));
    check_clfft(clfftSetPlanInStride(plan, CLFFT_2D, in.data()));
    check_clfft(clfftSetPlanOutStride(plan, CLFFT_2D, out.data()));
    check_clfft(clfftSetPlanDistance(plan, in[1] * lengths[1], out[1] * lengths[1]));
    cl_command_queue raw = queue.get();
    check_clfft(clfftBakePlan(plan, 1, &raw, nullptr, nullptr));
  }

  void run(const Queue& queue, cl_mem in, cl_mem out) const {
    cl_command_queue raw = queue.get();
    check_clfft(clfftEnqueueTransform(*plan_, direction_, 1, &raw, 0, nullptr, nullptr, &in, &out,
                                      nullptr));
  }

 private:
  clfftDirection direction_;
  std::shared_ptr<clfftPlanHandle> plan_;
};

}  // namespace

Job clfft_job(Fixture& fixture) {
  set_up_clfft();
  const Size size{fast_length(fixture.job().size.width), fast_length(fixture.job().size.height)};
  const Pixels pixels = noise_picture(size, Format::gray32f);
  const ImageView image = fixture.device_copy(pixels);
  const ImageView spectrum =
      fixture.device_copy(Pixels{{size.width + 2, size.height}, Format::gray32f});
  const Operand back = fixture.output(size, Format::gray32f);
  const Plan forward{fixture.queue(), size, CLFFT_FORWARD};
  const Plan inverse{fixture.queue(), size, CLFFT_BACKWARD};

  const auto run = [=](const Queue& queue, const WaitList&) {
    for (int i = 0; i < 2; ++i) forward.run(queue, image.buffer(), spectrum.buffer());
    inverse.run(queue, spectrum.buffer(), back.device.buffer());
    return Event{};
  };
  const auto check = [=, &fixture]() -> Verdict {
    for (const int y : {0, size.height / 3, size.height - 1}) {
      const Pixels row = fixture.read(back, {0, y, size.width, 1});
      const auto* got = reference::row<float>(row, 0);
      if (std::equal(got, got + size.width, reference::row<float>(pixels, y),
                     [](float a, float b) { return std::abs(a - b) < 1e-3; })) {
        continue;
      }
      return {"a transform and its inverse do not give the input back"};
    }
    return {};
  };
  return {run, check};
}

}  // namespace clpix::bench
#else
clpix::bench::Job clpix::bench::clfft_job(Fixture& /*fixture*/) {
  throw Skipped{"this build has no clFFT"};
}
#endif

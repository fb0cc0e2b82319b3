// A baseline: `lbp-small` in plain C++ loops on the host.
#include <algorithm>
#include <array>

#include "clbench/host_code.hpp"
#include "clbench/jobs.hpp"
#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"

namespace clpix::bench {

Job loop_lbp_job(Fixture& fixture) {
  constexpr int bins = 10;
  const ConstHostView picture = fixture.picture();
  if (picture.format() != Format::bgr8) throw Skipped{"this baseline takes only u8 pictures"};
  const Pixels gray{picture.size(), Format::gray8}, codes{picture.size(), Format::gray8};
  const auto counts = std::make_shared<std::vector<double>>();
  const auto run = [=](const Queue&, const WaitList&) {
    host_gray(picture, gray, 1);
    host_lbp(gray, codes, 1);
    std::array<int, 256> of_code{};
    for (int y = 0; y < codes.height(); ++y) {
      const auto* line = reference::row<std::uint8_t>(codes, y);
      std::for_each(line, line + codes.width(), [&](std::uint8_t code) { ++of_code[code]; });
    }
    counts->assign(bins, 0);
    for (std::size_t code = 0; code < of_code.size(); ++code)
      (*counts)[code * bins / of_code.size()] += of_code[code];
    return Event{};
  };
  const auto check = [=]() -> Verdict {
    const Pixels wanted = reference::lbp(reference::grayscale(picture), {});
    const bool is_right = *counts == reference::histogram(wanted, {}, {bins, {}, {1, 1}, false});
    return std::string(is_right ? "" : "the counts differ");
  };
  return {run, check};
}

}  // namespace clpix::bench

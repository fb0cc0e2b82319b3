#include "match/run/map_sinks.hpp"

#include "runtime/transfer.hpp"

namespace clpix::detail {

void DeviceMaps::aim(Step& step) {
  const auto map_of = [&](int number) {
    const Job& job = jobs_[step.batch.run.first + number];
    return maps_[job.index].region(step.windows_of({job.width, job.height}));
  };
  step.target.scores = map_of(0);
  for (int i = 0; i < step.batch.run.count && step.batch.run.count > 1; ++i)
    step.target.maps.push_back(map_of(i));
}

void HostMaps::take(const Step& step) {
  for (int i = 0; i < step.batch.run.count; ++i) {
    const Job& job = jobs_[step.batch.run.first + i];
    const Rect own = step.windows_of({job.width, job.height});
    if (own.width <= 0 || own.height <= 0) continue;
    const Rect scores{0, i * step.windows.height, own.width, own.height};
    download_on(chain_, step.target.scores.region(scores), maps_[job.index].region(own));
  }
}

}  // namespace clpix::detail

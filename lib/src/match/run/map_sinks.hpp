// The sinks that fill a map for each template.
#pragma once

#include "match/run/pipeline.hpp"

namespace clpix::detail {

/// `maps` are in the caller's order, and `jobs` in the engines'.
class DeviceMaps : public Sink {
 public:
  DeviceMaps(const std::vector<Job>& jobs, const std::vector<ImageView>& maps)
      : jobs_(jobs), maps_(maps) {}
  void aim(Step& step) override;

 private:
  const std::vector<Job>& jobs_;
  const std::vector<ImageView>& maps_;
};

class HostMaps : public Sink {
 public:
  HostMaps(Chain& chain, const std::vector<Job>& jobs, const std::vector<HostView>& maps)
      : chain_(chain), jobs_(jobs), maps_(maps) {}
  void take(const Step& step) override;

 private:
  Chain& chain_;
  const std::vector<Job>& jobs_;
  const std::vector<HostView>& maps_;
};

}  // namespace clpix::detail

// Takes the place of clfft_engine.cpp in a build without clFFT.
#include "match/plan/planner.hpp"

namespace clpix::detail {

void plan_clfft(Planner&) {
  throw Error(ErrorKind::unsupported,
              "this clpix was built without clFFT (CLPIX_WITH_CLFFT); use the fft engine");
}

}  // namespace clpix::detail

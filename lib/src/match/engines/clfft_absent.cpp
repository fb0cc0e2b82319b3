// Takes the place of clfft_engine.cpp in a build without clFFT.
#include "match/plan/tender.hpp"

namespace clpix::detail {

void offer_clfft(Tender&) {
  throw Error(ErrorKind::unsupported,
              "this clpix was built without clFFT (CLPIX_WITH_CLFFT); use the fft engine");
}

}  // namespace clpix::detail

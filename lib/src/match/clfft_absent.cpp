// Takes the place of clfft_engine.cpp in a build without clFFT.
#include "match/engine.hpp"

namespace clpix::detail {

std::unique_ptr<Correlator> make_clfft_engine(Chain&, const Plan&, const TemplateSet&) {
  throw Error(ErrorKind::unsupported,
              "this clpix was built without clFFT (CLPIX_WITH_CLFFT); use the fft engine");
}

}  // namespace clpix::detail

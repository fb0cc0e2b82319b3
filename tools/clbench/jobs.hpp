// The baselines, whose work is not the library's. They count on clbench's queues being in order.
#pragma once

#include "clbench/fixture.hpp"

namespace clpix::bench {

Job copy_job(Fixture& fixture);
Job boost_add_job(Fixture& fixture);
Job boost_minmax_job(Fixture& fixture);
Job clfft_job(Fixture& fixture);
Job loop_lbp_job(Fixture& fixture);

}  // namespace clpix::bench

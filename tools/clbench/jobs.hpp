// The baselines, whose work is not the library's. They count on clbench's queues being in order.
#pragma once

#include "clbench/stage.hpp"

namespace clpix::bench {

Job copy_job(Stage& stage);
Job boost_add_job(Stage& stage);
Job boost_minmax_job(Stage& stage);
Job clfft_job(Stage& stage);
Job loop_lbp_job(Stage& stage);

}  // namespace clpix::bench

// Everything in the core library.
#pragma once

#include "clpix/add.hpp"
#include "clpix/device.hpp"
#include "clpix/grayscale.hpp"
#include "clpix/image.hpp"
#include "clpix/lbp.hpp"
#include "clpix/locate.hpp"
#include "clpix/match.hpp"
#include "clpix/minmax.hpp"
#include "clpix/register.hpp"
#include "clpix/runtime.hpp"
#include "clpix/shifts.hpp"
#include "clpix/trace.hpp"
#include "clpix/warp.hpp"

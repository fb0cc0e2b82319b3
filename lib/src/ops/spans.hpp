// The host's side of cl/common/span.cl: rows cut into spans, and the spans dealt out to work-items.
#pragma once

#include <initializer_list>

#include "runtime/chain.hpp"
#include "shared/spans.h"

namespace clpix::detail {

Grid grid_of(Spans spans);

/// `size` counts samples. `aligned_to` is the view whose addresses set where spans start, if any.
Spans cut_into_spans(const Chain& chain, Variant variant, Size size,
                     const ImageView& aligned_to = {});

/// One long row if none of the views has gaps, since the ends of rows are slow; else `size`.
Size joined_rows(Size size, std::initializer_list<ImageView> views);

}  // namespace clpix::detail

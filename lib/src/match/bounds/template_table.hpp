// A template's side of the bounds, made on the host: see cl/match/bounds.cl.
#pragma once

#include <array>
#include <vector>

#include "clpix/view.hpp"
#include "match/bounds/losses.hpp"

namespace clpix::detail {

/// The largest core that a template of this size can have, in patches. Empty if it has no bound.
Rect widest_core(const SampleEncoding& samples, Size size);

/// The finest level that differs from the one before it, for a core of this size. At least 1.
int finest_level(Size core);
/// The blocks of a level.
std::size_t block_count(int level, Size core);

struct TemplateTable {
  BoundJob job;  ///< With no core if the template has no bound.
  TemplateEnergies energies;
  /// What the kernel `template_totals` gives, for a template of integers that has a bound.
  std::array<cl_long, TOTALS> totals{};
};

/// Appends the rows of all levels to `rows`. The template and any mask are on the host.
TemplateTable make_table(const SampleEncoding& samples, const Job& job, const View& pattern,
                         std::vector<float>& rows);

}  // namespace clpix::detail

// A field of shifts as a table: CSV, or a NumPy array of records.
#pragma once

#include <array>
#include <vector>

#include "clpix/shifts.hpp"
#include "output.hpp"

namespace clpix::tools {

struct ShiftColumn {
  const char* name;
  float Shift::*value;
};
/// The numbers of a window. In a table, its status comes before the one at `status_column`.
constexpr std::size_t status_column = 7;
constexpr std::array<ShiftColumn, 12> shift_columns{{{"x", &Shift::x},
                                                     {"y", &Shift::y},
                                                     {"dx", &Shift::dx},
                                                     {"dy", &Shift::dy},
                                                     {"score", &Shift::score},
                                                     {"rival", &Shift::rival},
                                                     {"cover", &Shift::cover},
                                                     {"dudx", &Shift::dudx},
                                                     {"dudy", &Shift::dudy},
                                                     {"dvdx", &Shift::dvdx},
                                                     {"dvdy", &Shift::dvdy},
                                                     {"fit", &Shift::fit}}};

const char* name_of(ShiftStatus status);

class FieldWriter {
 public:
  /// Adds the field of one page.
  void write(Output& output, const std::vector<Shift>& field, Size grid, std::size_t page);

 private:
  std::string path_;  // Of the file that has been started.
  Size grid_;
};

}  // namespace clpix::tools

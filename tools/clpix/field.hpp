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
/// The numbers of a window. Its status follows them.
constexpr std::array<ShiftColumn, 7> shift_columns{{{"x", &Shift::x},
                                                    {"y", &Shift::y},
                                                    {"dx", &Shift::dx},
                                                    {"dy", &Shift::dy},
                                                    {"score", &Shift::score},
                                                    {"rival", &Shift::rival},
                                                    {"cover", &Shift::cover}}};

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

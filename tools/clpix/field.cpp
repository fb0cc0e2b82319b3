#include "field.hpp"

#include <cmath>
#include <filesystem>

#include "common/values.hpp"
#include "imageio/npy_header.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

constexpr std::size_t longest_status = 7;

/// Calls one of the two for each column of a table.
template <class Number, class Status>
void for_each_column(const Number& number, const Status& status) {
  for (std::size_t i = 0; i < shift_columns.size(); ++i) {
    if (i == status_column) status();
    number(shift_columns.at(i));
  }
}

std::string csv_header(bool is_stack) {
  std::string line = is_stack ? "page," : "";
  for_each_column([&](const ShiftColumn& column) { line.append(column.name).append(","); },
                  [&] { line += "status,"; });
  line.back() = '\n';
  return line;
}

std::string csv_line(const Shift& shift) {
  std::string line;
  for_each_column(
      [&](const ShiftColumn& column) {
        const float value = shift.*column.value;
        line.append(std::isnan(value) ? "nan" : number_text(value)).append(",");
      },
      [&] { line.append(name_of(shift.status)).append(","); });
  line.back() = '\n';
  return line;
}

std::string records_header(Size grid, std::optional<std::size_t> stack) {
  const std::string order = host_is_big_endian() ? ">" : "<";
  std::string type = "[";
  const auto add = [&](const char* name, const std::string& kind) {
    type += std::string(type.size() > 1 ? ", ('" : "('") + name + "', '" + order + kind + "')";
  };
  for_each_column([&](const ShiftColumn& column) { add(column.name, "f4"); },
                  [&] { add("status", "U" + std::to_string(longest_status)); });
  type += "]";
  std::vector<std::size_t> shape;
  if (stack) shape.push_back(*stack);
  for (const int side : {grid.height, grid.width}) shape.push_back(side);
  return npy_header(type, shape);
}

void write_record(OutputFile& file, const Shift& shift) {
  const std::string_view name = name_of(shift.status);
  std::array<char32_t, longest_status> status{};
  std::copy(name.begin(), name.end(), status.begin());
  for_each_column(
      [&](const ShiftColumn& column) { file.write(&(shift.*column.value), sizeof(float)); },
      [&] { file.write(status.data(), sizeof status); });
}

}  // namespace

const char* name_of(ShiftStatus status) {
  switch (status) {
    case ShiftStatus::ok: return "ok";
    case ShiftStatus::edge: return "edge";
    case ShiftStatus::flat: return "flat";
    case ShiftStatus::outlier: return "outlier";
    case ShiftStatus::filled: return "filled";
    default: return "invalid";
  }
}

void FieldWriter::write(Output& output, const std::vector<Shift>& field, Size grid,
                        std::size_t page) {
  OutputFile& file = output.table();
  const bool is_csv =
      plain_spelling(std::filesystem::u8path(file.path()).extension().u8string()) == ".csv";
  if (path_ != file.path()) {
    file.write(is_csv ? csv_header(output.stack().has_value())
                      : records_header(grid, output.stack()));
    path_ = file.path();
    grid_ = grid;
  }
  if (!is_csv && grid != grid_) file.fail("the pages of an array must have one size; use .csv");
  const std::string start = output.stack() ? std::to_string(page) + "," : "";
  for (const Shift& shift : field) {
    if (is_csv) {
      file.write(start + csv_line(shift));
    } else {
      write_record(file, shift);
    }
  }
}

}  // namespace clpix::tools

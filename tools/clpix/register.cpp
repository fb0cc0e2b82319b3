#include "clpix/register.hpp"

#include <cmath>
#include <filesystem>
#include <limits>
#include <memory>

#include "commands.hpp"
#include "field.hpp"
#include "masks.hpp"
#include "match_inputs.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

struct RegisterArguments {
  std::string first;
  std::string second;
  std::string mask;
  std::string table;
  std::string aligned;
  RegisterOptions options;
};

std::array<double, 2> parse_pair(const std::string& text) {
  const std::vector<double> numbers = parse_numbers(text);
  if (numbers.size() != 2) throw UsageError("'" + text + "' is not two numbers with a comma");
  return {numbers[0], numbers[1]};
}

/// Quoted, and kept from being read as a spreadsheet's formula.
std::string csv_text(const std::string& text) {
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"./" : "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string csv_line(const Picture& picture, const Registration& found) {
  std::string line = csv_text(picture.path) + "," + std::to_string(picture.page) + ",";
  for (const double value : {found.dx, found.dy, double{found.score}, double{found.cover}})
    line.append(std::isnan(value) ? "nan" : number_text(value)).append(",");
  return line.append(name_of(found.status)).append("\n");
}

/// A picture whose shift cannot be used stays where it is.
void write_aligned(Session& session, Output& output, Picture& picture, Size size,
                   const Registration& found) {
  const bool is_usable = found.status == ShiftStatus::ok;
  if (!is_usable) session.note("a picture whose status is not ok is written with no shift");
  const Matrix matrix = is_usable ? translation(found.dx, found.dy) : translation(0, 0);
  const auto moved = [&](const View& from, Element element, int channels) {
    Raster to(size, element, channels);
    warp(session.queue(), from, to.view(), matrix);
    return to;
  };
  if (picture.nodata) {
    // The pixels that the shift uncovers are nodata too.
    Raster valid = std::move(picture.valid);
    Raster ones(picture.size(), Format::gray8);
    std::fill_n(ones.data(), ones.byte_count(), 255);
    picture.valid = moved({ones.view(), valid.view()}, Element::u8, 1);
    picture.pixels() = moved({picture.view(), valid.view()}, result_element(picture.element()),
                             picture.channels());
    restore_nodata(picture);
  } else {
    picture.pixels() = moved(picture.view(), result_element(picture.element()), picture.channels());
  }
  output.write(picture, picture);
}

int run(const RegisterArguments& arguments, Session& session) {
  Batch batch(session, arguments.second);
  const Picture first = session.read(arguments.first, Role::second_input);
  const Raster mask = arguments.mask.empty()
                          ? Raster()
                          : mask_from(session, session.read(arguments.mask, Role::input_mask));
  const auto masked = [&](const Picture& picture) {
    if (!mask.empty() && mask.size() != picture.size()) {
      throw Error(ErrorKind::invalid_argument, "the mask is " + to_string(mask.size()) +
                                                   " but page " + std::to_string(picture.page) +
                                                   " of " + named(picture) + " is " +
                                                   to_string(picture.size()));
    }
    return both(copy_of(mask), picture.valid);
  };
  const Raster first_mask = masked(first);
  const View reference{first.view(), first_mask.view()};
  Output* aligned = arguments.aligned.empty() ? nullptr : &batch.output(arguments.aligned);
  // One table serves a whole folder, so it is no output of the batch.
  OutputNames names({});
  std::optional<Output> table;
  if (!arguments.table.empty()) {
    if (plain_spelling(std::filesystem::u8path(arguments.table).extension().u8string()) != ".csv")
      throw UsageError("--out must name a .csv file");
    OutputKind kind;
    kind.is_table = true;
    table.emplace(session, names, arguments.table, kind).begin(arguments.second, {});
    table->table().write("file,page,dx,dy,score,cover,status\n");
  }

  std::size_t rows = 0;
  FoundAhead<Registration> ahead;
  const Batch::Preview preview =
      ahead.preview([&](Picture& picture) { picture.valid = masked(picture); },
                    [&](const Film& film, const Picture&, const auto& take) {
                      register_each(session.queue(), reference, film, take, arguments.options);
                    });
  const auto operation = [&](Picture& picture) {
    if (aligned != nullptr)
      aligned->require(first.size(),
                       make_format(result_element(picture.element()), layout_of(picture.format())));
    const Registration found = ahead.of(picture, [&] {
      const Raster counted = masked(picture);
      session.step("registering");
      return register_pair(session.queue(), reference, {picture.view(), counted.view()},
                           arguments.options);
    });
    if (table) table->table().write(csv_line(picture, found));
    ++rows;
    if (aligned != nullptr) write_aligned(session, *aligned, picture, first.size(), found);
    Result result = register_result(found);
    if (table) result.text = nullptr;
    return result;
  };
  const auto commit_table = [&] {
    if (!table || rows == 0) return;
    table->close();
    table->commit();
  };
  int status = exit_success;
  try {
    status = batch.run(operation, preview);
  } catch (const std::exception&) {
    commit_table();  // It keeps the shifts of the pages before the one that failed.
    throw;
  }
  commit_table();
  return status;
}

}  // namespace

void define_register(CLI::App& tool) {
  const auto arguments = std::make_shared<RegisterArguments>();
  RegisterOptions& options = arguments->options;
  CLI::App& command = add_command(
      tool, "register", "Measure one shift between whole pictures, for stitching or drift",
      {"clpix register left.png right.png",
       "clpix register before.tif after.tif --search 32 --out drift.csv --aligned steady.tif"});
  add_value(command, "FIRST", "", into(arguments->first),
            "The reference; of a stack, its first page")
      ->required();
  add_value(command, "SECOND", "", into(arguments->second), "A picture, a stack or a folder")
      ->required();
  add_value(
      command, "--guess", "DX,DY",
      [&options](const std::string& text) {
        const auto [x, y] = parse_pair(text);
        options.guess = {x, y};
      },
      "The middle of --search (default: 0,0)");
  add_value(
      command, "--search", "N",
      [&options](const std::string& text) {
        options.search = static_cast<int>(parse_integer(text, 1, std::numeric_limits<int>::max()));
      },
      "The farthest from the guess, each way (default: any shift)");
  add_value(
      command, "--pass-band", "FINE,COARSE",
      [&options](const std::string& text) {
        const auto [fine, coarse] = parse_pair(text);
        options.band = {fine, coarse};
      },
      "Compare the blur by FINE less that by COARSE; 0 leaves one out (default: " +
          number_text(options.band.fine) + "," + number_text(options.band.coarse) + ")");
  add_value(command, "--mask", "FILE", into(arguments->mask),
            "Use only the pixels where this picture is not zero");
  add_value(command, "--out", "FILE.csv", into(arguments->table),
            "Write the shifts, instead of printing them");
  add_value(command, "--aligned", "OUT", into(arguments->aligned),
            "Write SECOND shifted onto FIRST");
  add_scratch_budget_option(command, options.scratch_budget);
  set_operation(
      command, [arguments](Session& session) { return run(*arguments, session); },
      /*takes_all_pages=*/true);
}

}  // namespace clpix::tools

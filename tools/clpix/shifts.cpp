#include "clpix/shifts.hpp"

#include <filesystem>
#include <limits>
#include <memory>

#include "channels.hpp"
#include "commands.hpp"
#include "drawing.hpp"
#include "field.hpp"
#include "folder.hpp"
#include "masks.hpp"
#include "match_inputs.hpp"
#include "results.hpp"

namespace clpix::tools {
namespace {

struct ShiftsArguments {
  std::string first;
  std::string second;
  std::string mask;
  std::string field;
  std::string drawing;
  bool whole_pixels = false;
  ShiftOptions options;
};

/// Usually one first picture is compared with many second ones, but it may be the other way round.
bool second_is_the_series(const ShiftsArguments& arguments, Session& session) {
  if (is_folder(arguments.first) || is_folder(arguments.second)) return !is_folder(arguments.first);
  if (!session.reading().pages) return false;
  std::error_code ignored;
  // A pipe can be opened only once.
  if (!std::filesystem::is_regular_file(std::filesystem::u8path(arguments.first), ignored))
    return true;
  return session.open(arguments.first, Role::input)->page_count() == 1;
}

void agree(Session& session, Picture& first, Picture& second) {
  fit_palette(session, first, second.element());
  fit_palette(session, second, first.element());
  require_same_depth(first, second);
  const int channels = std::min(first.data_channels(), second.data_channels());
  if (channels == 1 && first.data_channels() != second.data_channels()) {
    session.note("one of " + named(first) + " and " + named(second) +
                 " is gray, so they are compared in gray");
  }
  for (Picture* picture : {&first, &second}) {
    if (!picture->opacity.empty())
      session.note("the transparency of " + named(*picture) + " is ignored");
    reduce(session, *picture, channels);
  }
}

void draw_field(Session& session, Output& output, const Picture& first,
                const std::vector<Shift>& field, int step) {
  std::vector<Arrow> arrows;
  arrows.reserve(field.size());
  for (const Shift& shift : field) {
    // An outlier's arrow would be long and meaningless, and would hide the others.
    const bool is_outlier = shift.status == ShiftStatus::outlier;
    arrows.push_back({shift.x, shift.y,
                      is_outlier ? std::numeric_limits<float>::quiet_NaN() : shift.dx, shift.dy,
                      shift.status == ShiftStatus::ok, is_outlier});
  }
  Raster canvas = displayable(first, first.valid);
  const int magnification = draw_arrows(canvas, arrows, step);
  if (magnification > 1)
    session.note("the arrows are drawn " + std::to_string(magnification) + " times as long");
  output.write(canvas);
}

int run(const ShiftsArguments& arguments, Session& session) {
  ShiftOptions options = arguments.options;
  options.refine = !arguments.whole_pixels;
  const bool swapped = second_is_the_series(arguments, session);
  Batch batch(session, swapped ? arguments.second : arguments.first);
  Companion partner(session, batch, swapped ? arguments.first : arguments.second,
                    Role::second_input);
  Companion mask_file(session, batch, arguments.mask, Role::input_mask);
  Output* drawing = arguments.drawing.empty() ? nullptr : &batch.output(arguments.drawing);
  OutputKind kind;
  kind.is_table = true;
  Output* table = arguments.field.empty() ? nullptr : &batch.output(arguments.field, kind);
  FieldWriter field_writer;

  return batch.run([&](Picture& picture) {
    Picture other = copy_of(partner.beside(picture));
    Picture& first = swapped ? other : picture;
    Picture& second = swapped ? picture : other;
    const Raster mask =
        mask_file.is_given() ? mask_from(session, mask_file.beside(picture)) : Raster();
    const Raster own_mask = both(copy_of(mask), picture.valid);
    const Raster other_mask = both(copy_of(mask), other.valid);
    const Size grid = shift_grid(picture.size(), options);
    if (drawing != nullptr) drawing->require(picture.size(), Format::rgb8);
    if (table != nullptr) table->table();
    agree(session, first, second);

    session.step("measuring shifts");
    const View own{picture.view(), own_mask.view()};
    const View others{other.view(), other_mask.view()};
    std::vector<Shift> field =
        shifts(session.queue(), swapped ? others : own, swapped ? own : others, options);
    if (drawing != nullptr)
      draw_field(session, *drawing, first, field,
                 std::min(options.step, options.step_y.value_or(options.step)));
    for (Shift& shift : field) {
      shift.x += static_cast<float>(picture.corner.x);
      shift.y += static_cast<float>(picture.corner.y);
    }
    if (table != nullptr) field_writer.write(*table, field, grid, picture.page);
    Result result = shifts_result(std::move(field), grid);
    if (table != nullptr) result.text = nullptr;
    return result;
  });
}

}  // namespace

void define_shifts(CLI::App& tool) {
  const auto arguments = std::make_shared<ShiftsArguments>();
  CLI::App& command =
      add_command(tool, "shifts", "Measure how far each window of one picture has moved in another",
                  {"clpix shifts before.png after.png --window 16 --search 4 --draw arrows.png",
                   "clpix shifts before.tif after.tif --window 16 --search 8 --out field.csv"});
  add_value(command, "FIRST", "", into(arguments->first),
            "The picture that the windows are cut from")
      ->required();
  add_value(command, "SECOND", "", into(arguments->second),
            "Where they are sought; it may be a folder")
      ->required();
  ShiftOptions& options = arguments->options;
  const auto sides = [&](const char* name, int& across, std::optional<int>& down,
                         const std::string& help) {
    const auto parse = [&across, &down](const std::string& text) {
      const std::size_t comma = text.find(',');
      const auto side = [](const std::string& part) {
        return static_cast<int>(parse_integer(part, 1, std::numeric_limits<int>::max()));
      };
      across = side(text.substr(0, comma));
      down = comma == std::string::npos ? across : side(text.substr(comma + 1));
    };
    add_value(command, name, "N|X,Y", parse, help + " (default: " + std::to_string(across) + ")");
  };
  sides("--window", options.window, options.window_y, "The side of a window");
  sides("--search", options.search, options.search_y, "How far its own search goes each way");
  sides("--step", options.step, options.step_y, "From one window to the next");
  const auto parse_shape = [&options](const std::string& text) {
    options.shape = parse_choice<WindowShape>(text, {{"translation", WindowShape::translation},
                                                     {"affine", WindowShape::affine},
                                                     {"quadratic", WindowShape::quadratic}});
  };
  add_value(command, "--shape", "NAME", parse_shape,
            "How a window may deform: translation, affine (the default) or quadratic");
  add_value(command, "--mask", "FILE", into(arguments->mask),
            "Use only the pixels where this picture is not zero");
  add_min_cover_option(command, arguments->options.min_cover);
  CLI::Option* whole_pixels =
      command.add_flag("--whole-pixels", arguments->whole_pixels,
                       "Give each window's own peak, neither refined nor checked");
  command.add_flag("--fill", options.fill, "Replace outliers from their neighbours")
      ->excludes(whole_pixels);
  add_value(command, "--out", "FIELD", into(arguments->field),
            "Write the field to .csv or .npy, instead of printing it");
  add_value(command, "--draw", "OUT", into(arguments->drawing),
            "Write the first picture with an arrow for each window");
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

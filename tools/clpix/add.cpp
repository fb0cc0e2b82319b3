#include "clpix/add.hpp"

#include <cstring>
#include <memory>

#include "batch.hpp"
#include "channels.hpp"
#include "commands.hpp"
#include "masks.hpp"

namespace clpix::tools {
namespace {

struct AddArguments {
  std::string input;
  std::string output;
  std::vector<double> scalar;
  std::string image;
};

Scalar scalar_for(const Picture& picture, const std::vector<double>& values) {
  if (values.size() == 1 && picture.has_alpha && picture.channels() == 4)
    return {values[0], values[0], values[0], 0};
  if (values.size() == 1) return values[0];
  if (values.size() == 3 && picture.channels() == 3) return {values[0], values[1], values[2]};
  if (values.size() == 3 && picture.channels() == 4 && picture.has_alpha)
    return {values[0], values[1], values[2], 0};
  if (values.size() == 4 && picture.channels() == 4)
    return {values[0], values[1], values[2], values[3]};
  throw UsageError(
      "--scalar has " + std::to_string(values.size()) + " values, but " + named(picture) + " has " +
      (picture.channels() == 1 ? "1 channel" : std::to_string(picture.channels()) + " channels") +
      "; give one value, or one for each channel" +
      (values.size() == 2 ? " (decimals take a point)" : ""));
}

Raster with_zero_alpha(const Raster& rgb) {
  Raster rgba(rgb.size(), rgb.element(), 4);
  std::memset(rgba.data(), 0, rgba.byte_count());
  for (std::size_t i = 0; i < rgb.pixel_count(); ++i) {
    std::memcpy(rgba.data() + i * rgba.pixel_bytes(), rgb.data() + i * rgb.pixel_bytes(),
                rgb.pixel_bytes());
  }
  return rgba;
}

/// If only one of two colour pictures has alpha, the sum has the first one's channels. Empty if the
/// second serves as it is.
Raster fitted_addend(Session& session, const Picture& first, const Picture& file) {
  if (first.format() == file.format()) return {};
  Picture second = copy_of(file);
  fit_palette(session, second, first.element());
  require_same_depth(first, second);
  if (first.channels() == 4 && first.has_alpha && second.channels() == 3)
    return with_zero_alpha(second);
  if (first.channels() == 3 && second.channels() == 4 && second.has_alpha) {
    if (!second.opacity.empty())
      session.note("the transparency of " + named(second) + " is ignored");
    second.keep_channels(3);
  }
  if (first.channels() == second.channels()) return std::move(second.pixels());
  throw Error(ErrorKind::invalid_argument,
              named(first) + " and " + named(second) + " have " + std::to_string(first.channels()) +
                  " and " + std::to_string(second.channels()) +
                  " channels; save them alike, or turn colour to gray with --gray or 'clpix gray'");
}

/// In place, but for wide types.
template <class Addend>
void add_to(Session& session, Picture& sum, const Addend& addend) {
  session.step("adding");
  Raster floats;
  if (is_wide(sum.element())) floats = Raster(sum.size(), Element::f32, sum.channels());
  add(session.queue(), sum.counted(), addend, floats.empty() ? sum.view() : floats.view());
  if (!floats.empty()) sum.pixels() = std::move(floats);
}

/// Where either is nodata, so is the sum.
void add_picture(Session& session, Picture& sum, const Picture& second) {
  const Raster fitted = fitted_addend(session, sum, second);
  add_to(session, sum, View{fitted.empty() ? second.view() : fitted.view(), second.valid.view()});
  if (second.valid.empty()) return;
  sum.valid = both(std::move(sum.valid), second.valid);
  if (!sum.nodata) sum.nodata = second.nodata;
}

int run(const AddArguments& arguments, Session& session) {
  if (arguments.scalar.empty() && arguments.image.empty())
    throw UsageError("say what to add: --scalar or --image");
  Batch batch(session, arguments.input);
  OutputKind kind;
  kind.is_positional = true;
  Output& output = batch.output(arguments.output, kind);
  Companion addend(session, batch, arguments.image, Role::second_input);
  return batch.run([&](Picture& sum) {
    const Picture* second = addend.is_given() ? &addend.beside(sum) : nullptr;
    if (second != nullptr) fit_palette(session, sum, second->element());
    output.require(sum.size(), make_format(result_element(sum.element()), layout_of(sum.format())));
    if (sum.has_alpha && sum.channels() == 1)
      session.note(named(sum) + " is gray with alpha, and the alpha is left out");
    if (second != nullptr) {
      add_picture(session, sum, *second);
    } else {
      add_to(session, sum, scalar_for(sum, arguments.scalar));
    }
    restore_nodata(sum);
    output.write(sum, sum);
    return Result{};
  });
}

}  // namespace

void define_add(CLI::App& tool) {
  const auto arguments = std::make_shared<AddArguments>();
  CLI::App& command = add_command(tool, "add", "Add a number or another picture; integers saturate",
                                  {"clpix add scan.tif darker.tif --scalar -100",
                                   "clpix add photo.png warmer.png --scalar 20,0,-20",
                                   "clpix add first.png sum.png --image second.png"});
  add_value(command, "IN", "", into(arguments->input), "The picture, or a folder of them")
      ->required();
  add_value(command, "OUT", "", into(arguments->output), "The sum; its extension names the format")
      ->required();
  CLI::Option* scalar =
      add_value(command, "--scalar", "V[,V...]", into(arguments->scalar, parse_numbers),
                "One value for all channels but alpha, or one each in RGB order");
  add_value(command, "--image", "FILE", into(arguments->image),
            "A picture of the same size and depth")
      ->excludes(scalar);
  set_operation(command, [arguments](Session& session) { return run(*arguments, session); });
}

}  // namespace clpix::tools

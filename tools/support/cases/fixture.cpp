#include "cases/fixture.hpp"

#include <algorithm>

#include "reference/noise.hpp"

namespace clpix::cases {

std::uint64_t bytes_of(const ViewShape& shape) {
  return std::uint64_t{shape.row_bytes()} * static_cast<std::uint64_t>(shape.height());
}

Pixels pinned_noise(Size size, Format format) {
  return reference::noise(size, format, 1);
}

Fixture::Fixture(const Queue& queue, Case job, MakePicture make_picture)
    : job_(std::move(job)),
      queue_(queue),
      whole_picture_(job_.picture.data() != nullptr ? job_.picture
                                                    : make_picture(job_.size, job_.format)),
      picture_(whole_picture_.region({0, 0, job_.size.width, job_.size.height})) {}

Operand Fixture::input(const ConstHostView& pixels) {
  return pixels.data() == nullptr ? Operand{} : inputs_.emplace_back(make_input(pixels, false));
}

Operand Fixture::in_place() {
  return outputs_.emplace_back(inputs_.emplace_back(make_input(picture_, true)));
}

Operand Fixture::output(Size size, Format format) {
  return outputs_.emplace_back(make_output(size, format));
}

std::string Fixture::result_of(const Job& work) const {
  std::string bytes;
  for (const Operand& output : outputs_) {
    const Pixels pixels = read_all(output);
    bytes.append(reference::row<char>(pixels, 0), bytes_of(pixels));
  }
  return work.value ? bytes + work.value() : bytes;
}

Pixels Fixture::read_all(const Operand& operand) const {
  return read(operand, {0, 0, operand.shape().width(), operand.shape().height()});
}

Verdict check_pixels(const Fixture& fixture, const Operand& output,
                     const std::function<Pixels(Rect)>& expected) {
  constexpr std::size_t small_area = 30'000;
  const Size size = output.shape().size();
  if (reference::area(size) <= small_area) {
    return reference::difference(fixture.read_all(output),
                                 expected({0, 0, size.width, size.height}));
  }
  const Size strip{std::min(size.width, 5), std::min(size.height, 5)};
  const Size corners{size.width - strip.width + 1, size.height - strip.height + 1};
  for (const Point at : {Point{0, 0}, Point{corners.width - 1, corners.height - 1},
                         reference::Random{1}.point_in(corners)}) {
    for (const Rect part :
         {Rect{0, at.y, size.width, strip.height}, Rect{at.x, 0, strip.width, size.height}}) {
      const std::string fault = reference::difference(fixture.read(output, part), expected(part));
      if (fault.empty()) continue;
      return "counting from " + reference::describe(Point{part.x, part.y}) + ", " + fault;
    }
  }
  return {};
}

}  // namespace clpix::cases

#include <algorithm>
#include <cmath>

#include "cases/description.hpp"
#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"

namespace clpix::cases {
namespace {

using Counts = std::vector<double>;

/// Counts are equal, and shares agree to float precision.
Verdict compare(const Counts& got, const Counts& wanted) {
  if (got.size() != wanted.size()) return {"the number of counts differs"};
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (std::abs(got[i] - wanted[i]) <= (wanted[i] < 1 ? 4e-7 * wanted[i] : 0)) continue;
    return "count " + std::to_string(i) + " is " + reference::describe(got[i]) + ", not " +
           reference::describe(wanted[i]);
  }
  return {};
}

Job returning(const std::function<Counts(const Queue&, const WaitList&)>& call,
              const std::function<Counts()>& expected) {
  const auto counts = std::make_shared<Counts>();
  const auto run = [=](const Queue& queue, const WaitList& wait) {
    *counts = call(queue, wait);
    return Event{};
  };
  const auto value = [=] {
    std::string text;
    for (const double count : *counts) text += reference::describe(count) + ' ';
    return text;
  };
  return {run, [=] { return compare(*counts, expected()); }, 0, value};
}

/// The case's picture holds the codes.
Prepare of_codes(const LbpPattern& pattern, const HistogramOptions& options) {
  return [=](Fixture& fixture) {
    const Operand codes = fixture.input();
    return returning(
        [=](const Queue& queue, const WaitList& wait) {
          return codes.on_device() ? histogram(queue, codes.device, pattern, options, wait)
                                   : histogram(queue, codes.host, pattern, options, wait);
        },
        [=, &fixture] { return reference::histogram(fixture.picture(), pattern, options); });
  };
}

Counts values_of(const ConstHostView& result) {
  Counts counts;
  for (int y = 0; y < result.height(); ++y) {
    for (int x = 0; x < result.width(); ++x) counts.push_back(reference::sample(result, {x, y}));
  }
  return counts;
}

Operand result_for(Fixture& fixture, const LbpPattern& pattern, const HistogramOptions& options) {
  const int bins = options.bins != 0 ? options.bins : static_cast<int>(pattern.code_count());
  return fixture.output({bins, options.grid.width * options.grid.height * options.pictures},
                        options.normalize ? Format::gray32f : Format::gray32u);
}

Prepare of_codes_to_device(const LbpPattern& pattern, const HistogramOptions& options) {
  return [=](Fixture& fixture) -> Job {
    const ImageView codes = fixture.input().device;
    const Operand out = result_for(fixture, pattern, options);
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return histogram_into(queue, codes, pattern, out.device, options, wait);
    };
    return {run, [=, &fixture] {
              return compare(values_of(fixture.read_all(out)),
                             reference::histogram(fixture.picture(), pattern, options));
            }};
  };
}

Counts reference_counts(const ConstHostView& picture, const LbpPattern& pattern,
                        const HistogramOptions& options) {
  const Pixels gray = channels_of(picture.format()) == 1 ? reference::copy_of(picture)
                                                         : reference::grayscale(picture);
  return reference::histogram(reference::lbp(gray, pattern), pattern, options);
}

/// Takes the case's picture as a stack of square ones. Of a large stack it checks some.
Prepare of_stack(const LbpPattern& pattern, const HistogramOptions& each, bool masked = false) {
  return [=](Fixture& fixture) -> Job {
    const Size size = fixture.job().size;
    const Size picture{size.width, std::min(size.width, size.height)};
    HistogramOptions options = each;
    options.grid = {std::min(each.grid.width, picture.width),
                    std::min(each.grid.height, picture.height)};
    options.pictures = size.height / picture.height;
    const Rect whole{0, 0, size.width, options.pictures * picture.height};
    const Pixels mask = masked ? reference::random_mask(picture, 4) : Pixels{};
    const Operand in = fixture.input(), selection = fixture.input(mask);
    const Operand out = result_for(fixture, pattern, options);
    options.mask = selection.device;
    if (!in.on_device()) options.mask = selection.host;

    const auto run = [=](const Queue& queue, const WaitList& wait) {
      if (in.on_device()) {
        return lbp_histogram_into(queue, in.device.region(whole), pattern, out.device, options,
                                  wait);
      }
      lbp_histogram_into(queue, in.host.region(whole), pattern, out.host, options, wait);
      return Event{};
    };
    const auto check = [=, &fixture] {
      HistogramOptions alone = options;
      alone.pictures = 1;
      alone.mask = mask;
      const int cells = options.grid.width * options.grid.height;
      Verdict verdict;
      for (const Point at : reference::sample_positions({1, options.pictures}, 20)) {
        const Rect rows{0, at.y * picture.height, picture.width, picture.height};
        verdict =
            compare(values_of(fixture.read(out, {0, at.y * cells, out.shape().width(), cells})),
                    reference_counts(fixture.picture().region(rows), pattern, alone));
        if (!verdict.fault.empty()) break;
      }
      return verdict;
    };
    return {run, check};
  };
}

Prepare of_picture(const LbpPattern& pattern, const HistogramOptions& options) {
  return [=](Fixture& fixture) {
    const Operand in = fixture.input();
    return returning(
        [=](const Queue& queue, const WaitList& wait) {
          return in.on_device() ? lbp_histogram(queue, in.device, pattern, options, wait)
                                : lbp_histogram(queue, in.host, pattern, options, wait);
        },
        [=, &fixture] { return reference_counts(fixture.picture(), pattern, options); });
  };
}

Pixels random_codes(Size size, const LbpPattern& pattern) {
  return reference::noise(size, pattern.code_format(), 9,
                          {0, static_cast<double>(pattern.code_count() - 1)});
}

}  // namespace

void describe_histogram(Description& histogram) {
  histogram.rank = 7;
  const HistogramOptions ten_bins{10, {}, {1, 1}, false};
  const HistogramOptions shares_in_cells{7, Range{3, 200}, {3, 2}, true};
  const LbpPattern uniform{8, 1, LbpMapping::uniform};
  for (const int points : {8, 14, 24}) {
    const LbpPattern pattern{points, 1};
    const Pixels codes = random_codes(tiny_size, pattern);
    for (const auto& options : {points == 24 ? ten_bins : HistogramOptions{}, shares_in_cells}) {
      const std::string name = std::to_string(options.bins) + " bins";
      histogram.tiny.emplace_back(name, of_codes(pattern, options), codes);
      histogram.tiny.emplace_back(name + " to the device", of_codes_to_device(pattern, options),
                                  codes);
    }
  }
  for (const Memory memory : {Memory::device, Memory::ordinary, Memory::pinned}) {
    histogram.tiny.emplace_back("a picture", of_picture({}, ten_bins), tiny_size, Format::bgr8,
                                memory);
  }
  const HistogramOptions four_cells{0, {}, {2, 2}, true};
  histogram.tiny.emplace_back("a masked stack", of_stack({12, 1}, shares_in_cells, true),
                              Size{9, 27}, Format::gray8);
  for (const Memory memory : {Memory::device, Memory::ordinary}) {
    const Case stack{
        "a masked stack", of_stack(uniform, four_cells, true), {19, 57}, Format::gray8, memory};
    histogram.tiny.push_back(stack);
    histogram.typical.push_back(stack);
  }

  histogram.typical.emplace_back("codes", of_codes({}, {}), typical_size, Format::gray8);
  histogram.typical.emplace_back("codes", of_codes({}, {}), typical_size, Format::gray8,
                                 Memory::ordinary);
  histogram.typical.emplace_back("a picture", of_picture(uniform, {}), typical_size, Format::bgr8,
                                 Memory::ordinary);
  histogram.pins.push_back(
      {0x3da9e347f5ddab22,
       in_formats({"shares", of_picture({8, 2}, shares_in_cells), pinned_size, {}},
                  {Format::bgr8, Format::gray16})});

  histogram
      .benchmark(
          "core",
          {"lbp-small", of_picture({}, ten_bins), {463, 288}, Format::bgr8, Memory::ordinary},
          "gray, LBP and a 10-bin histogram, host to host")
      .operation = "lbp";
  const Prepare faces = of_stack({8, 1, LbpMapping::nri_uniform}, {0, {}, {8, 8}, false});
  histogram
      .benchmark("textures", {"lbp-stack", faces, {128, 128'000}, Format::gray8, Memory::ordinary},
                 "square pictures to 8x8 nri_uniform histograms, host to host")
      .operation = "lbp";
}

}  // namespace clpix::cases

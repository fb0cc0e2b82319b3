#include "reference/lbp.hpp"

#include "cases/description.hpp"

namespace clpix::cases {
namespace {

/// Interpolated floats have no exact result, but a few of them meet no near tie.
constexpr std::size_t most_interpolated_floats = 1000;

Job to_codes(Fixture& fixture) {
  const Case& job = fixture.job();
  if (!job.lbp.is_square() && reference::is_float(job.format) &&
      reference::area(job.size) > most_interpolated_floats) {
    throw Skipped{"interpolated floats have no exact result to check against"};
  }
  const Operand in = fixture.input();
  const Operand out = fixture.output(job.size, job.lbp.code_format());
  const auto run = [=, &job](const Queue& queue, const WaitList& wait) {
    if (in.on_device()) return lbp(queue, in.device, out.device, job.lbp, wait);
    lbp(queue, in.host, out.host, job.lbp, wait);
    return Event{};
  };
  if (job.lbp.mapping() == LbpMapping::var) {
    return {run, [=, &fixture]() -> Verdict {
              return reference::check_variances(fixture.read_all(out), fixture.picture(),
                                                fixture.job().lbp);
            }};
  }
  const auto expected = [&fixture](Rect part) {
    return reference::lbp(fixture.picture(), fixture.job().lbp, part);
  };
  return {run, [=, &fixture] { return check_pixels(fixture, out, expected); },
          bytes_of(in.shape()) + bytes_of(out.shape())};
}

Prepare to_stack_of_codes(int pictures, const LbpPattern& pattern) {
  return [=](Fixture& fixture) -> Job {
    const ImageView in = fixture.input().device;
    const Operand out = fixture.output(in.size(), pattern.code_format());
    const auto run = [=](const Queue& queue, const WaitList& wait) {
      return lbp_stack(queue, in, out.device, pictures, pattern, wait);
    };
    return {run, [=, &fixture]() -> Verdict {
              return reference::difference(
                  fixture.read_all(out),
                  reference::lbp_stack(fixture.picture(), pictures, pattern));
            }};
  };
}

Case codes_of(const LbpPattern& pattern, Size size, Format format = Format::gray8) {
  Case job{"P=" + std::to_string(pattern.points()) + ", R=" + reference::describe(pattern.radius()),
           to_codes, size, format};
  job.lbp = pattern;
  return job;
}

}  // namespace

void describe_lbp(Description& lbp) {
  lbp.rank = 2;
  for (const Format format : {Format::gray8, Format::gray16s, Format::gray32f}) {
    for (const LbpPattern& pattern :
         {LbpPattern{}, LbpPattern{8, 1, LbpMapping::uniform}, LbpPattern{12, 2, LbpMapping::ror},
          LbpPattern{20, 1.5}, LbpPattern{4, 20, LbpMapping::nri_uniform},
          LbpPattern{5, 1.5, LbpMapping::var}}) {
      lbp.tiny.push_back(codes_of(pattern, tiny_size, format));
    }
  }
  for (const LbpPattern& pattern : {LbpPattern{}, LbpPattern{8, 1}, LbpPattern{5, 2}}) {
    lbp.tiny.emplace_back("a stack", to_stack_of_codes(3, pattern), Size{37, 9}, Format::gray8);
  }
  lbp.typical.push_back(codes_of({}, typical_size));
  lbp.typical.emplace_back(codes_of({16, 2}, typical_size)).memory = Memory::ordinary;
  lbp.typical.push_back(codes_of({8, 1, LbpMapping::var}, typical_size));
  lbp.pins.push_back(
      {0x1da509fb68142bdb, in_formats(codes_of({12, 1.5, LbpMapping::var}, pinned_size),
                                      {Format::gray8, Format::gray16, Format::gray16s})});
  lbp.pins.push_back(
      {0xa8ccf60fa2975dc5, in_formats(codes_of({}, pinned_size), formats_in({Layout::gray}))});
  lbp.pins.push_back(
      {0x98b6617de422b0dd, in_formats(codes_of({24, 3}, pinned_size),
                                      {Format::gray8, Format::gray16, Format::gray16s})});

  lbp.benchmark("core", {"lbp", to_codes, large_size, Format::gray8}, "square LBP");
  lbp.vary("lbp", "core", "lbp-circular", "P=8, R=1, uniform").lbp = {8, 1, LbpMapping::uniform};
  lbp.vary("lbp-circular", "textures", "lbp-8-1-u16", "P=8, R=1, uniform").format = Format::gray16;
  for (const auto& [points, radius] : {std::pair{8, 2}, {16, 2}, {24, 3}}) {
    const std::string p = std::to_string(points), r = std::to_string(radius);
    lbp.vary("lbp", "textures", std::string("lbp-").append(p).append("-").append(r),
             std::string("P=").append(p).append(", R=").append(r).append(", uniform"))
        .lbp = {points, 1.0 * radius, LbpMapping::uniform};
  }
}

}  // namespace clpix::cases

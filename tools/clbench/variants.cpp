// The part of the sweep that changes what users vary, and says how much more work each change is.
#include "clbench/studies.hpp"

namespace clpix::bench {
namespace {

struct Variant {
  std::string change;
  Case job;
  double work;
};

Variant in_format(Case job, Format format, double work) {
  job.format = format;
  return {to_string(format), job, work};
}

/// These move each byte once.
std::vector<Variant> by_bytes(const Case& job, const std::vector<Format>& formats) {
  std::vector<Variant> variants;
  for (const Format format : formats) {
    const double bytes = static_cast<double>(pixel_bytes(format));
    variants.push_back(
        in_format(job, format, bytes / static_cast<double>(pixel_bytes(job.format))));
  }
  return variants;
}

/// A match's work is counted in transforms, of which an 8-bit gray one takes 2. Each channel of the
/// image takes one for each prime, and each sum takes one back: 16 bits need two primes, and floats
/// three. A mask adds the values and the squares as sums.
std::vector<Variant> of_match(const Case& job) {
  Case masked = job;
  masked.is_masked = true;
  return {in_format(job, Format::gray16, 2),
          in_format(job, Format::gray32f, 3),
          in_format(job, Format::bgr8, 2),
          {"a mask", masked, 2.5}};
}

std::vector<Variant> of_circle(const Case& job) {
  std::vector<Variant> variants{in_format(job, Format::gray16, 2)};
  for (const auto& [points, radius] :
       {std::pair{4, 1}, {8, 3}, {12, 2}, {16, 2}, {24, 3}, {24, 8}}) {
    Case other = job;
    other.lbp = {points, 1.0 * radius, LbpMapping::uniform};
    variants.push_back({"P=" + std::to_string(points) + ", R=" + std::to_string(radius), other,
                        1.0 * points / job.lbp.points()});
  }
  return variants;
}

}  // namespace

std::vector<VariantTime> time_variants(const Session& session, Rig& rig, const Adapt& adapt) {
  std::vector<VariantTime> times;
  const auto time = [&](const char* name, const auto& variants_of) {
    Case job = case_named(name);
    // The user's picture has one format, so this runs on noise of its size.
    const Case adapted = adapt(job);
    job = resized(job, adapted.size);
    const CaseResult plain = measure_or_throw(session, rig, job);
    for (const Variant& variant : variants_of(job)) {
      const CaseResult result = measure_or_throw(session, rig, variant.job);
      times.push_back({name, variant.change, result.wall.estimate(),
                       result.ms_per_megapixel() / plain.ms_per_megapixel(), variant.work});
    }
  };
  time("gray", [](const Case& job) {
    return by_bytes(job, {Format::bgra8, Format::bgr16, Format::bgr32f});
  });
  for (const char* name : {"add", "minmax"}) {
    time(name, [](const Case& job) { return by_bytes(job, {Format::gray8, Format::gray32f}); });
  }
  time("lbp", [](const Case& job) { return by_bytes(job, {Format::gray16, Format::gray32f}); });
  time("lbp-8-2", of_circle);
  time("match-64-fft", of_match);
  return times;
}

}  // namespace clpix::bench

// The argument checks that the calls of matching share.
#pragma once

#include "match/peaks/refine.hpp"
#include "runtime/checks.hpp"

namespace clpix::detail {

void check_options(Method method, const MatchOptions& options);
void check_options(const FindOptions& options);
void check_template_size(Format format, Size size, const char* name);

/// Returns the views, which a map must not overlap.
std::vector<Checked> check_templates(const Queue& queue, const std::vector<Template>& templates);
std::vector<Checked> check_templates(const Queue& queue,
                                     const std::vector<MaskedHostImage>& templates);

/// Returns the image's view, and its mask's if there is one.
template <class View>
std::vector<Checked> check_masked(const Queue& queue, const Masked<View>& given, const char* name,
                                  const char* mask_name) {
  std::vector views{check_view(queue, given.image, name, Use::read)};
  if (!is_given(given.mask)) return views;
  views.push_back(check_view(queue, given.mask, mask_name, Use::read));
  expect_shape(views.back(), given.image.size(), Format::gray8);
  return views;
}

/// `owner` names what was prepared on `runtime`.
void expect_runtime(const Queue& queue, const Runtime& runtime, const char* owner);
void expect_format(const Checked& image, Format of_template);
/// Unless windows may overhang, the template must fit in the image.
void expect_fit(const Checked& image, Size pattern, bool overhangs);

/// `count` records of `bytes` each, which kernels write and read, and which overlap no input.
Records check_records(const Queue& queue, cl_mem buffer, std::size_t offset, std::size_t count,
                      std::size_t bytes, const std::vector<Checked>& inputs);

/// How the kernels read an image of this problem.
Scene scene_of(const Problem& problem, std::optional<double> nodata, const MaskedImage& image);
Scene scene_of(const Problem& problem, std::optional<double> nodata, const MaskedHostImage& image);

}  // namespace clpix::detail

#include "jobs.hpp"

#include "reference/lbp.hpp"
#include "reference/pointwise.hpp"
#include "support/matching.hpp"

namespace clpix::test {
namespace {

constexpr Size size{64, 40};  // As gray8, three bands of staging_options().
constexpr Rect part{31, 17, 9, 7};

struct Inputs {
  Pixels colour = noise(size, Format::bgr8, 1);
  Pixels gray = reference::grayscale(colour);
  Pixels floats = noise(size, Format::gray32f, 2);
  Pixels mask = reference::random_mask({part.width, part.height}, 3);
  Pixels doubled = reference::add(gray, gray);
  Pixels codes = reference::lbp(gray, {8, 1, LbpMapping::uniform});
};

/// These outlive a job that fails with an upload in flight.
const Inputs& inputs() {
  static const Inputs all;
  return all;
}

struct Uploaded : Image {
  Uploaded(const Queue& on, const Pixels& pixels)
      : Image(on.runtime(), pixels.size(), pixels.format()), ready(upload(on, pixels, *this)) {}

  Event ready;
};

Pixels fetched(const Queue& on, const ImageView& image, const Event& after) {
  Pixels pixels{image.size(), image.format()};
  download(on, image, pixels, {after}).wait();
  return pixels;
}

std::string fault_of(const testing::AssertionResult& result) {
  return result ? "" : result.message();
}

std::string fault_of(const MinMax& result) {
  const std::string text = reference::describe(result);
  return text == reference::describe(reference::minmax(inputs().gray)) ? "" : text;
}

std::string fault_of(const std::vector<Match>& hits) {
  return fault_of(same(hits, {{0, part.x, part.y, 1}}));
}

std::string turn_gray(const Queue& on) {
  const Uploaded colour{on, inputs().colour};
  const Image gray{on.runtime(), size, Format::gray8};
  const Event done = grayscale(on, colour, gray, {colour.ready});
  return reference::difference(fetched(on, gray, done), inputs().gray);
}

std::string add_regions(const Queue& on) {
  const Image wide{on.runtime(), {size.width + 3, size.height}, Format::gray8};
  const ImageView region = wide.region({3, 0, size.width, size.height});
  const Event done = add(on, region, region, region, {upload(on, inputs().gray, region)});
  return reference::difference(fetched(on, region, done), inputs().doubled);
}

std::string add_on_host(const Queue& on) {
  const HostImage sum{on.runtime(), size, Format::gray8};
  add(on, inputs().gray, inputs().gray, sum);
  return reference::difference(sum, inputs().doubled);
}

std::string find_extremes(const Queue& on) {
  const Uploaded gray{on, inputs().gray};
  return fault_of(minmax(on, gray, {}, {gray.ready})) + fault_of(minmax(on, inputs().gray));
}

std::string count_codes(const Queue& on) {
  const LbpPattern pattern{8, 1, LbpMapping::uniform};
  return fault_of(same(lbp_histogram(on, inputs().colour, pattern),
                       reference::histogram(inputs().codes, pattern)));
}

std::string map_by_fft(const Queue& on) {
  const Uploaded gray{on, inputs().gray};
  const Image map{on.runtime(), map_size(size, {part.width, part.height}), Format::gray32f};
  const Event done =
      match_template(on, gray, gray.region(part), map, Method::sqdiff, {Engine::fft}, {gray.ready});
  const Pixels pattern = crop(inputs().gray, {part.x, part.y}, {part.width, part.height});
  return reference::BruteForce{inputs().gray, pattern, Method::sqdiff}.check(
      fetched(on, map, done), reference::sample_positions(map.size(), 20));
}

std::string find_masked_floats(const Queue& on) {
  const Uploaded image{on, inputs().floats}, mask{on, inputs().mask};
  const Matcher matcher{on,
                        Template{image.region(part), mask},
                        Method::ccoeff_normed,
                        {Engine::direct},
                        {image.ready, mask.ready}};
  return fault_of(matcher.find(on, image));
}

std::string find_on_host(const Queue& on) {
  const Uploaded gray{on, inputs().gray};
  const Matcher matcher{on, gray.region(part), Method::ccoeff_normed, {}, {gray.ready}};
  return fault_of(matcher.find(on, inputs().gray, find_options(5, 0.25, 0.9F)));
}

std::string find_by_clfft(const Queue& on) {
  const Uploaded gray{on, inputs().gray};
  const Matcher matcher{on, gray.region(part), Method::sqdiff, {Engine::clfft}, {gray.ready}};
  const Match hit = matcher.find(on, gray).at(0);
  return hit.x == part.x && hit.y == part.y ? "" : "the best hit is not the crop";
}

}  // namespace

Job clfft_job() {
  return {"find by clFFT", find_by_clfft};
}

const std::vector<Job>& jobs() {
  static const std::vector<Job> all{{"gray", turn_gray},
                                    {"add", add_regions},
                                    {"add on the host", add_on_host},
                                    {"minmax", find_extremes},
                                    {"histogram", count_codes},
                                    {"match", map_by_fft},
                                    {"find", find_masked_floats},
                                    {"find on the host", find_on_host}};
  return all;
}

void expect_all_jobs_right(const Queue& on) {
  for (const Job& job : jobs()) EXPECT_EQ(job.run(on), "") << job.name;
}

RuntimeOptions staging_options() {
  RuntimeOptions options = runtime_options();
  options.tuning["zero_copy"] = 0;
  options.tuning["transfer_band_kib"] = 1;
  return options;
}

Queue unordered_queue(const Runtime& on) {
  cl_command_queue_properties offered = 0;
  check(clGetDeviceInfo(on.device().id, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered,
                        nullptr),
        "clGetDeviceInfo");
  return Queue{on, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
}

}  // namespace clpix::test

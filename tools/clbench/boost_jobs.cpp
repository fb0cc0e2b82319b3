// Baselines: add and minmax as one would write them with Boost.Compute.
#include "clbench/jobs.hpp"

#ifdef CLBENCH_WITH_BOOST
#include <boost/compute/algorithm/minmax_element.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/function.hpp>
#include <boost/compute/iterator/buffer_iterator.hpp>

#include "reference/pointwise.hpp"

namespace clpix::bench {
namespace {

namespace compute = boost::compute;

/// A gray16 image as a range. Its iterators are valid while it lives.
class Samples {
 public:
  explicit Samples(const ImageView& image)
      : buffer_(image.buffer()), count_(reference::area(image.size())) {
    if (image.format() != Format::gray16) throw Skipped{"this baseline takes only u16 pictures"};
  }

  auto begin() const { return compute::make_buffer_iterator<cl_ushort>(buffer_, 0); }
  auto end() const { return compute::make_buffer_iterator<cl_ushort>(buffer_, count_); }

 private:
  compute::buffer buffer_;
  std::size_t count_;
};

}  // namespace

Job boost_add_job(Fixture& fixture) {
  const Operand image = fixture.in_place();
  const auto brighten = compute::make_function_from_source<cl_ushort(cl_ushort)>(
      "brighten",
      "ushort brighten(ushort x) { return add_sat(x, (ushort)" + std::to_string(addend) + "); }");
  const auto run = [brighten, samples = Samples{image.device}](const Queue& on, const WaitList&) {
    compute::command_queue queue{on.get()};
    compute::transform(samples.begin(), samples.end(), samples.begin(), brighten, queue);
    return Event{};
  };
  const auto expected = [&fixture](Rect part) {
    return reference::add(fixture.picture().region(part), addend);
  };
  return {run, [=, &fixture] { return check_pixels(fixture, image, expected); },
          2 * bytes_of(image.device)};
}

Job boost_minmax_job(Fixture& fixture) {
  const ImageView image = fixture.input().device;
  const auto limits = std::make_shared<reference::Limits>();
  const auto run = [limits, samples = Samples{image}](const Queue& on, const WaitList&) {
    compute::command_queue queue{on.get()};
    const auto found = compute::minmax_element(samples.begin(), samples.end(), queue);
    *limits = {1.0 * found.first.read(queue), 1.0 * found.second.read(queue)};
    return Event{};
  };
  const auto check = [limits, &fixture]() -> Verdict {
    const MinMax wanted = reference::minmax(fixture.picture());
    return {limits->low == wanted.min && limits->high == wanted.max ? "" : "the values differ"};
  };
  return {run, check, bytes_of(image)};
}

}  // namespace clpix::bench
#else
namespace clpix::bench {

Job boost_add_job(Fixture& /*fixture*/) {
  throw Skipped{"this build has no Boost.Compute"};
}

Job boost_minmax_job(Fixture& fixture) {
  return boost_add_job(fixture);
}

}  // namespace clpix::bench
#endif

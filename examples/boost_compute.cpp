// A host that uses Boost.Compute: its algorithms and clpix work on the same vectors.
#include <clpix/boost_compute.hpp>

#include <boost/compute/algorithm/count.hpp>
#include <boost/compute/algorithm/fill.hpp>
#include <iostream>

namespace compute = boost::compute;
namespace adapter = clpix::boost_compute;

int main() try {
  const compute::device device{clpix::choose_device().id};
  const compute::context context{device};
  compute::command_queue commands{context, device};
  const clpix::Size size{64, 48};
  compute::vector<compute::uchar4_> colour(std::size_t{64} * 48, context);
  compute::vector<compute::uchar_> gray(colour.size(), context);
  const compute::uchar4_ red{255, 0, 0, 255};
  const auto filled = compute::fill_async(colour.begin(), colour.end(), red, commands);

  const clpix::Queue queue = adapter::make_queue(commands);
  const clpix::Event done =
      clpix::grayscale(queue, adapter::view(colour, size, clpix::Layout::rgba),
                       adapter::view(gray, size), {adapter::from_boost(filled.get_event())});

  commands.enqueue_barrier(adapter::to_boost(done));
  const std::size_t count = compute::count(gray.begin(), gray.end(), compute::uchar_{76}, commands);
  std::cout << count << " red pixels became gray 76\n";
  return count == gray.size() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// A Boost.Compute program that knows nothing of clpix. It prints the squares of 0 to 15.
#include <array>
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/iota.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <cstdio>

int main() try {
  namespace compute = boost::compute;
  compute::vector<int> numbers(16);
  compute::iota(numbers.begin(), numbers.end(), 0);
  compute::transform(numbers.begin(), numbers.end(), numbers.begin(), numbers.begin(),
                     compute::multiplies<int>());
  std::array<int, 16> squares{};
  compute::copy(numbers.begin(), numbers.end(), squares.begin());
  for (const int number : squares) std::printf("%d\n", number);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

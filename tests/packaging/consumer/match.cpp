// Finds a crop of a picture, and catches an error that the library throws.
#include <clpix/clpix.hpp>
#include <iostream>
#include <random>

int main() {
  const clpix::Size size{160, 120};
  std::vector<unsigned char> pixels(std::size_t{160} * 120);
  std::minstd_rand random;
  for (unsigned char& pixel : pixels) pixel = static_cast<unsigned char>(random() >> 8);

  const clpix::Runtime runtime;
  const clpix::Queue queue{runtime};
  const clpix::Image image{runtime, size, clpix::Format::gray8};
  clpix::upload(queue, {pixels.data(), size, image.format()}, image);
  const clpix::Matcher matcher{queue, image.region({71, 43, 24, 24}), clpix::Method::ccoeff_normed};
  for (const clpix::Match& hit : matcher.find(queue, image)) {
    std::cout << hit.x << ' ' << hit.y << ' ' << hit.score << '\n';
  }
  try {
    matcher.find(queue, image.region({0, 0, 8, 8}));
  } catch (const clpix::Error& error) {
    if (error.kind() == clpix::ErrorKind::invalid_argument) std::cout << "refused\n";
  }
}

#include "clbench/host_code.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <future>
#include <thread>
#include <vector>

#include "reference/pixels.hpp"

// The host gets its wide vectors too, where the compiler can choose them at run time.
// ThreadSanitizer crashes in the code that makes the choice.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && \
    !defined(__SANITIZE_THREAD__)
#define CLBENCH_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define CLBENCH_WIDE
#endif

namespace clpix::bench {
namespace {

using reference::row;
using std::uint16_t;
using std::uint8_t;

CLBENCH_WIDE void gray_row(const uint8_t* bgr, uint8_t* gray, int width) {
  for (int x = 0; x < width; ++x, bgr += 3) {
    gray[x] = static_cast<uint8_t>((3735 * bgr[0] + 19235 * bgr[1] + 9798 * bgr[2] + 16384) >> 15);
  }
}

CLBENCH_WIDE void add_row(uint16_t* pixels, uint16_t scalar, int width) {
  const auto highest = static_cast<uint16_t>(UINT16_MAX - scalar);
  for (int x = 0; x < width; ++x) pixels[x] = std::min(pixels[x], highest) + scalar;
}

CLBENCH_WIDE void limits_of_row(const uint16_t* pixels, int width, uint16_t& min, uint16_t& max) {
  uint16_t low = UINT16_MAX;
  uint16_t high = 0;
  for (int x = 0; x < width; ++x) {
    low = std::min(low, pixels[x]);
    high = std::max(high, pixels[x]);
  }
  min = low;
  max = high;
}

CLBENCH_WIDE void lbp_row(const uint8_t* above, const uint8_t* here, const uint8_t* below,
                          uint8_t* __restrict codes, int width) {
  for (int x = 1; x < width - 1; ++x) {
    const auto bit = [centre = here[x]](uint8_t neighbour, uint8_t weight) -> uint8_t {
      return centre >= neighbour ? weight : 0;
    };
    codes[x] = bit(above[x - 1], 1) | bit(above[x], 2) | bit(above[x + 1], 4) |
               bit(here[x - 1], 8) | bit(here[x + 1], 16) | bit(below[x - 1], 32) |
               bit(below[x], 64) | bit(below[x + 1], 128);
  }
}

struct Moments {
  double sum = 0;
  double squares = 0;
};

CLBENCH_WIDE void match_row(const ConstHostView& band, const ConstHostView& pattern, Moments of_t,
                            float* scores) {
  const int width = band.width();
  const int side = pattern.width();
  const int windows = width - side + 1;
  std::vector<std::int32_t> products(windows), sums(width), squares(width);
  for (int y = 0; y < pattern.height(); ++y) {
    const auto* pixels = row<uint8_t>(band, y);
    for (int x = 0; x < width; ++x) {
      sums[x] += pixels[x];
      squares[x] += pixels[x] * pixels[x];
    }
    for (int i = 0; i < side; ++i) {
      const uint8_t weight = row<uint8_t>(pattern, y)[i];
      for (int x = 0; x < windows; ++x) products[x] += weight * pixels[x + i];
    }
  }

  const double n = 1.0 * side * pattern.height();
  Moments of_i;
  for (int right = 0; right < width; ++right) {
    of_i = {of_i.sum + sums[right], of_i.squares + squares[right]};
    const int x = right - side + 1;
    if (x < 0) continue;
    const double spread =
        (n * of_i.squares - of_i.sum * of_i.sum) * (n * of_t.squares - of_t.sum * of_t.sum);
    const double covariance = n * products[x] - of_i.sum * of_t.sum;
    scores[x] = spread > 0 ? static_cast<float>(covariance / std::sqrt(spread)) : 0;
    of_i = {of_i.sum - sums[x], of_i.squares - squares[x]};
  }
}

}  // namespace

int host_cores() {
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void for_each_row(int rows, int threads, const std::function<void(int)>& work) {
  const auto band = [&](std::int64_t index) {
    for (auto y = rows * index / threads; y < rows * (index + 1) / threads; ++y) {
      work(static_cast<int>(y));
    }
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads; ++i) others.push_back(std::async(std::launch::async, band, i));
  band(0);
  for (std::future<void>& other : others) other.get();
}

void host_gray(const ConstHostView& source, const HostView& gray, int threads) {
  for_each_row(gray.height(), threads, [&](int y) {
    gray_row(row<uint8_t>(source, y), row<uint8_t>(gray, y), gray.width());
  });
}

void host_add(const HostView& image, int scalar, int threads) {
  for_each_row(image.height(), threads, [&](int y) {
    add_row(row<uint16_t>(image, y), static_cast<uint16_t>(scalar), image.width());
  });
}

MinMax host_minmax(const ConstHostView& image, int threads) {
  std::vector<uint16_t> lows(image.height()), highs(image.height());
  for_each_row(image.height(), threads, [&](int y) {
    limits_of_row(row<uint16_t>(image, y), image.width(), lows[y], highs[y]);
  });
  const auto locate = [&](std::ptrdiff_t y, uint16_t value) {
    const auto* pixels = row<uint16_t>(image, static_cast<int>(y));
    return Point{static_cast<int>(std::find(pixels, pixels + image.width(), value) - pixels),
                 static_cast<int>(y)};
  };
  const auto low = std::min_element(lows.begin(), lows.end());
  const auto high = std::max_element(highs.begin(), highs.end());
  return {true, 1.0 * *low, 1.0 * *high, locate(low - lows.begin(), *low),
          locate(high - highs.begin(), *high)};
}

void host_lbp(const ConstHostView& image, const HostView& codes, int threads) {
  for_each_row(image.height(), threads, [&](int y) {
    auto* out = row<uint8_t>(codes, y);
    if (y == 0 || y == image.height() - 1) {
      std::fill_n(out, image.width(), 0);
      return;
    }
    out[0] = out[image.width() - 1] = 0;
    lbp_row(row<uint8_t>(image, y - 1), row<uint8_t>(image, y), row<uint8_t>(image, y + 1), out,
            image.width());
  });
}

void host_match(const ConstHostView& image, const ConstHostView& pattern, const HostView& map,
                int threads) {
  Moments of_t;
  for (int y = 0; y < pattern.height(); ++y) {
    for (int x = 0; x < pattern.width(); ++x) {
      const double value = row<uint8_t>(pattern, y)[x];
      of_t = {of_t.sum + value, of_t.squares + value * value};
    }
  }
  for_each_row(map.height(), threads, [&](int y) {
    match_row(image.region({0, y, image.width(), pattern.height()}), pattern, of_t,
              row<float>(map, y));
  });
}

}  // namespace clpix::bench

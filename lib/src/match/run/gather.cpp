#include "match/run/gather.hpp"

#include <algorithm>
#include <array>

#include "match/programs.hpp"
#include "runtime/basics.hpp"
#include "runtime/checks.hpp"
#include "runtime/transfer.hpp"
#include "shared/gather.h"

namespace clpix::detail {
namespace {

/// Those of one table, which then fits any scratch budget.
constexpr std::ptrdiff_t most_views = 256;

/// Returns the row after the last view's.
int gather_from_row(Chain& chain, const std::vector<ImageView>& views, const ImageView& atlas,
                    int row) {
  struct Launch {
    std::array<cl_mem, GATHER_SOURCES> sources{};
    std::size_t first = 0, count = 0;
  };
  std::vector<Launch> launches(1);
  std::vector<Gathered> list;
  for (const ImageView& view : views) {
    const auto slot_for_view = [&] {
      const auto& sources = launches.back().sources;
      const auto takes = [&](cl_mem source) {
        return source == view.buffer() || source == nullptr;
      };
      return static_cast<int>(std::find_if(sources.begin(), sources.end(), takes) -
                              sources.begin());
    };
    if (slot_for_view() == GATHER_SOURCES) launches.push_back({{}, list.size(), 0});
    const int slot = slot_for_view();
    launches.back().sources.at(slot) = view.buffer();
    ++launches.back().count;
    const std::uint64_t offset = view.offset(), pitch = view.pitch();
    list.push_back({static_cast<uint>(offset), static_cast<uint>(offset >> 32),
                    static_cast<uint>(pitch), static_cast<uint>(pitch >> 32), slot,
                    static_cast<int>(view.row_bytes()), view.height(), row});
    row += view.height();
  }

  const std::size_t held = chain.scratch_count();
  cl_mem table = chain.send(std::move(list));
  Kernel& kernel = chain.kernel(gather_recipe, "gather");
  const std::size_t groups = divide_up<std::size_t>(views[0].height(), 16);
  for (const Launch& launch : launches) {
    chain.run(kernel, {groups * kernel.group_size, launch.count},
              std::apply([](auto... source) { return std::tuple(source...); }, launch.sources),
              table, static_cast<cl_int>(launch.first), atlas);
  }
  chain.return_scratch(held);
  return row;
}

}  // namespace

void gather(Chain& chain, const std::vector<Surface>& surfaces, const ImageView& atlas) {
  if (surfaces.size() == 1) {
    return is_on_host(surfaces[0]) ? upload_on(chain, surfaces[0], atlas)
                                   : chain.copy(surfaces[0], atlas);
  }
  int row = 0;
  for (auto first = surfaces.begin(); first != surfaces.end();) {
    if (is_on_host(*first)) {
      chain.write(*first, atlas.region({0, row, first->width(), first->height()}));
      row += first++->height();
      continue;
    }
    const auto last =
        std::find_if(first, first + std::min(most_views, surfaces.end() - first), is_on_host);
    row = gather_from_row(chain, {std::exchange(first, last), last}, atlas, row);
  }
}

}  // namespace clpix::detail

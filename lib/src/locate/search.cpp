#include "locate/search.hpp"

#include <utility>

#include "locate/scan.hpp"

namespace clpix::detail {
namespace {

/// The peaks that one transfer brings with their number.
constexpr std::size_t usual_peaks = 16383;
/// The room of a list that blocks share. If they have more peaks, each is searched again on its
/// own.
constexpr std::size_t most_shared_peaks = (1 << 20) - 1;

/// Peaks are handed over once there are this many, which bounds the host's memory.
constexpr std::ptrdiff_t enough_peaks = 1 << 18;

/// The entries of a list that has room for `most`, unless it overflowed. Blocks.
std::optional<std::vector<uint>> fetch_list(Chain& chain, cl_mem list, std::size_t most) {
  std::vector<uint> entries = chain.fetch<uint>(list, 1 + std::min(most, usual_peaks));
  const std::size_t length = entries[0];
  if (length > most) return {};
  if (length > usual_peaks) entries = chain.fetch<uint>(list, 1 + length);
  entries.erase(entries.begin());
  entries.resize(length);
  return entries;
}

/// Blocks that share a list of peaks, and so a wait. The device starts on each while the host
/// prepares the next.
class BlockSeries {
 public:
  BlockSeries(Chain& chain, const SearchContext& context)
      : chain_(chain),
        context_(context),
        held_(chain.scratch_count()),
        room_(std::min(context.budget / 32, most_shared_peaks)) {}

  const std::vector<ScanBlock>& blocks() const { return blocks_; }

  /// A series has the work of one full launch at most.
  bool can_take(const Searcher& searcher, const ScanBlock& block) const {
    return blocks_.empty() ||
           (products_ + block.scores() * searcher.work() <= most_scanned_products(chain_) &&
            scores_ + block.scores() <= UINT32_MAX && trials_ <= mib);
  }

  void add(const Searcher& searcher, ScanBlock block) {
    if (blocks_.empty()) list_ = empty_list(chain_, room_);
    block.first_score = scores_;
    searcher.enqueue(block, list_, room_);
    products_ += block.scores() * searcher.work();
    scores_ += block.scores();
    trials_ += block.trials.size();
    blocks_.push_back(std::move(block));
  }

  /// Their indices among the scores of all the blocks, block by block. Blocks.
  std::vector<uint> peaks() const {
    if (blocks_.empty()) return {};
    std::optional<std::vector<uint>> shared = fetch_list(chain_, list_, room_);
    chain_.return_scratch(held_);
    if (shared) return std::move(*shared);
    std::vector<uint> all;
    for (const ScanBlock& block : blocks_) {
      cl_mem list = empty_list(chain_, block.most_peaks());
      Searcher(chain_, context_, block.search).enqueue(block, list, block.most_peaks());
      const auto own = fetch_list(chain_, list, block.most_peaks());
      if (!own) throw Error(ErrorKind::opencl, "the device found more peaks than there can be");
      all.insert(all.end(), own->begin(), own->end());
      chain_.return_scratch(held_);
    }
    return all;
  }

 private:
  Chain& chain_;
  const SearchContext& context_;
  std::size_t held_, room_;
  cl_mem list_ = nullptr;
  std::vector<ScanBlock> blocks_;
  std::size_t scores_ = 0, products_ = 0, trials_ = 0;
};

/// The pose of a peak in one of the `blocks`. A faulty device may list any number.
PoseCandidate candidate_at(const SearchContext& context, const std::vector<ScanBlock>& blocks,
                           uint peak) {
  const auto starts_by_peak = [&](const ScanBlock& one) { return one.first_score <= peak; };
  const auto block = std::partition_point(blocks.begin(), blocks.end(), starts_by_peak) - 1;
  const SearchBlock& shape = block->shape;
  const OctaveSearch& search = context.searches[block->search];
  const int index = static_cast<int>(std::min(peak - block->first_score, block->scores() - 1));
  const int row = index / shape.pitch, trial = row / shape.height;
  const double unit = 1 << search.octave.search.image_level;
  return {(shape.x + index % shape.pitch) * unit, (shape.y + row % shape.height) * unit,
          search.trials.angles[block->range.first_angle + trial % shape.angles],
          search.trials.scales[block->range.first_scale + trial / shape.angles]};
}

}  // namespace

void search(Chain& chain, const SearchContext& context, Rect area,
            const std::function<void(std::vector<Candidates>, double)>& take) {
  std::optional<BlockSeries> series(std::in_place, chain, context);
  double reported = 0, done = 0;
  const auto finish_series = [&] {
    const std::vector<ScanBlock>& blocks = series->blocks();
    const std::vector<uint> peaks = series->peaks();
    std::vector<Candidates> found;
    auto next = peaks.cbegin(), taken = next;
    for (const ScanBlock& block : blocks) {
      if (next - taken >= enough_peaks) {
        const double share =
            static_cast<double>(next - peaks.cbegin()) / static_cast<double>(peaks.size() + 1);
        take(std::exchange(found, {}), reported + share * (done - reported));
        taken = next;
      }
      const auto end = std::partition_point(
          next, peaks.cend(), [&](uint peak) { return peak < block.first_score + block.scores(); });
      if (end == next) continue;
      const OctaveSearch& own = context.searches[block.search];
      if (found.empty() || found.back().search != &own) {
        found.push_back({&own, 0, [&context, &blocks, next](std::size_t i) {
                           return candidate_at(context, blocks, next[i]);
                         }});
      }
      found.back().peaks += end - next;
      next = end;
    }
    take(std::move(found), done);
    reported = done;
    series.emplace(chain, context);
  };
  const std::size_t count = context.searches.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Searcher searcher(chain, context, i);
    searcher.for_each_block(area, [&](ScanBlock block, double share) {
      if (!series->can_take(searcher, block)) finish_series();
      series->add(searcher, std::move(block));
      done = (static_cast<double>(i) + share) / static_cast<double>(count);
    });
  }
  done = 1;
  finish_series();
}

}  // namespace clpix::detail

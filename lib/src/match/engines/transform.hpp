// The three passes of the number-theoretic transform over a block of tiles, in either kernel shape.
#pragma once

#include "match/engines/sum_scorer.hpp"
#include "match/model/primes.hpp"

namespace clpix::detail {

/// Overlap-save tiles. A template too large for one is cut into pieces, whose sums add up.
struct Tiling {
  int log_width = 0;
  int log_height = 0;
  Size piece;
  Size step;  ///< The outputs of a tile.

  Size tile() const { return {1 << log_width, 1 << log_height}; }
};

/// A tile for each job of a batch.
struct Weights {
  cl_mem buffer = nullptr;
  int first = 0;
  std::size_t jobs = 1;
  /// Unless empty, they hold pieces of this size that have had only the first pass. The image
  /// must then be one tile, whose spectrum is ready.
  Size unfinished = {};
};

class Transform {
 public:
  /// Over the tiles that give `outputs`, modulo primes[prime].
  Transform(Chain& chain, const Tiling& tiling, Size outputs, int prime);
  /// Over a tile for each of `templates`. They use the inverse roots, which turns the convolution
  /// into a correlation.
  Transform(Chain& chain, const Tiling& tiling, std::size_t templates, int prime);

  /// The first pass. It also notes how much of the tiles is not zero, for middle().
  void load(const TermImage& image, int channel, Term term, cl_mem data);
  void load(const JobBatch& batch, Rect piece, int channel, Term term, cl_mem data);
  void middle(cl_mem from, cl_mem to, cl_int steps, const Weights& weights = {});
  /// The same passes where each job has a tile of its own on both sides. The templates of `regions`
  /// are the parts of the image.
  void load_each(const JobBatch& regions, Size size, int channel, Term term, cl_mem data);
  void middle_of_each(cl_mem from, cl_mem to, cl_int steps, cl_mem weights, std::size_t jobs);
  void store(cl_mem data, const SumTarget& to, const SumPlanes& digit, std::size_t jobs);

 private:
  Transform(Chain& chain, const Tiling& tiling, int prime, bool mirrored);
  template <class... Source>
  void load_from(const TermImage& image, Size extent, cl_mem data, const Source&... source);
  /// Of the lines of a tile, those that `extent` reaches.
  int live_lines(Size extent) const;
  Grid column_grid(int columns, int levels, std::size_t jobs = 1) const;
  int lower_levels() const { return lower_levels_for(tiles_.log_width, tiles_.log_height); }
  std::size_t count() const { return static_cast<std::size_t>(tiles_.count); }

  Chain& chain_;
  bool gpu_;
  Field field_;
  cl_mem roots_;
  cl_mem inverse_roots_;
  Tiles tiles_;
};

}  // namespace clpix::detail

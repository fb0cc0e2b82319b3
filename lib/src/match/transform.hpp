// The three passes of the number-theoretic transform over a block of tiles, in either kernel shape.
#pragma once

#include "match/engine.hpp"
#include "match/primes.hpp"

namespace clpix::detail {

/// As in cl/modular.cl.
enum Steps : cl_int { forward = 1, multiply = 2, accumulate = 4, inverse = 8 };

class Transform {
 public:
  /// Over the tiles that give `outputs`, modulo primes[prime]. Templates are `mirrored`: they use
  /// the inverse roots, which turns the convolution into a correlation.
  Transform(Chain& chain, const Plan& plan, Size outputs, int prime, bool mirrored = false);

  /// The first pass. It also notes how much of the tiles is not zero, for middle().
  void load(const Source& source, int channel, Term term, cl_mem data);
  void middle(cl_mem from, cl_mem to, cl_mem weights, cl_int steps);
  void store(cl_mem data, const Block& block, int plane);

 private:
  /// As `Tiles` in cl/modular.cl.
  struct Tiles {
    cl_int log_width, log_height, across, step_x, step_y, live_in, live_out;
  };

  /// Of the lines of a tile, those that `extent` reaches.
  int live_lines(Size extent) const;
  Grid column_grid(int columns, int levels) const;
  /// A GPU takes at most eight levels of the columns in one pass. These are left for a second.
  int lower_levels() const { return tiles_.log_height > 8 ? tiles_.log_height / 2 : 0; }

  Chain& chain_;
  bool gpu_;
  Field field_;
  cl_mem roots_;
  cl_mem inverse_roots_;
  Tiles tiles_;
  std::size_t count_;
};

}  // namespace clpix::detail

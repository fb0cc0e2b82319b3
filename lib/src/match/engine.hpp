// What the engines have in common: each correlates a block of the image with a template.
#pragma once

#include <memory>

#include "match/templates.hpp"

namespace clpix::detail {

struct Block {
  Source image;  ///< From the block's corner, and as far as its windows reach.
  Planes planes;
  cl_mem sums;
};

class Correlator {
 public:
  virtual ~Correlator() = default;
  /// Forgets what it kept of the block before.
  virtual void start_block() {}
  /// Writes the sum, whose weight is the template's pixels or its mask, to its planes.
  virtual void correlate(const Block& block, const Pattern& pattern, const Sum& sum) = 0;
};

/// They take their memory from the chain, and hold on to all their arguments.
std::unique_ptr<Correlator> make_fft_engine(Chain& chain, const Plan& plan, const TemplateSet& set);
std::unique_ptr<Correlator> make_direct_engine(Chain& chain, const Plan& plan);
std::unique_ptr<Correlator> make_clfft_engine(Chain& chain, const Plan& plan,
                                              const TemplateSet& set);

/// One piece of one channel of a sum. Their correlations add up to it.
struct Part {
  Point at;  ///< In the template.
  int channel;
  bool first, last;
  Source image;  ///< Moved by `at`.
  Source weights;
  int weight_channel;
  Term weight_term;
};

/// `image` may be empty, where only the weights matter.
std::vector<Part> list_parts(const Source& image, const Pattern& pattern, const Sum& sum,
                             Size piece);

}  // namespace clpix::detail

// How the matching kernels read images as terms, and hand sums of terms to each other.
#pragma once

#include "shared/types.h"

SHARED_BEGIN

// The whole numbers, at most 2^30 in size, that matching adds up. All are 0 for a pixel that does
// not count. A weighted template's terms have flags, and may be up to twice that size.
typedef enum {
  TERM_VALUE,        // The sample less the bias; a float in fixed point.
  TERM_SQUARE,       // Its square, where that is small enough.
  TERM_SQUARE_LOW,   // Otherwise the square's bits below SPLIT,
  TERM_SQUARE_HIGH,  // and those from there up.
  TERM_PRESENT,      // 1.
  TERM_OVERSIZED,    // 1 for a float above the unit's ceiling.

  TERM_KIND = 7,            // The bits that hold one of the above.
  TERM_TIMES_WEIGHT = 8,    // The term is multiplied by the mask's byte,
  TERM_TIMES_SQUARED = 16,  // or by that byte's square.
  TERM_PRODUCT_LOW = 32,    // If the product is too large, the term is its bits below SPLIT,
  TERM_PRODUCT_HIGH = 64,   // or those from there up.
} Term;

enum {
  SPLIT = 30,
  INFINITY_BITS = 0x7f800000,
  NAN_BITS = 0x7fc00000,
  HOLE = -0x7fffffff,  // Among integers that `blank_holes` wrote: a pixel that does not count.
};

// Floats become whole numbers below 2^30. Both members are exponent fields.
typedef struct {
  int field;    // Of the largest float that the unit holds. 0: see the image's ImageStats.
  int ceiling;  // Unless 0, only windows and templates with no float above this are scored.
} FloatUnit;

SHARED_FUNCTION int field_of(uint magnitude_bits) {
  return magnitude_bits >> 23 > 1 ? (int)(magnitude_bits >> 23) : 1;
}

typedef struct {
  int width, height;
  int channels, channel;
  int bias;
  int blank;  // A sample whose value is 0, which is read beyond the image.
  Term term;
  FloatUnit unit;
  int screens;             // A pixel with a NaN or an infinity in any channel does not count,
  int has_nodata, nodata;  // nor one with this sample, or these bits, in every channel.
} TermParams;

// A sum over every window of a block is one to three planes of 32-bit digits. Rows are padded to 16
// digits and planes to 8 rows, so a whole vector can always be read or written.
typedef struct {
  int width, height;
  uint pitch, size;  // Of a row and of a plane, in digits.
} Planes;

// With GPU shapes, work-items take the columns of planes in row order. Wide rows start aligned, and
// narrow ones waste no work-items.
SHARED_FUNCTION uint items_across(int width, uint pitch) {
  return width < 128 ? width : pitch;
}

// Digits are the words of a signed binary number, lowest first, or its residues modulo the primes.
typedef enum { FORM_BINARY, FORM_RESIDUES, FORM_SIGNED_RESIDUES } DigitForm;

typedef struct {
  int first;   // Plane.
  int digits;  // 0: the sum is not needed, and reads as 0.
  DigitForm form;
  int per_job;  // The planes from one job's sum to the next's. 0: the batch shares it.
} SumPlanes;

// The sums over a template, each a long. Those of squares come in two parts.
enum { TOTAL_VALUES, TOTAL_SQUARES = 4, TOTAL_ROUNDING = 6, TOTALS = 8 };

// The sums of one image's terms over the pairs of pixels that count.
typedef struct {
  SumPlanes values;  // Of channel 0; the others follow.
  SumPlanes squares, high_squares;
} SideSums;

typedef struct {
  int method, channels;
  int counted_channels;  // That `present` covers.
  uint least_cover;      // Of a partial window, in units of 2^-32.
  int fits_doubles;      // The centred sums, and each step to them, are below 2^51.
  FloatUnit unit;
  SumPlanes products, present, oversized;
  SideSums of_image, of_template;
} Scoring;

// The sums over a weighted template, with w for a weight and T for a sample. Those that are marked
// as pairs are two longs: the bits below WEIGHTED_SPLIT, and the rest.
enum {
  WEIGHTED_SPLIT = 38,
  TOTAL_W = 0,
  TOTAL_WW = 1,
  TOTAL_WW_TT = 2,        // A pair.
  TOTAL_WW_ROUNDING = 4,  // A pair.
  TOTAL_W_T = 6,          // One for each channel.
  TOTAL_WW_T = 10,        // A pair for each channel.
  WEIGHTED_TOTALS = 18,
};

// A weighted sum may be too large for one correlation, and so comes in up to four parts, in
// consecutive planes. Each part is described by a byte, in fields of two bits.
enum { PART_DIGITS = 0, PART_FORM = 2, PART_SPLITS = 4 };  // A part counts 2^(SPLIT splits) times.
typedef struct {
  int first, planes;  // Of channel 0; any others follow.
  uint parts;         // 0: the sum is not needed, and reads as 0.
} PartedSum;

// The sums of w x, w^2 x and w^2 x^2, where x is a sample of the image or of the template.
typedef struct {
  PartedSum w_x, ww_x, ww_xx;
} WeightedSide;

typedef struct {
  int is_float, is_partial;
  int per_job;  // As in SumPlanes.
  PartedSum products, w, ww;
  WeightedSide of_image, of_template;
} WeightedSums;

enum {
  GPU_DIRECT_ROWS = 7,  // Of windows, for each work-item of the direct engine.
  CPU_DIRECT_ROWS = 4,
  UNPACKED_ROWS = 8,
  CPU_CLFFT_RUN = 4096,  // Elements for each work-item of the steps around clFFT.
};

// On a GPU, a group makes window sums this many across and down at a time.
enum { BOX_GROUP = 256, BOX_ROWS = 8 };

// How far left of its first window a group starts, so that its stores are aligned.
SHARED_FUNCTION int box_lead(int window_width) {
  return window_width > BOX_GROUP ? BOX_GROUP : (window_width + 30) / 32 * 32;
}

// The window sums of a template with no mask are described by a word each, in fields of four bits.
enum {
  BOX_DIGITS = 0,
  BOX_COLUMN_PLANE = 4,  // Where the sums down the columns lie.
  BOX_COLUMN_DIGITS = 8,
  BOX_CHANNEL = 12,
  BOX_CHANNELS = 16,
  BOX_PLANE = 20,
  // At the top it needs no mask, which Oclgrind would lose when clang makes a switch of 4 bits.
  BOX_TERM = 28,
};

SHARED_END

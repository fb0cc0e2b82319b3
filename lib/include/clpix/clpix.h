// clpix for C99, and for any language that can call C. Each call does what its namesake in
// <clpix/clpix.hpp> does; those headers and docs/api.md say what is computed.
//
// Status     Every call returns one, and clpix_error_message() names the cause of a failure.
// Queues     Work goes to the caller's queue, in order or not, on the runtime's context and device.
//            It starts after the events of the wait list. If `event` is not null, it receives an
//            event that ends all the work, and the caller releases that. A call that takes one does
//            not block if all its images are on the device, but for the few cases that "Order" in
//            docs/embedding.md lists. Other calls block.
// Ownership  A runtime holds a reference to its context, and a matcher or a locator to its runtime,
//            so they may be destroyed in any order, but before main() returns. Destroying a null
//            handle does nothing. No struct, string, queue or cl_mem of the caller's is needed once
//            a call has returned, but host pixels are in use until a transfer's event has ended.
// Threads    Any handle may be used from several threads at once, until it is destroyed.
// Options    Fill a struct with its _init() call, which takes its sizeof, and then change fields.
//            So a program keeps working when later versions add fields. Null gives the defaults.
// Arrays     Results go to the caller's array, and `count` receives their full number. If that
//            exceeds `capacity`, the array holds the first ones and the status is
//            CLPIX_SHORT_ARRAY. A null array with a capacity of 0 asks only for the number.
#pragma once

#include "clpix/cache.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- Images

/// The type of one sample. Devices work on the first four; the others may lie on the host.
enum {
  CLPIX_U8 = 1,
  CLPIX_U16 = 2,
  CLPIX_S16 = 3,
  CLPIX_F32 = 4,
  CLPIX_U32 = 5,
  CLPIX_S32 = 6,
  CLPIX_U64 = 7,
  CLPIX_S64 = 8,
  CLPIX_F64 = 9,
};

/// The channels of a pixel, in memory order. Only a template may be gray with alpha.
enum {
  CLPIX_GRAY = 0,
  CLPIX_RGB = 1,
  CLPIX_BGR = 2,
  CLPIX_RGBA = 3,
  CLPIX_BGRA = 4,
  CLPIX_GRAY_ALPHA = 5
};

typedef struct clpix_point {
  int x, y;
} clpix_point;
typedef struct clpix_size {
  int width, height;
} clpix_size;
typedef struct clpix_rect {
  int x, y, width, height;
} clpix_rect;

/// Borrowed pixels. Set the fields that apply, and leave the others 0:
///
///   clpix_image host = {.data = pixels, .width = 640, .height = 480, .element = CLPIX_U8};
///   clpix_image part = {.memory = image_object, .region = {200, 120, 32, 32}};
typedef struct clpix_image {
  /// Pixels on the host. They are written if the image is an output.
  const void* data;
  /// Or a buffer, or a 2-D image object. The latter knows its size and format, and needs no more.
  cl_mem memory;
  int width, height;
  int element, layout;
  size_t pitch;       ///< The bytes from one row to the next. 0: rows have no gaps.
  size_t offset;      ///< The bytes before the first pixel.
  clpix_rect region;  ///< The part to use. All 0: the whole.
  /// Of an input: a gray u8 image of the region's size, which is not 0 where pixels count. A
  /// template's may hold f32 weights. Grayscale, add and LBP write every pixel whatever it says.
  const struct clpix_image* mask;
  /// The bytes from one frame to the next. 0: the pitch times the height. In an image object,
  /// frames lie one below the other, and the region is the first.
  size_t frame_pitch;
  int frames;  ///< Of a film, or of an input to LBP or its histograms. 0: one.
} clpix_image;

// ---- Runtimes

/// The programs and the scratch memory for one device of one context. Keep it between calls.
typedef struct clpix_runtime clpix_runtime;

typedef struct clpix_runtime_options {
  size_t struct_size;
  const clpix_cache_options* cache;
} clpix_runtime_options;

CLPIX_API clpix_status clpix_runtime_options_init(clpix_runtime_options* options, size_t size);
/// On the caller's context.
CLPIX_API clpix_status clpix_runtime_create(cl_context context, cl_device_id device,
                                            const clpix_runtime_options* options,
                                            clpix_runtime** runtime);
/// For a program that has no OpenCL of its own: makes a context and an in-order queue, which both
/// belong to the runtime. `device` is an index or a part of a name. Null: CLPIX_DEVICE, else the
/// best device.
CLPIX_API clpix_status clpix_runtime_open(const char* device, const clpix_runtime_options* options,
                                          clpix_runtime** runtime, cl_command_queue* queue);
CLPIX_API clpix_status clpix_runtime_destroy(clpix_runtime* runtime);
/// Frees the scratch and staging memory. Later calls allocate it again.
CLPIX_API clpix_status clpix_runtime_release_scratch(clpix_runtime* runtime);
/// A new handle to the runtime's program cache, which the caller destroys.
CLPIX_API clpix_status clpix_runtime_get_cache(clpix_runtime* runtime, clpix_cache** cache);

/// Neither transfer blocks, unless it converts a wide type to f32. Large images go through pinned
/// memory, at the speed of the bus.
CLPIX_API clpix_status clpix_upload(clpix_runtime* runtime, cl_command_queue queue,
                                    const clpix_image* source, const clpix_image* destination,
                                    cl_uint wait_count, const cl_event* wait_list, cl_event* event);
CLPIX_API clpix_status clpix_download(clpix_runtime* runtime, cl_command_queue queue,
                                      const clpix_image* source, const clpix_image* destination,
                                      cl_uint wait_count, const cl_event* wait_list,
                                      cl_event* event);

// ---- Grayscale, add and minmax

CLPIX_API clpix_status clpix_grayscale(clpix_runtime* runtime, cl_command_queue queue,
                                       const clpix_image* source, const clpix_image* destination,
                                       cl_uint wait_count, const cl_event* wait_list,
                                       cl_event* event);

/// Integer sums saturate. `sum` may be the very same image as an input.
CLPIX_API clpix_status clpix_add(clpix_runtime* runtime, cl_command_queue queue,
                                 const clpix_image* a, const clpix_image* b, const clpix_image* sum,
                                 cl_uint wait_count, const cl_event* wait_list, cl_event* event);
/// `b` has one value for all channels, or one for each.
CLPIX_API clpix_status clpix_add_scalar(clpix_runtime* runtime, cl_command_queue queue,
                                        const clpix_image* a, const double* b, size_t b_count,
                                        const clpix_image* sum, cl_uint wait_count,
                                        const cl_event* wait_list, cl_event* event);

typedef struct clpix_extremes {
  double min, max;
  clpix_point min_at, max_at;
  int found;  ///< 0 if the mask and NaNs left no pixel. The rest is then 0.
} clpix_extremes;

typedef struct clpix_device_extremes {
  cl_int found;
  cl_float min, max;
  cl_int min_x, min_y, max_x, max_y;
  cl_int reserved;
} clpix_device_extremes;

CLPIX_API clpix_status clpix_minmax(clpix_runtime* runtime, cl_command_queue queue,
                                    const clpix_image* image, clpix_extremes* result,
                                    cl_uint wait_count, const cl_event* wait_list);
/// Writes a clpix_device_extremes into a buffer, at a multiple of 4 bytes.
CLPIX_API clpix_status clpix_minmax_into(clpix_runtime* runtime, cl_command_queue queue,
                                         const clpix_image* image, cl_mem result, size_t offset,
                                         cl_uint wait_count, const cl_event* wait_list,
                                         cl_event* event);

// ---- Local binary patterns

enum {
  CLPIX_LBP_PLAIN = 0,
  CLPIX_LBP_ROR = 1,
  CLPIX_LBP_UNIFORM = 2,
  CLPIX_LBP_NRI_UNIFORM = 3,
  CLPIX_LBP_VAR = 4
};

/// scikit-image's circle. A null pointer to one stands for the 3x3 square.
typedef struct clpix_lbp_pattern {
  double radius;
  int points;
  int mapping;
} clpix_lbp_pattern;

typedef struct clpix_histogram_options {
  size_t struct_size;
  /// If either is not 0, the bins spread over [low, high), and codes outside it are dropped.
  double low, high;
  const clpix_image* mask;  ///< Of the codes that count.
  clpix_size grid;          ///< Columns and rows of cells.
  int bins;                 ///< In each cell. 0: one for each code.
  int normalize;            ///< Not 0: divides each cell by its sum.
} clpix_histogram_options;

/// Codes lie in [0, count), and their image must have this element type.
CLPIX_API clpix_status clpix_lbp_codes(const clpix_lbp_pattern* pattern, uint64_t* count,
                                       int* element);
CLPIX_API clpix_status clpix_lbp(clpix_runtime* runtime, cl_command_queue queue,
                                 const clpix_image* source, const clpix_image* codes,
                                 const clpix_lbp_pattern* pattern, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event);

CLPIX_API clpix_status clpix_histogram_options_init(clpix_histogram_options* options, size_t size);
/// The histogram of codes, or of a picture's: cell after cell in row order.
CLPIX_API clpix_status clpix_histogram(clpix_runtime* runtime, cl_command_queue queue,
                                       const clpix_image* codes, const clpix_lbp_pattern* pattern,
                                       const clpix_histogram_options* options, double* values,
                                       size_t capacity, size_t* count, cl_uint wait_count,
                                       const cl_event* wait_list);
CLPIX_API clpix_status clpix_lbp_histogram(clpix_runtime* runtime, cl_command_queue queue,
                                           const clpix_image* picture,
                                           const clpix_lbp_pattern* pattern,
                                           const clpix_histogram_options* options, double* values,
                                           size_t capacity, size_t* count, cl_uint wait_count,
                                           const cl_event* wait_list);
/// The same into an image with a column for each bin and a row for each cell: u32 for counts, f32
/// if normalised.
CLPIX_API clpix_status clpix_histogram_into(clpix_runtime* runtime, cl_command_queue queue,
                                            const clpix_image* codes,
                                            const clpix_lbp_pattern* pattern,
                                            const clpix_histogram_options* options,
                                            const clpix_image* result, cl_uint wait_count,
                                            const cl_event* wait_list, cl_event* event);
CLPIX_API clpix_status clpix_lbp_histogram_into(clpix_runtime* runtime, cl_command_queue queue,
                                                const clpix_image* picture,
                                                const clpix_lbp_pattern* pattern,
                                                const clpix_histogram_options* options,
                                                const clpix_image* result, cl_uint wait_count,
                                                const cl_event* wait_list, cl_event* event);

// ---- Template matching

/// The methods, with OpenCV's numbers.
enum {
  CLPIX_SQDIFF = 0,
  CLPIX_SQDIFF_NORMED = 1,
  CLPIX_CCORR = 2,
  CLPIX_CCORR_NORMED = 3,
  CLPIX_CCOEFF = 4,
  CLPIX_CCOEFF_NORMED = 5
};
enum {
  CLPIX_ENGINE_AUTOMATIC = 0,
  CLPIX_ENGINE_FFT = 1,
  CLPIX_ENGINE_DIRECT = 2,
  CLPIX_ENGINE_CLFFT = 3,
  CLPIX_ENGINE_FUSED = 4
};
/// The windows of a map: those inside the image, one for each pixel, or all that touch the image.
enum { CLPIX_EXTENT_VALID = 0, CLPIX_EXTENT_SAME = 1, CLPIX_EXTENT_FULL = 2 };

typedef struct clpix_match_options {
  size_t struct_size;
  size_t scratch_budget;  ///< In bytes. 0: a quarter of the device's memory, and at most 2 GB.
  double min_cover;       ///< The share of a template's pixels that must meet pixels that count.
  double nodata;          ///< Pixels that have this value do not count. NaN: there is none.
  int engine;
  int extent;
  int alpha;  ///< 0: a fourth channel is data, and not the template's transparency.
} clpix_match_options;

typedef struct clpix_find_options {
  size_t struct_size;
  /// The most hits to return; 0 for no limit. Negative: 1, or no limit with a threshold.
  int64_t top;
  double overlap;    ///< A hit is dropped if it overlaps a better one by more than this.
  float threshold;   ///< Keeps scores at least this good. NaN: there is none.
  int subpixel;      ///< Not 0: fits a parabola to the scores around each hit.
  int refine;        ///< Not 0: iterates on the pixels instead, which is far more accurate.
  int per_template;  ///< Not 0: applies `top` and `overlap` to each template alone.
  /// The part of the image to search. Hits keep the whole image's coordinates. All 0: the whole.
  clpix_rect region;
  /// Drops a hit, before `top` applies, if its root-mean-square difference from the template is
  /// larger. NaN: there is no limit.
  double max_difference;
} clpix_find_options;

typedef struct clpix_match {
  size_t template_index;
  double subpixel_x, subpixel_y;
  int x, y;  ///< The window's top-left corner.
  float score, cover;
} clpix_match;

typedef struct clpix_device_match {
  cl_int template_index;  ///< -1, and the rest 0, where there is no further hit.
  cl_int x, y;
  cl_float score, subpixel_x, subpixel_y, cover;
  cl_int reserved;
} clpix_device_match;

CLPIX_API clpix_status clpix_match_options_init(clpix_match_options* options, size_t size);
CLPIX_API clpix_status clpix_find_options_init(clpix_find_options* options, size_t size);
/// A map is a gray f32 image of this size.
CLPIX_API clpix_status clpix_map_size(const clpix_size* image, const clpix_size* pattern,
                                      int extent, clpix_size* map);

/// One match, or one search, with nothing kept. Hits come best first.
CLPIX_API clpix_status clpix_match_template(clpix_runtime* runtime, cl_command_queue queue,
                                            const clpix_image* image, const clpix_image* pattern,
                                            const clpix_image* map, int method,
                                            const clpix_match_options* options, cl_uint wait_count,
                                            const cl_event* wait_list, cl_event* event);
CLPIX_API clpix_status clpix_find_template(clpix_runtime* runtime, cl_command_queue queue,
                                           const clpix_image* image, const clpix_image* pattern,
                                           int method, const clpix_find_options* search,
                                           const clpix_match_options* options, clpix_match* hits,
                                           size_t capacity, size_t* count, cl_uint wait_count,
                                           const cl_event* wait_list);

/// Templates prepared once for many images. It has copies of them.
typedef struct clpix_matcher clpix_matcher;

CLPIX_API clpix_status clpix_matcher_create(clpix_runtime* runtime, cl_command_queue queue,
                                            const clpix_image* patterns, size_t pattern_count,
                                            int method, const clpix_match_options* options,
                                            clpix_matcher** matcher, cl_uint wait_count,
                                            const cl_event* wait_list);
CLPIX_API clpix_status clpix_matcher_destroy(clpix_matcher* matcher);
/// The templates that the method scores 0 everywhere. A search refuses them.
CLPIX_API clpix_status clpix_matcher_flat_templates(clpix_matcher* matcher, size_t* indices,
                                                    size_t capacity, size_t* count);
/// Writes a map for each template.
CLPIX_API clpix_status clpix_matcher_match(clpix_matcher* matcher, cl_command_queue queue,
                                           const clpix_image* image, const clpix_image* maps,
                                           size_t map_count, cl_uint wait_count,
                                           const cl_event* wait_list, cl_event* event);
CLPIX_API clpix_status clpix_matcher_find(clpix_matcher* matcher, cl_command_queue queue,
                                          const clpix_image* image,
                                          const clpix_find_options* options, clpix_match* hits,
                                          size_t capacity, size_t* count, cl_uint wait_count,
                                          const cl_event* wait_list);
/// Writes `top` clpix_device_match records into a buffer, from a multiple of 4 bytes. With a
/// `max_difference` it blocks.
CLPIX_API clpix_status clpix_matcher_find_into(clpix_matcher* matcher, cl_command_queue queue,
                                               const clpix_image* image,
                                               const clpix_find_options* options, cl_mem hits,
                                               size_t offset, cl_uint wait_count,
                                               const cl_event* wait_list, cl_event* event);

// ---- Parts at any angle and scale

typedef struct clpix_interval {
  double low, high;
} clpix_interval;
typedef struct clpix_position {
  double x, y;
} clpix_position;

/// What is compared: brightness, or local structure, so that a part may be half hidden or glaring.
enum { CLPIX_LOCATE_GRAY = 0, CLPIX_LOCATE_SHAPE = 1 };
/// For CLPIX_LOCATE_SHAPE: nothing may be a negative, the whole part may be, or each edge.
enum { CLPIX_POLARITY_SAME = 0, CLPIX_POLARITY_EITHER = 1, CLPIX_POLARITY_ANY = 2 };

typedef struct clpix_locator_options {
  size_t struct_size;
  size_t scratch_budget;
  clpix_interval angles;  ///< In degrees.
  clpix_interval scales;
  double min_cover;   ///< 0: the part must be seen, but not the blank around it.
  double nodata;      ///< NaN: there is none.
  double angle_step;  ///< In degrees, at the coarsest level. 0: as the content allows.
  int levels;         ///< Of a template's pyramid, at most. 0: as the content allows.
  int alpha;
  int method;
  int polarity;
  int affine;                             ///< Not 0: the final fit may also squeeze and shear.
  int reserved;                           ///< Keeps the struct free of padding.
  const clpix_interval* template_angles;  ///< Instead of `angles`: a range for each template.
  size_t template_angle_count;
} clpix_locator_options;

typedef struct clpix_locate_options {
  size_t struct_size;
  size_t top;  ///< The most poses to return; 0 for no limit.
  double threshold;
  double overlap;
  clpix_rect region;      ///< As in clpix_find_options.
  double max_difference;  ///< As in clpix_find_options.
  clpix_interval angles;  ///< Narrows the locator's angles for this call. Both NaN: it does not.
  const clpix_interval* template_angles;  ///< Instead of `angles`: a range for each template.
  size_t template_angle_count;
  const double* template_thresholds;  ///< Instead of `threshold`: one for each template.
  size_t template_threshold_count;
} clpix_locate_options;

typedef struct clpix_pose {
  size_t template_index;
  double x, y;   ///< Where the template's centre lands.
  double angle;  ///< In degrees, counter-clockwise as seen.
  double scale;
  clpix_position corners[4];  ///< The template's top left, top right, bottom right and bottom left.
  double matrix[6];  ///< From the template's pixels to the image's, as clpix_warp() takes it.
  float score, cover;
} clpix_pose;

/// Templates prepared once for many images. It has copies of them.
typedef struct clpix_locator clpix_locator;

CLPIX_API clpix_status clpix_locator_options_init(clpix_locator_options* options, size_t size);
CLPIX_API clpix_status clpix_locate_options_init(clpix_locate_options* options, size_t size);
CLPIX_API clpix_status clpix_locator_create(clpix_runtime* runtime, cl_command_queue queue,
                                            const clpix_image* patterns, size_t pattern_count,
                                            const clpix_locator_options* options,
                                            clpix_locator** locator, cl_uint wait_count,
                                            const cl_event* wait_list);
CLPIX_API clpix_status clpix_locator_destroy(clpix_locator* locator);
/// Poses come best first.
CLPIX_API clpix_status clpix_locator_locate(clpix_locator* locator, cl_command_queue queue,
                                            const clpix_image* image,
                                            const clpix_locate_options* options, clpix_pose* poses,
                                            size_t capacity, size_t* count, cl_uint wait_count,
                                            const cl_event* wait_list);

// ---- Displacement fields

enum {
  CLPIX_SHIFT_OK = 0,
  CLPIX_SHIFT_EDGE = 1,
  CLPIX_SHIFT_FLAT = 2,
  CLPIX_SHIFT_INVALID = 3,
  CLPIX_SHIFT_OUTLIER = 4,
  CLPIX_SHIFT_FILLED = 5,
};

/// How a window may deform while it is refined.
enum { CLPIX_SHAPE_TRANSLATION = 0, CLPIX_SHAPE_AFFINE = 1, CLPIX_SHAPE_QUADRATIC = 2 };

/// On the host and on the device. What a window lacks is NaN.
typedef struct clpix_shift {
  cl_float x, y;    ///< The window's centre.
  cl_float dx, dy;  ///< From the first image to the second.
  cl_float score, rival;
  cl_int status;
  cl_float cover;
  cl_float dudx, dudy, dvdx, dvdy;  ///< The gradient of (dx, dy).
  cl_float fit;
} clpix_shift;

typedef struct clpix_shift_options {
  size_t struct_size;
  size_t scratch_budget;
  double min_cover;
  double nodata;              ///< NaN: there is none.
  const clpix_rect* windows;  ///< Instead of the grid.
  size_t window_count;
  const clpix_point* guesses;  ///< Where to search from: none, one for all, or one for each.
  size_t guess_count;
  const clpix_shift* earlier;  ///< Instead of guesses: a field on any grid.
  size_t earlier_count;
  int window, search, step;  ///< The grid's side, largest shift and spacing, in pixels.
  int method;
  int refine;  ///< 0: shifts are whole pixels.
  int engine;
  int shape;
  int fill;                        ///< Not 0: outliers get a shift from their neighbours.
  int window_y, search_y, step_y;  ///< Down the image. 0: as across it.
  int reserved;                    ///< Keeps the struct free of padding.
} clpix_shift_options;

CLPIX_API clpix_status clpix_shift_options_init(clpix_shift_options* options, size_t size);
/// The columns and rows of windows.
CLPIX_API clpix_status clpix_shift_grid(const clpix_size* image, const clpix_shift_options* options,
                                        clpix_size* grid);
/// A record for each window: those of the grid in row order.
CLPIX_API clpix_status clpix_shifts(clpix_runtime* runtime, cl_command_queue queue,
                                    const clpix_image* first, const clpix_image* second,
                                    const clpix_shift_options* options, clpix_shift* shifts,
                                    size_t capacity, size_t* count, cl_uint wait_count,
                                    const cl_event* wait_list);
/// Writes them into a buffer, from a multiple of 4 bytes.
CLPIX_API clpix_status clpix_shifts_into(clpix_runtime* runtime, cl_command_queue queue,
                                         const clpix_image* first, const clpix_image* second,
                                         const clpix_shift_options* options, cl_mem shifts,
                                         size_t offset, cl_uint wait_count,
                                         const cl_event* wait_list, cl_event* event);

// ---- Films, registration and warping
//
// A film is an array of images of one size, each with one frame or many. Each frame gets the result
// that it would get alone. A frame that is wrong is an error that gives its number, after the
// earlier frames' results.

/// These are called for each frame in turn, on the calling thread. The array lasts until they
/// return. Any value but 0 ends the call, with CLPIX_STOPPED.
typedef int (*clpix_take_hits)(void* user_data, size_t frame, const clpix_match* hits,
                               size_t count);
typedef int (*clpix_take_poses)(void* user_data, size_t frame, const clpix_pose* poses,
                                size_t count);

CLPIX_API clpix_status clpix_matcher_find_each(clpix_matcher* matcher, cl_command_queue queue,
                                               const clpix_image* film, size_t film_count,
                                               const clpix_find_options* options,
                                               clpix_take_hits take, void* user_data,
                                               cl_uint wait_count, const cl_event* wait_list);
CLPIX_API clpix_status clpix_locator_locate_each(clpix_locator* locator, cl_command_queue queue,
                                                 const clpix_image* film, size_t film_count,
                                                 const clpix_locate_options* options,
                                                 clpix_take_poses take, void* user_data,
                                                 cl_uint wait_count, const cl_event* wait_list);

typedef struct clpix_register_options {
  size_t struct_size;
  size_t scratch_budget;
  clpix_position guess;
  /// The pictures' blur by `fine`, less their blur by `coarse`, is compared. 0 leaves one out.
  double fine, coarse;
  double nodata;  ///< NaN: there is none.
  int search;     ///< The largest shift on each axis, from the guess. 0: any shift.
} clpix_register_options;

/// What lies at p in the first picture lies at p + (dx, dy) in the second.
typedef struct clpix_registration {
  double dx, dy;
  float score, cover;
  int status;  ///< CLPIX_SHIFT_OK if the shift can be used.
} clpix_registration;

CLPIX_API clpix_status clpix_register_options_init(clpix_register_options* options, size_t size);
CLPIX_API clpix_status clpix_register(clpix_runtime* runtime, cl_command_queue queue,
                                      const clpix_image* first, const clpix_image* second,
                                      const clpix_register_options* options,
                                      clpix_registration* result, cl_uint wait_count,
                                      const cl_event* wait_list);
/// If a frame is wrong, `count` says how many results came before it.
CLPIX_API clpix_status clpix_register_each(clpix_runtime* runtime, cl_command_queue queue,
                                           const clpix_image* reference, const clpix_image* film,
                                           size_t film_count, const clpix_register_options* options,
                                           clpix_registration* results, size_t capacity,
                                           size_t* count, cl_uint wait_count,
                                           const cl_event* wait_list);

typedef struct clpix_warp_options {
  size_t struct_size;
  double outside;  ///< The value where the source has no pixel that counts.
  double nodata;   ///< NaN: there is none.
} clpix_warp_options;

CLPIX_API clpix_status clpix_warp_options_init(clpix_warp_options* options, size_t size);
/// The pixel (x, y) gets the source's value at (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
CLPIX_API clpix_status clpix_warp(clpix_runtime* runtime, cl_command_queue queue,
                                  const clpix_image* source, const clpix_image* destination,
                                  const double* matrix, const clpix_warp_options* options,
                                  cl_uint wait_count, const cl_event* wait_list, cl_event* event);

#ifdef __cplusplus
}
#endif

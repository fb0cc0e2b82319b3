#include "c_client.hpp"

#include <cstring>
#include <tuple>

#include "cases/image_objects.hpp"
#include "support/checks.hpp"

namespace clpix::test {
namespace {

template <class T, class = void>
constexpr bool is_options = false;
template <class T>
constexpr bool is_options<const T*, std::void_t<decltype(T::struct_size)>> = true;

template <class T>
constexpr bool may_be_null =
    is_options<T> || std::is_same_v<T, const clpix_lbp_pattern*> || std::is_same_v<T, cl_event*> ||
    std::is_same_v<T, const char*> || std::is_same_v<T, void*>;

void expect_refusal(clpix_status status, const char* cause) {
  EXPECT_EQ(status, CLPIX_INVALID_ARGUMENT) << cause;
  EXPECT_NE(std::strstr(clpix_error_message(), cause), nullptr) << clpix_error_message();
}

/// Calls `function` with `argument`, which is one of `arguments`, spoilt.
template <class Function, class Tuple, class T>
void spoil(Probe probe, Function function, const Tuple& arguments, T& argument) {
  const T right = argument;
  if constexpr (is_options<T>) {
    if (probe != Probe::struct_sizes || right == nullptr) return;
    auto options = *right;
    argument = &options;
    for (const std::size_t size : {std::size_t{0}, sizeof options - 1, sizeof options + 8}) {
      options.struct_size = size;
      expect_refusal(std::apply(function, arguments), "_init()");
    }
  } else if constexpr (std::is_pointer_v<T> && !may_be_null<T>) {
    if (probe != Probe::null_pointers || right == nullptr) return;
    argument = nullptr;
    expect_refusal(std::apply(function, arguments), "null");
  }
  argument = right;
}

template <class... Parameters>
void call(Probe probe, clpix_status (*function)(Parameters...),
          typename std::common_type<Parameters>::type... given) {
  std::tuple<Parameters...> arguments{given...};
  std::apply([&](auto&... each) { (spoil(probe, function, arguments, each), ...); }, arguments);
  const clpix_status status = std::apply(function, arguments);
  if (status == CLPIX_SUCCESS) return;
  throw Error(status == CL_OUT_OF_HOST_MEMORY ? ErrorKind::out_of_memory : ErrorKind::opencl,
              clpix_error_message(), status);
}

template <class Options>
Options defaults(Probe probe, clpix_status (*initialise)(Options*, std::size_t)) {
  Options options;
  if (probe == Probe::struct_sizes)
    expect_refusal(initialise(&options, sizeof options - 1), "size");
  call(probe, initialise, &options, sizeof options);
  return options;
}

template <class... T>
std::string bytes(const T&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

template <class T, class Describe>
std::string bytes_of_each(const std::vector<T>& all, const Describe& describe) {
  EXPECT_FALSE(all.empty());
  std::string text;
  for (const T& one : all) text += describe(one);
  return text;
}

const auto plain_bytes = [](const auto& value) { return bytes(value); };
const auto hit_bytes = [](const auto& hit) {
  return bytes(hit.template_index, hit.x, hit.y, hit.score, hit.subpixel_x, hit.subpixel_y,
               hit.cover);
};
const auto pose_bytes = [](const auto& pose) {
  return bytes(pose.template_index, pose.x, pose.y, pose.angle, pose.scale, pose.score, pose.cover,
               pose.corners);
};
const auto extremes_bytes = [](const auto& all) {
  return bytes(all.min, all.max, all.min_at, all.max_at, static_cast<bool>(all.found));
};

std::string bytes_of(const Pixels& pixels) {
  return {static_cast<const char*>(pixels.data()), cases::bytes_of(pixels)};
}

clpix_image in_c(const Surface& surface) {
  clpix_image image{};
  image.data = surface.data();
  image.memory = surface.buffer();
  if (surface.storage() == Storage::image_object) return image;
  image.width = surface.width();
  image.height = surface.height();
  image.element = CLPIX_U8 + static_cast<int>(element_of(surface.format()));
  image.layout = static_cast<int>(layout_of(surface.format()));
  image.pitch = surface.pitch();
  image.offset = surface.offset();
  return image;
}

/// What all uses share.
struct Client {
  Client() {
    const RuntimeOptions shared = runtime_options();
    auto cache = defaults({}, clpix_cache_options_init);
    cache.directory = shared.cache.directory.c_str();
    auto options = defaults({}, clpix_runtime_options_init);
    options.cache = &cache;
    call({}, clpix_runtime_create, test::runtime().context(), test::runtime().device().id, &options,
         &runtime);
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() { clpix_runtime_destroy(runtime); }

  /// Calls an operation that takes the runtime, the queue, `arguments` and a wait list.
  template <class Function, class... Arguments>
  void blocking(Probe probe, Function function, Arguments... arguments) const {
    cl_event ready = started.get();
    call(probe, function, runtime, queue().get(), arguments..., 1, &ready);
  }
  /// The same for one that gives an event, on `handle`, and waits for that.
  template <class Function, class Handle, class... Arguments>
  void enqueue_on(Probe probe, Function function, Handle handle, Arguments... arguments) const {
    cl_event ready = started.get(), done = nullptr;
    call(probe, function, handle, queue().get(), arguments..., 1, &ready, &done);
    EXPECT_NE(done, nullptr);
    Event::adopt(done).wait();
  }
  template <class Function, class... Arguments>
  void enqueue(Probe probe, Function function, Arguments... arguments) const {
    enqueue_on(probe, function, runtime, arguments...);
  }

  /// The first `count` bytes of `records`.
  std::string read_records(std::size_t count) const {
    const Pixels pixels{records.size(), records.format()};
    download(queue(), records, pixels).wait();
    return bytes_of(pixels).substr(offset, count);
  }

  static constexpr std::size_t offset = 8;
  const Size size{64, 56};
  const Rect part{20, 12, 24, 24};
  const Pixels first = reference::smooth_scene(size, Format::gray8);
  const Pixels second = reference::smooth_scene(size, Format::gray8, 1.25, -2);
  const Pixels colour = noise(size, Format::bgr8, 1), mask = reference::random_mask(size, 2);
  const Guarded in_buffer{first};
  const cases::ImageObject object{test::runtime(), size, {CL_R, CL_UNORM_INT8}, second.data()};
  const Image records{test::runtime(), {512, 1}, Format::gray32u};
  const Event started = upload(queue(), first, in_buffer);
  const clpix_image c_first = in_c(first), c_buffer = in_c(in_buffer), c_object = in_c(object),
                    c_colour = in_c(colour), c_mask = in_c(mask);
  clpix_runtime* runtime = nullptr;
};

template <class Handle>
using Owner = std::unique_ptr<Handle, clpix_status (*)(Handle*)>;

std::string handles_in_c(const Client& client, Probe probe) {
  const auto options = defaults(probe, clpix_runtime_options_init);
  clpix_runtime* made = nullptr;
  cl_command_queue its_queue = nullptr;
  // Not among the faults: a device that fails to answer is passed over, with no status of its own.
  if (probe != Probe::nothing)
    call(probe, clpix_runtime_open, nullptr, &options, &made, &its_queue);
  Owner<clpix_runtime> owner{made, clpix_runtime_destroy};
  call(probe, clpix_runtime_create, runtime().context(), runtime().device().id, &options, &made);
  owner.reset(made);
  call(probe, clpix_runtime_release_scratch, client.runtime);
  clpix_cache* cache = nullptr;
  call(probe, clpix_runtime_get_cache, made, &cache);
  const Owner<clpix_cache> cache_owner{cache, clpix_cache_destroy};
  clpix_cache_statistics statistics;
  call(probe, clpix_cache_get_statistics, cache, &statistics);
  return bytes(statistics.compiled);
}

std::string cache_in_c(const Client& /*client*/, Probe probe) {
  auto options = defaults(probe, clpix_cache_options_init);
  const std::string folder = runtime_options().cache.directory;
  options.directory = folder.c_str();
  clpix_cache* cache = nullptr;
  call(probe, clpix_cache_create, &options, &cache);
  const Owner<clpix_cache> owner{cache, clpix_cache_destroy};
  const clpix_program_source source{"from-c", "kernel void set(global int* x) { *x = N; }", "-DN=1",
                                    nullptr};
  cl_device_id device = runtime().device().id;
  call(probe, clpix_cache_prime, cache, runtime().context(), &source, device);
  cl_program program = nullptr;
  call(probe, clpix_cache_build, cache, runtime().context(), &source, 1, &device, &program);
  const std::shared_ptr<_cl_program> built{program, clReleaseProgram};
  std::array<char, 16> names{};
  check(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, names.size(), names.data(), nullptr),
        "asking for kernels");
  return names.data();
}

std::string pixels_in_c(const Client& client, Probe probe) {
  const Image colour{runtime(), client.size, Format::bgr8},
      gray{runtime(), client.size, Format::gray8};
  const Pixels result{client.size, Format::gray8};
  const clpix_image c_colour = in_c(colour), c_gray = in_c(gray), c_result = in_c(result);
  const std::array<double, 3> addend{-90, -20, -70};
  client.enqueue(probe, clpix_upload, &client.c_colour, &c_colour);
  client.enqueue(probe, clpix_add_scalar, &c_colour, addend.data(), addend.size(), &c_colour);
  client.enqueue(probe, clpix_grayscale, &c_colour, &c_gray);
  client.enqueue(probe, clpix_add, &client.c_object, &c_gray, &c_gray);
  client.enqueue(probe, clpix_download, &c_gray, &c_result);
  clpix_image masked = client.c_first;
  masked.mask = &client.c_mask;
  clpix_extremes found;
  client.blocking(probe, clpix_minmax, &masked, &found);
  client.enqueue(probe, clpix_minmax_into, &client.c_buffer, client.records.buffer(),
                 Client::offset);
  return bytes_of(result) + extremes_bytes(found) +
         client.read_records(sizeof(clpix_device_extremes));
}

std::string pixels_in_cpp(const Client& client) {
  const Pixels colour{client.size, Format::bgr8}, gray{client.size, Format::gray8};
  add(queue(), client.colour, {-90, -20, -70}, colour);
  grayscale(queue(), colour, gray);
  add(queue(), client.second, gray, gray);
  minmax_into(queue(), client.in_buffer, {}, client.records.buffer(), Client::offset);
  return bytes_of(gray) + extremes_bytes(minmax(queue(), client.first, client.mask)) +
         client.read_records(sizeof(DeviceMinMax));
}

std::string texture_in_c(const Client& client, Probe probe) {
  const clpix_lbp_pattern pattern{2, 12, CLPIX_LBP_ROR};
  std::uint64_t code_count = 0;
  int element = 0;
  call(probe, clpix_lbp_codes, &pattern, &code_count, &element);
  const Pixels codes{client.size, Format::gray16}, table{{5, 6}, Format::gray32f};
  const clpix_image c_codes = in_c(codes), c_table = in_c(table);
  client.enqueue(probe, clpix_lbp, &client.c_first, &c_codes, &pattern);
  auto options = defaults(probe, clpix_histogram_options_init);
  options = {options.struct_size, 1, 900, &client.c_mask, {3, 2}, 5, 1};
  std::string all = bytes(code_count, element == CLPIX_U16) + bytes_of(codes);
  for (const bool of_codes : {true, false}) {
    const clpix_image* const input = of_codes ? &c_codes : &client.c_buffer;
    std::vector<double> values(31);
    std::size_t count = 0;
    client.blocking(probe, of_codes ? clpix_histogram : clpix_lbp_histogram, input, &pattern,
                    &options, values.data(), values.size(), &count);
    values.resize(count);
    client.enqueue(probe, of_codes ? clpix_histogram_into : clpix_lbp_histogram_into, input,
                   &pattern, &options, &c_table);
    all += bytes_of_each(values, plain_bytes) + bytes_of(table);
  }
  return all;
}

std::string texture_in_cpp(const Client& client) {
  const LbpPattern pattern{12, 2, LbpMapping::ror};
  const Pixels codes{client.size, Format::gray16}, table{{5, 6}, Format::gray32f};
  lbp(queue(), client.first, codes, pattern);
  const HistogramOptions options{5, Range{1, 900}, {3, 2}, true, 1, client.mask};
  histogram_into(queue(), codes, pattern, table, options);
  const std::string both =
      bytes_of_each(histogram(queue(), codes, pattern, options), plain_bytes) + bytes_of(table);
  return bytes(pattern.code_count(), true) + bytes_of(codes) + both + both;
}

std::array<clpix_image, 2> c_patterns(const Client& client) {
  std::array patterns{client.c_first, client.c_first};
  patterns[0].region = {client.part.x, client.part.y, client.part.width, client.part.height};
  patterns[1].region = {2, 20, client.part.width, client.part.height};
  return patterns;
}

std::vector<View> cpp_patterns(const Client& client) {
  return {client.first.region(client.part),
          client.first.region({2, 20, client.part.width, client.part.height})};
}

std::string matching_in_c(const Client& client, Probe probe) {
  const std::array patterns = c_patterns(client);
  auto options = defaults(probe, clpix_match_options_init);
  options.min_cover = 0.5;
  options.nodata = 100;
  options.extent = CLPIX_EXTENT_SAME;
  options.engine = CLPIX_ENGINE_DIRECT;
  auto search = defaults(probe, clpix_find_options_init);
  search.threshold = 0.5F;
  search.subpixel = 1;
  search.region = {3, -2, 200, 50};
  search.max_difference = 30;
  const clpix_size image{client.size.width, client.size.height}, side{24, 24};
  clpix_size size;
  call(probe, clpix_map_size, &image, &side, CLPIX_EXTENT_SAME, &size);
  const Pixels map{{size.width, size.height}, Format::gray32f};
  const clpix_image c_map = in_c(map);
  client.enqueue(probe, clpix_match_template, &client.c_first, patterns.data(), &c_map,
                 CLPIX_SQDIFF, &options);
  std::vector<clpix_match> hits(200);
  std::size_t count = 0;
  client.blocking(probe, clpix_find_template, &client.c_object, patterns.data(),
                  CLPIX_CCOEFF_NORMED, &search, &options, hits.data(), hits.size(), &count);
  hits.resize(count);
  return bytes_of(map) + bytes_of_each(hits, hit_bytes);
}

std::string matching_in_cpp(const Client& client) {
  const View pattern = cpp_patterns(client)[0];
  const MatchOptions options{Engine::direct, 0, 0.5, 100, Extent::same};
  const Pixels map{client.size, Format::gray32f};
  match_template(queue(), client.first, pattern, map, Method::sqdiff, options);
  const FindOptions search{{}, 0.5F, 0.25, true, false, false, Rect{3, -2, 200, 50}, 30};
  return bytes_of(map) + bytes_of_each(find_template(queue(), client.second, pattern,
                                                     Method::ccoeff_normed, search, options),
                                       hit_bytes);
}

std::string matcher_in_c(const Client& client, Probe probe) {
  const std::array patterns = c_patterns(client);
  clpix_matcher* matcher = nullptr;
  client.blocking(probe, clpix_matcher_create, patterns.data(), patterns.size(),
                  CLPIX_CCOEFF_NORMED, nullptr, &matcher);
  const Owner<clpix_matcher> owner{matcher, clpix_matcher_destroy};
  std::size_t flat = 0, flat_count = 1, count = 0;
  call(probe, clpix_matcher_flat_templates, matcher, &flat, 1, &flat_count);
  const Pixels first{{41, 33}, Format::gray32f}, second{{41, 33}, Format::gray32f};
  const std::array maps{in_c(first), in_c(second)};
  client.enqueue_on(probe, clpix_matcher_match, matcher, &client.c_first, maps.data(), maps.size());
  auto search = defaults(probe, clpix_find_options_init);
  search.top = 2;
  search.overlap = 0.75;
  search.per_template = search.refine = 1;
  std::vector<clpix_match> hits(5);
  call(probe, clpix_matcher_find, matcher, queue().get(), &client.c_object, &search, hits.data(),
       hits.size(), &count, 0, nullptr);
  hits.resize(count);
  client.enqueue_on(probe, clpix_matcher_find_into, matcher, &client.c_object, nullptr,
                    client.records.buffer(), Client::offset);
  return bytes(flat_count) + bytes_of(first) + bytes_of(second) + bytes_of_each(hits, hit_bytes) +
         client.read_records(sizeof(clpix_device_match));
}

std::string matcher_in_cpp(const Client& client) {
  const Matcher matcher{queue(), cpp_patterns(client), Method::ccoeff_normed};
  const Pixels first{{41, 33}, Format::gray32f}, second{{41, 33}, Format::gray32f};
  matcher.match(queue(), client.first, {first, second});
  const std::vector<Match> hits =
      matcher.find(queue(), client.object, {2, {}, 0.75, false, true, true});
  matcher.find_into(queue(), client.object, client.records.buffer(), Client::offset);
  return bytes(matcher.flat_templates().size()) + bytes_of(first) + bytes_of(second) +
         bytes_of_each(hits, hit_bytes) + client.read_records(sizeof(DeviceMatch));
}

std::string locator_in_c(const Client& client, Probe probe) {
  auto options = defaults(probe, clpix_locator_options_init);
  const clpix_interval own_angles{-4, 6}, narrowed{-3, 3};
  options.angles = {90, 100};
  options.template_angles = &own_angles;
  options.template_angle_count = 1;
  options.affine = 1;
  options.scales = {0.98, 1.04};
  options.levels = 1;
  const std::array patterns = c_patterns(client);
  clpix_locator* locator = nullptr;
  client.blocking(probe, clpix_locator_create, patterns.data(), std::size_t{1}, &options, &locator);
  const Owner<clpix_locator> owner{locator, clpix_locator_destroy};
  auto search = defaults(probe, clpix_locate_options_init);
  const double own_threshold = 0.9;
  search.threshold = 1;
  search.template_thresholds = &own_threshold;
  search.template_threshold_count = 1;
  search.angles = narrowed;
  search.region = {2, 1, 200, 200};
  search.max_difference = 30;
  search.top = 1;
  std::vector<clpix_pose> poses(2);
  std::size_t count = 0;
  call(probe, clpix_locator_locate, locator, queue().get(), &client.c_object, &search, poses.data(),
       poses.size(), &count, 0, nullptr);
  poses.resize(count);
  clpix_pose again{};
  const clpix_take_poses take = [](void* to, std::size_t, const clpix_pose* found, std::size_t) {
    *static_cast<clpix_pose*>(to) = *found;
    return 0;
  };
  call(probe, clpix_locator_locate_each, locator, queue().get(), &client.c_object, 1, &search, take,
       &again, 0, nullptr);
  return bytes_of_each(poses, pose_bytes) + bytes(again.matrix);
}

std::string locator_in_cpp(const Client& client) {
  LocatorOptions options{{-4, 6}, {0.98, 1.04}, 0, {}, 1};
  options.affine = true;
  const Locator locator{queue(), cpp_patterns(client)[0], options};
  const std::vector<Pose> poses = locator.locate(
      queue(), client.object, {0.9, 1, 0.25, Rect{2, 1, 200, 200}, 30, Interval{-3, 3}});
  return bytes_of_each(poses, pose_bytes) + bytes(poses.at(0).matrix);
}

std::string shifts_in_c(const Client& client, Probe probe) {
  auto options = defaults(probe, clpix_shift_options_init);
  options.window = 16;
  options.search = 4;
  options.step = 20;
  options.window_y = 14;
  options.search_y = 3;
  options.step_y = 21;
  options.shape = CLPIX_SHAPE_TRANSLATION;
  options.fill = 1;
  const clpix_shift earlier{9, 9, 1.2F, -0.7F, 1, 0, CLPIX_SHIFT_FILLED, 1, 0, 0, 0, 0, 1};
  options.earlier = &earlier;
  options.earlier_count = 1;
  const clpix_size image{client.size.width, client.size.height};
  clpix_size grid;
  call(probe, clpix_shift_grid, &image, &options, &grid);
  std::vector<clpix_shift> field(7);
  std::size_t count = 0;
  client.blocking(probe, clpix_shifts, &client.c_buffer, &client.c_object, &options, field.data(),
                  field.size(), &count);
  field.resize(count);
  const clpix_rect window{20, 18, 12, 14};
  const clpix_point guess{-1, 2};
  options.windows = &window;
  options.guesses = &guess;
  options.window_count = options.guess_count = 1;
  options.method = CLPIX_SQDIFF;
  options.refine = options.fill = 0;
  options.earlier_count = 0;
  client.enqueue(probe, clpix_shifts_into, &client.c_buffer, &client.c_object, &options,
                 client.records.buffer(), Client::offset);
  return bytes(grid) + bytes_of_each(field, plain_bytes) + client.read_records(sizeof(clpix_shift));
}

std::string shifts_in_cpp(const Client& client) {
  ShiftOptions options;
  options.window = 16;
  options.search = 4;
  options.step = 20;
  options.window_y = 14;
  options.search_y = 3;
  options.step_y = 21;
  options.shape = WindowShape::translation;
  options.fill = true;
  options.earlier = {{9, 9, 1.2F, -0.7F, 1, 0, ShiftStatus::filled, 1, 0, 0, 0, 0, 1}};
  const std::string of_grid =
      bytes(shift_grid(client.size, options)) +
      bytes_of_each(shifts(queue(), client.in_buffer, client.object, options), plain_bytes);
  options.windows = {{20, 18, 12, 14}};
  options.guesses = {{-1, 2}};
  options.method = Method::sqdiff;
  options.refine = options.fill = false;
  options.earlier.clear();
  shifts_into(queue(), client.in_buffer, client.object, client.records.buffer(), Client::offset,
              options);
  return of_grid + client.read_records(sizeof(Shift));
}

std::string film_in_c(const Client& client, Probe probe) {
  const std::array patterns = c_patterns(client);
  const std::array film{client.c_first, in_c(client.second), client.c_object};
  clpix_matcher* matcher = nullptr;
  client.blocking({}, clpix_matcher_create, patterns.data(), std::size_t{1}, CLPIX_SQDIFF, nullptr,
                  &matcher);
  const Owner<clpix_matcher> owner{matcher, clpix_matcher_destroy};
  std::string all;
  const clpix_take_hits take = [](void* to, std::size_t frame, const clpix_match* hits,
                                  std::size_t count) {
    *static_cast<std::string*>(to) += bytes(frame, count) + hit_bytes(*hits);
    return 0;
  };
  call(probe, clpix_matcher_find_each, matcher, queue().get(), film.data(), film.size(), nullptr,
       take, &all, 0, nullptr);
  return all;
}

std::string film_in_cpp(const Client& client) {
  const Matcher matcher{queue(), cpp_patterns(client)[0], Method::sqdiff};
  std::string all;
  for (std::size_t frame = 0; frame < 3; ++frame)
    all += bytes(frame, std::size_t{1}) +
           hit_bytes(matcher.find(queue(), frame == 0 ? client.first : client.second)[0]);
  return all;
}

const auto registration_bytes = [](const auto& found) {
  return bytes(found.dx, found.dy, found.score, found.cover, found.status);
};

std::string register_in_c(const Client& client, Probe probe) {
  auto options = defaults(probe, clpix_register_options_init);
  options.guess = {-1, 2};
  options.search = 3;
  options.fine = 1.25;
  options.coarse = 4;
  std::array<clpix_registration, 2> found{};
  std::size_t count = 0;
  client.blocking(probe, clpix_register, &client.c_first, &client.c_object, &options, found.data());
  client.blocking(probe, clpix_register_each, &client.c_first, &client.c_object, std::size_t{1},
                  &options, &found[1], std::size_t{1}, &count);
  auto how = defaults(probe, clpix_warp_options_init);
  how.outside = 7;
  const Pixels steady{client.size, Format::gray8};
  const clpix_image c_steady = in_c(steady);
  const Matrix matrix{1, 0.1, 2, 0, 1, -3.5};
  client.enqueue(probe, clpix_warp, &client.c_first, &c_steady, matrix.data(), &how);
  return registration_bytes(found[0]) + registration_bytes(found.at(count)) + bytes_of(steady);
}

std::string register_in_cpp(const Client& client) {
  const std::string found = registration_bytes(
      register_pair(queue(), client.first, client.second, {{-1, 2}, 3, {1.25, 4}}));
  const Pixels steady{client.size, Format::gray8};
  warp(queue(), client.first, steady, {1, 0.1, 2, 0, 1, -3.5}, {7});
  return found + found + bytes_of(steady);
}

}  // namespace

std::vector<CUse> c_uses() {
  const auto client = std::make_shared<const Client>();
  const auto use = [&](const char* name, auto in_c, auto in_cpp) {
    return CUse{name, [=](Probe probe) { return in_c(*client, probe); },
                [=] { return in_cpp(*client); }};
  };
  return {use("handles", handles_in_c, [](const Client&) { return bytes(std::uint64_t{0}); }),
          use("cache", cache_in_c, [](const Client&) { return std::string("set"); }),
          use("pixels", pixels_in_c, pixels_in_cpp),
          use("texture", texture_in_c, texture_in_cpp),
          use("matching", matching_in_c, matching_in_cpp),
          use("matcher", matcher_in_c, matcher_in_cpp),
          use("locator", locator_in_c, locator_in_cpp),
          use("shifts", shifts_in_c, shifts_in_cpp),
          use("film", film_in_c, film_in_cpp),
          use("register", register_in_c, register_in_cpp)};
}

}  // namespace clpix::test

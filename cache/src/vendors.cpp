#include "vendors.hpp"

#include <algorithm>
#include <mutex>
#include <set>

#include "hash.hpp"
#include "mesa.hpp"
#include "migration.hpp"
#include "os.hpp"
#include "pocl.hpp"
#include "pocl_cache.hpp"
#include "ptx.hpp"

namespace clpix::cache {
namespace {

constexpr std::string_view pocl_platform = "Portable Computing Language";
constexpr std::string_view nvidia_platform = "NVIDIA CUDA";
constexpr const char* pocl_launches_variable = "POCL_BINARY_SPECIALIZE_WG";

// From cl_nv_device_attribute_query.
constexpr cl_device_info compute_capability_major = 0x4000;
constexpr cl_device_info compute_capability_minor = 0x4001;

/// Appends to a comma-separated variable for as long as it lives. Threads take turns.
class ExtendedVariable {
 public:
  ExtendedVariable(const char* name, const std::set<std::string>& items)
      : name_(name), before_(os::environment(name)) {
    std::string value = before_;
    for (const std::string& item : items) value += (value.empty() ? "" : ",") + item;
    os::set_environment(name, value);
  }
  ExtendedVariable(const ExtendedVariable&) = delete;
  ExtendedVariable& operator=(const ExtendedVariable&) = delete;
  ~ExtendedVariable() { os::set_environment(name_, before_); }

 private:
  static inline std::mutex turn_;
  std::lock_guard<std::mutex> lock_{turn_};
  const char* name_;
  std::string before_;
};

bool is_pocl(const Driver& driver, cl_device_id device) {
  return driver.platform_text(device, CL_PLATFORM_NAME) == pocl_platform;
}

/// PoCL compiles a kernel again for each kind of launch. Those with a required work-group size and
/// no global offset can be foreseen. A binary holds the kinds that a variable lists when it is
/// first asked for; there is no other way short of running the kernel.
Entry extract_pocl(const BuiltProgram& built, const Note& note) {
  const std::vector<KernelShape> kernels = built.driver.kernels(built.program, built.device);
  std::set<std::string> launches;
  for (const KernelShape& kernel : kernels) {
    std::string size;
    for (const std::size_t side : kernel.required_group) size += std::to_string(side) + "-";
    if (kernel.required_group[0] != 0) launches.insert(size + "goffs0");
  }
  std::optional<ExtendedVariable> listed_launches;
  if (!launches.empty()) listed_launches.emplace(pocl_launches_variable, launches);
  Entry entry;
  entry.content = built.binary();
  for (const KernelShape& kernel : kernels) {
    if (serve_small_grids(entry.content, kernel.name)) continue;
    note("leaves this PoCL a second compile of " + kernel.name + ": its binary is of a new kind");
  }
  return entry;
}

/// NVIDIA's binary is PTX, which the driver compiles again. It also takes the cubin made from it.
std::string checked_cubin(const BuiltProgram& built, const std::string& ptx) {
  const Driver& driver = built.driver;
  const std::string spaced = " " + built.options + " ";
  for (const char* option : {" -cl-nv-", " -nv-", " -cl-opt-disable ", " -g "}) {
    if (spaced.find(option) == std::string::npos) continue;
    throw Error{ErrorKind::unsupported, "its options steer the driver's own assembler"};
  }
  // Images, samplers and printf are tied to the driver in ways that no query here could check.
  for (const char* word : {".texref", ".surfref", ".samplerref", ".extern"}) {
    if (ptx.find(word) == std::string::npos) continue;
    throw Error{ErrorKind::unsupported, "it uses images or functions of the driver's"};
  }
  const auto number = [&](cl_device_info name) {
    return std::to_string(
        query<cl_uint>(driver.device_info, built.device, name, "querying the device"));
  };
  std::string cubin = assemble_ptx(
      ptx, "sm_" + number(compute_capability_major) + number(compute_capability_minor));
  const Program loaded = driver.load(built.context, {built.device}, {cubin}, built.options);
  // A lone byte of local memory keeps the null address free, which only local arguments need.
  const cl_ulong least_bytes = ptx.find(".ptr .shared") == std::string::npos ? 1 : 0;
  const auto shapes = [&](cl_program program) {
    std::vector<KernelShape> kernels = driver.kernels(program, built.device);
    for (KernelShape& kernel : kernels)
      kernel.local_bytes = std::max(kernel.local_bytes, least_bytes);
    return kernels;
  };
  if (shapes(loaded.get()) != shapes(built.program)) {
    throw Error{ErrorKind::unsupported, "its kernels differ from those built from source"};
  }
  return cubin;
}

}  // namespace

bool has_cheaper_cache(const Driver& driver, cl_device_id device) {
  return is_pocl(driver, device) && pocl_cache_is_on();
}

Entry extract(const BuiltProgram& built, Purpose purpose, const Note& note) {
  const std::string platform = built.driver.platform_text(built.device, CL_PLATFORM_NAME);
  if (platform == pocl_platform) return extract_pocl(built, note);

  Entry entry;
  entry.content = built.binary();
  entry.complete = platform != nvidia_platform;
  // Assembling takes about as long as the build did, and on this machine the driver's own cache
  // usually has the result. So an application is not kept waiting for it.
  if (purpose == Purpose::priming) add_machine_code(built, entry, note);
  return entry;
}

bool add_machine_code(const BuiltProgram& built, Entry& entry, const Note& note) {
  if (!machine_code_allowed()) return false;
  if (built.driver.platform_text(built.device, CL_PLATFORM_NAME) != nvidia_platform) return false;
  try {
    entry.machine_code = checked_cubin(built, entry.content);
  } catch (const Error& error) {
    note(std::string{"is kept as PTX, without machine code: "} + error.what());
    if (error.kind() == ErrorKind::out_of_memory) return false;  // Worth another try.
  }
  entry.complete = true;
  return true;
}

bool is_primed(const Entry& entry) {
  // An entry does not record the launches that the user listed when it was made.
  return entry.complete && (value_of(entry.key, "platform") != pocl_platform ||
                            os::environment(pocl_launches_variable).empty());
}

Program load_stored(const Driver& driver, cl_context context, const Devices& devices,
                    const std::vector<std::string_view>& binaries, const std::string& options) {
  std::vector<std::string> copies{binaries.begin(), binaries.end()};
  const bool are_objects = unwrap_released_objects(copies);
  for (std::size_t i = 0; i < devices.size(); ++i) {
    set_device_name(copies[i], driver.device_text(devices[i], CL_DEVICE_NAME));
  }
  // With its own cache off, PoCL removes a program's folder when the program is released, and
  // anyone else who has loaded the same binary aborts.
  if (!pocl_cache_is_on()) {
    for (std::string& copy : copies) set_unpacking_folder(copy, "_CLPIX_" + random_digits());
  }
  const std::vector<std::string_view> views{copies.begin(), copies.end()};
  return are_objects ? driver.link(context, devices, views)
                     : driver.load(context, devices, views, options);
}

bool machine_code_allowed() {
  return os::environment("CLPIX_CACHE_MACHINE_CODE") != "0";
}

}  // namespace clpix::cache

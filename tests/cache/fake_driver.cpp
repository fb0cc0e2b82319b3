#include "fake_driver.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "hash.hpp"

namespace clpix::test {
namespace {

using cache::Devices;
constexpr auto npos = std::string::npos;
constexpr std::string_view object_mark = "object:";
constexpr std::string_view cubin_mark = "cubin for sm_90:";

FakeDriver* state = nullptr;

void remember(std::string& last, const std::string& value) {
  static std::mutex mutex;
  const std::lock_guard lock{mutex};
  last = value;
}

struct FakeProgram {
  Devices devices;
  std::string text;
  std::map<cl_device_id, std::string> code;
  bool from_cubin = false;
  bool is_object = false;
};

FakeProgram& fake_of(cl_program program) {
  return *reinterpret_cast<FakeProgram*>(program);
}
FakeDevice& fake_of(cl_device_id device) {
  return *reinterpret_cast<FakeDevice*>(device);
}

std::string signed_code(const std::string& body) {
  return body + "#" + cache::hex_hash(body);
}

std::string code_for(cl_device_id id, const std::string& text, const std::string& options) {
  const FakeDevice& device = fake_of(id);
  const char* extra = std::getenv("AMD_OCL_BUILD_OPTIONS");
  return signed_code(device.name + "|" + device.driver + "|" + device.platform_version + "|" +
                     text + "|" + options.substr(0, options.find(" -DCLPIX_CACHE_STAMP")) + "|" +
                     (extra != nullptr ? extra : ""));
}

/// What decides how code behaves: neither the version of Linux in a name, nor a folder of headers.
std::string essence(std::string code) {
  code.erase(code.rfind('#'));
  if (const std::size_t at = code.find(", DRM "); at != npos)
    code.erase(at, code.find('|', at) - at);
  for (std::size_t at = 0; (at = code.find(" -I ")) != npos;) {
    code.erase(at, code.find_first_of(" |", at + 4) - at);
  }
  return code;
}

struct Reply {
  std::size_t room;
  void* value;
  std::size_t* size;

  cl_int bytes(const void* data, std::size_t count) const {
    if (value != nullptr && room < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, count);
    if (size != nullptr) *size = count;
    return CL_SUCCESS;
  }
  cl_int text(const std::string& words) const { return bytes(words.c_str(), words.size() + 1); }
  template <class T>
  cl_int list(const std::vector<T>& items) const {
    return bytes(items.data(), items.size() * sizeof(T[1]));
  }
};

cl_int platform_info(cl_platform_id id, cl_uint name, size_t room, void* value, size_t* size) {
  const FakeDevice& device = *reinterpret_cast<FakeDevice*>(id);
  return Reply{room, value, size}.text(name == CL_PLATFORM_NAME ? device.platform
                                                                : device.platform_version);
}

cl_int device_info(cl_device_id device, cl_uint name, size_t room, void* value, size_t* size) {
  const Reply reply{room, value, size};
  switch (name) {
    case CL_DEVICE_PLATFORM: return reply.list<cl_device_id>({device});
    case CL_DEVICE_PARENT_DEVICE: return reply.list<cl_device_id>({nullptr});
    case CL_DEVICE_TYPE: return reply.list<cl_device_type>({CL_DEVICE_TYPE_CPU});
    case CL_DEVICE_ADDRESS_BITS: return reply.list<cl_uint>({64});
    case CL_DEVICE_NAME: return reply.text(fake_of(device).name);
    case CL_DRIVER_VERSION: return reply.text(fake_of(device).driver);
    case 0x4000: return reply.list<cl_uint>({9});  // NVIDIA's compute capability.
    case 0x4001: return reply.list<cl_uint>({0});
    default: return reply.text("fixed");
  }
}

cl_int context_info(cl_context context, cl_uint, size_t room, void* value, size_t* size) {
  return Reply{room, value, size}.list(*reinterpret_cast<Devices*>(context));
}

cl_int program_info(cl_program handle, cl_uint name, size_t room, void* value, size_t* size) {
  FakeProgram& program = fake_of(handle);
  const Reply reply{room, value, size};
  if (name == CL_PROGRAM_DEVICES) return reply.list(program.devices);
  if (name == CL_PROGRAM_KERNEL_NAMES) return reply.text("first;second");
  std::vector<std::size_t> sizes;
  for (cl_device_id device : program.devices) {
    std::string code = state->gives_binaries ? program.code[device] : "";
    if (name == CL_PROGRAM_BINARIES) code.copy(static_cast<char**>(value)[sizes.size()], npos);
    sizes.push_back(code.size());
  }
  if (name == CL_PROGRAM_BINARIES) ++state->executables_given;
  return name == CL_PROGRAM_BINARIES ? CL_SUCCESS : reply.list(sizes);
}

cl_int build_info(cl_program, cl_device_id, cl_uint, size_t room, void* value, size_t* size) {
  return Reply{room, value, size}.text("line 1: a mistake");
}

cl_program handle_for(FakeProgram program, cl_int* status) {
  *status = CL_SUCCESS;
  ++state->live_handles;
  return reinterpret_cast<cl_program>(new FakeProgram{std::move(program)});
}

cl_program from_source(cl_context context, cl_uint, const char** text, const size_t* length,
                       cl_int* status) {
  return handle_for({*reinterpret_cast<Devices*>(context), {*text, *length}, {}}, status);
}

cl_program from_binary(cl_context, cl_uint count, const cl_device_id* devices, const size_t* sizes,
                       const unsigned char** data, cl_int*, cl_int* status) {
  FakeProgram program{{devices, devices + count}, {}, {}};
  for (cl_uint i = 0; i < count; ++i) {
    std::string code{reinterpret_cast<const char*>(data[i]), sizes[i]};
    remember(state->last_binary, code);
    if (state->refuses && state->refuses(code)) {
      *status = state->refusal;
      return nullptr;
    }
    program.from_cubin = code.rfind(cubin_mark, 0) == 0;
    if (program.from_cubin) code.erase(0, cubin_mark.size());
    program.is_object = code.rfind(object_mark, 0) == 0;
    if (program.is_object) code.erase(0, object_mark.size());
    if (code != signed_code(code.substr(0, code.rfind('#')))) std::abort();
    program.code[devices[i]] = code;
  }
  return handle_for(std::move(program), status);
}

cl_int build_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                     const char* options, void (*)(cl_program, void*), void*) {
  FakeProgram& program = fake_of(handle);
  remember(state->last_options, options);
  if (program.text.empty()) return program.is_object ? CL_INVALID_BINARY : CL_SUCCESS;
  ++state->compiles;
  if (state->during_compile) state->during_compile();
  if (program.text.find("mistake") != npos) return CL_BUILD_PROGRAM_FAILURE;
  for (cl_uint i = 0; i < count; ++i) {
    program.code[devices[i]] = code_for(devices[i], program.text, options);
  }
  return CL_SUCCESS;
}

cl_program link_program(cl_context, cl_uint, const cl_device_id*, const char*, cl_uint,
                        const cl_program* inputs, void (*)(cl_program, void*), void*,
                        cl_int* status) {
  FakeProgram program = fake_of(*inputs);
  *status = CL_LINK_PROGRAM_FAILURE;
  if (!std::exchange(program.is_object, false)) return nullptr;
  return handle_for(std::move(program), status);
}

cl_int release_program(cl_program program) {
  delete &fake_of(program);
  --state->live_handles;
  return CL_SUCCESS;
}

cl_kernel create_kernel(cl_program program, const char*, cl_int* status) {
  *status = CL_SUCCESS;
  ++state->live_handles;
  return reinterpret_cast<cl_kernel>(program);
}

cl_int kernel_info(cl_kernel kernel, cl_uint, size_t room, void* value, size_t* size) {
  const bool lost =
      state->cubins_lose_arguments && reinterpret_cast<FakeProgram*>(kernel)->from_cubin;
  return Reply{room, value, size}.list<cl_uint>({lost ? 0U : 3U});
}

cl_int group_info(cl_kernel, cl_device_id, cl_uint name, size_t room, void* value, size_t* size) {
  const Reply reply{room, value, size};
  return name == CL_KERNEL_LOCAL_MEM_SIZE ? reply.list<cl_ulong>({512})
                                          : reply.list<size_t>({64, 1, 1});
}

cl_int release_kernel(cl_kernel) {
  --state->live_handles;
  return CL_SUCCESS;
}

}  // namespace

std::string fake_object(const std::string& executable) {
  return std::string{object_mark} += executable;
}

FakeTest::FakeTest() {
  state = &fake;
}

FakeTest::~FakeTest() {
  EXPECT_EQ(fake.live_handles, 0);
  state = nullptr;
}

cache::Driver FakeTest::driver() {
  return {platform_info, device_info, context_info,  program_info,  build_info,
          from_source,   from_binary, build_program, link_program,  release_program,
          create_kernel, kernel_info, group_info,    release_kernel};
}

ProgramSource FakeTest::source(int number) {
  const std::string digits = std::to_string(number);
  return {"program" + digits, "kernel void k" + digits + "() {}", "-DN=1", {}};
}

void FakeTest::build_with(cache::Builder& builder, const ProgramSource& program, Devices devices) {
  if (devices.empty()) devices = context_;
  const cache::Program built = builder.build(
      cache::make_request(builder.driver(), reinterpret_cast<cl_context>(&devices), program, {}));
  std::string all_options = program.options;
  for (const std::string& name : program.include_directories) all_options += " -I " + name;
  for (cl_device_id id : devices) {
    if (essence(fake_of(built.get()).code[id]) !=
        essence(code_for(id, program.text, all_options))) {
      throw std::logic_error{"wrong code for " + program.name};
    }
  }
}

CacheStatistics FakeTest::run(const ProgramSource& program, const CacheOptions& settings,
                              const Devices& devices) {
  cache::Builder builder{driver(), settings};
  build_with(builder, program, devices);
  return builder.statistics();
}

bool FakeTest::prime(const ProgramSource& program, const CacheOptions& settings) {
  cache::Builder builder{driver(), settings};
  return builder.prime(
      cache::make_request(builder.driver(), reinterpret_cast<cl_context>(&context_), program, {}));
}

std::optional<std::string> FakeTest::why_missing(const ProgramSource& program) {
  return cache::Builder{driver(), options()}.explain(device.id(), program);
}

fs::path FakeTest::only_entry() const {
  const auto entries = files_in(folder);
  EXPECT_EQ(entries.size(), 1U);
  return entries.at(0);
}

}  // namespace clpix::test

#include "driver.hpp"

#include <algorithm>
#include <set>
#include <sstream>

namespace clpix::cache {
namespace {

std::string build_log(const Driver& driver, cl_program program, const Devices& devices) {
  std::string log;
  for (cl_device_id device : devices) {
    try {
      const std::string text = query_text(on_device(driver.build_info, device), program,
                                          CL_PROGRAM_BUILD_LOG, "reading a build log");
      if (log.find(text) == std::string::npos) log += text;
    } catch (const Error& error) {
      log += std::string{error.what()} + "\n";
    }
  }
  return log;
}

Program from_binaries(const Driver& driver, cl_context context, const Devices& devices,
                      const std::vector<std::string_view>& binaries) {
  std::vector<std::size_t> sizes;
  std::vector<const unsigned char*> data;
  for (const std::string_view binary : binaries) {
    sizes.push_back(binary.size());
    data.push_back(reinterpret_cast<const unsigned char*>(binary.data()));
  }
  cl_int status = CL_SUCCESS;
  Program program = driver.own(
      driver.create_with_binary(context, static_cast<cl_uint>(devices.size()), devices.data(),
                                sizes.data(), data.data(), nullptr, &status));
  check(status, "clCreateProgramWithBinary");
  return program;
}

}  // namespace

std::string Driver::device_text(cl_device_id device, cl_device_info name) const {
  return query_text(device_info, device, name, "querying the device");
}

std::string Driver::platform_text(cl_device_id device, cl_platform_info name) const {
  auto* platform =
      query<cl_platform_id>(device_info, device, CL_DEVICE_PLATFORM, "querying the device");
  return query_text(platform_info, platform, name, "querying the platform");
}

Devices Driver::devices_of(cl_context context) const {
  return query_list<cl_device_id>(context_info, context, CL_CONTEXT_DEVICES,
                                  "querying the context");
}

cl_int Driver::build(cl_program program, const Devices& devices, const char* options) const {
  return build_program(program, static_cast<cl_uint>(devices.size()),
                       devices.empty() ? nullptr : devices.data(), options, nullptr, nullptr);
}

Program Driver::compile(cl_context context, const Devices& devices, const std::string& name,
                        const std::string& text, const std::string& options) const {
  const std::string action = "building " + name;
  const char* characters = text.c_str();
  const std::size_t length = text.size();
  cl_int status = CL_SUCCESS;
  Program program = own(create_with_source(context, 1, &characters, &length, &status));
  check(status, action.c_str());
  status = build(program.get(), devices, options.c_str());
  try {
    check(status, action.c_str());
  } catch (const Error& error) {
    throw Error{error.kind(), error.what(), status, build_log(*this, program.get(), devices)};
  }
  return program;
}

Program Driver::load(cl_context context, const Devices& devices,
                     const std::vector<std::string_view>& binaries,
                     const std::string& options) const {
  Program program = from_binaries(*this, context, devices, binaries);
  check(build(program.get(), devices, options.c_str()), "clBuildProgram");
  return program;
}

Program Driver::link(cl_context context, const Devices& devices,
                     const std::vector<std::string_view>& objects) const {
  const Program object = from_binaries(*this, context, devices, objects);
  cl_program input = object.get();
  cl_int status = CL_SUCCESS;
  Program program = own(link_program(context, static_cast<cl_uint>(devices.size()), devices.data(),
                                     nullptr, 1, &input, nullptr, nullptr, &status));
  check(status, "clLinkProgram");
  return program;
}

std::string Driver::binary(cl_program program, const Devices& built_for,
                           cl_device_id device) const {
  constexpr const char* action = "asking for the program's binaries";
  // These lists cover all of the program's devices, but on PoCL 3 only those that it was built for.
  auto all = query_list<cl_device_id>(program_info, program, CL_PROGRAM_DEVICES, action);
  const auto sizes =
      query_list<std::size_t>(program_info, program, CL_PROGRAM_BINARY_SIZES, action);
  if (sizes.size() != all.size()) all = built_for;
  if (sizes.size() != all.size())
    throw Error{ErrorKind::unsupported, "the driver lists binaries for other devices"};
  std::vector<std::string> buffers(all.size());
  std::vector<char*> pointers(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    buffers[i].resize(sizes[i]);
    pointers[i] = buffers[i].data();
  }
  check(program_info(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*), pointers.data(),
                     nullptr),
        action);

  // PoCL lists the parent in the place of a sub-device.
  while (device != nullptr) {
    const std::size_t index = std::find(all.begin(), all.end(), device) - all.begin();
    if (index < all.size() && !buffers[index].empty()) return std::move(buffers[index]);
    device = query<cl_device_id>(device_info, device, CL_DEVICE_PARENT_DEVICE, action);
  }
  throw Error{ErrorKind::unsupported, "the driver gives no binary for it"};
}

std::string Driver::kernel_names(cl_program program) const {
  // NVIDIA crashes when asked for the names in a program that has no kernel.
  if (query<std::size_t>(program_info, program, CL_PROGRAM_NUM_KERNELS, "counting kernels") == 0)
    return {};
  return query_text(program_info, program, CL_PROGRAM_KERNEL_NAMES, "listing kernels");
}

std::vector<KernelShape> Driver::kernels(cl_program program, cl_device_id device) const {
  constexpr const char* action = "querying a kernel";
  std::set<std::string> names;
  std::istringstream list{kernel_names(program)};
  for (std::string name; std::getline(list, name, ';');) names.insert(name);

  std::vector<KernelShape> shapes;
  for (const std::string& name : names) {
    cl_int status = CL_SUCCESS;
    const std::unique_ptr<std::remove_pointer_t<cl_kernel>, decltype(release_kernel)> kernel{
        create_kernel(program, name.c_str(), &status), release_kernel};
    check(status, "clCreateKernel");
    shapes.push_back({name, query<cl_uint>(kernel_info, kernel.get(), CL_KERNEL_NUM_ARGS, action),
                      query<std::array<std::size_t, 3>>(on_device(group_info, device), kernel.get(),
                                                        CL_KERNEL_COMPILE_WORK_GROUP_SIZE, action),
                      query<cl_ulong>(on_device(group_info, device), kernel.get(),
                                      CL_KERNEL_LOCAL_MEM_SIZE, action)});
  }
  return shapes;
}

}  // namespace clpix::cache

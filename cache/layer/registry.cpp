#include "registry.hpp"

namespace clpix::layer {
namespace {

template <class Map>
auto* record_in(Map& map, typename Map::key_type handle) {
  const auto found = map.find(handle);
  return found != map.end() ? &found->second : nullptr;
}

}  // namespace

void Registry::add(cl_program program) {
  const std::lock_guard lock{mutex_};
  programs_[program] = {};
}

std::optional<ProgramRecord> Registry::find(cl_program program) const {
  const std::lock_guard lock{mutex_};
  const ProgramRecord* record = record_in(programs_, program);
  return record != nullptr ? std::optional{*record} : std::nullopt;
}

cl_program Registry::stand_in(cl_program program) const {
  const std::lock_guard lock{mutex_};
  const ProgramRecord* record = record_in(programs_, program);
  return record != nullptr ? record->stand_in : nullptr;
}

std::optional<ProgramRecord> Registry::begin_build(cl_program program) {
  const std::lock_guard lock{mutex_};
  ProgramRecord* record = record_in(programs_, program);
  if (record == nullptr) return std::nullopt;
  ProgramRecord before = *record;
  record->fresh = false;
  return before;
}

void Registry::set_build(cl_program program, cl_program stand_in,
                         std::optional<std::string> options) {
  const std::lock_guard lock{mutex_};
  if (ProgramRecord* record = record_in(programs_, program)) {
    record->stand_in = stand_in;
    record->options = std::move(options);
  }
}

void Registry::retain(cl_program program) {
  const std::lock_guard lock{mutex_};
  if (ProgramRecord* record = record_in(programs_, program)) ++record->references;
}

cl_program Registry::release(cl_program program) {
  const std::lock_guard lock{mutex_};
  ProgramRecord* record = record_in(programs_, program);
  if (record == nullptr || --record->references != 0) return nullptr;
  cl_program stand_in = record->stand_in;
  programs_.erase(program);
  return stand_in;
}

void Registry::add(cl_kernel kernel, cl_program program) {
  const std::lock_guard lock{mutex_};
  kernels_[kernel] = {program, 1};
  if (ProgramRecord* record = record_in(programs_, program)) ++record->kernels;
}

cl_program Registry::program_of(cl_kernel kernel) const {
  const std::lock_guard lock{mutex_};
  const KernelRecord* record = record_in(kernels_, kernel);
  return record != nullptr ? record->program : nullptr;
}

void Registry::retain(cl_kernel kernel) {
  const std::lock_guard lock{mutex_};
  if (KernelRecord* record = record_in(kernels_, kernel)) ++record->references;
}

cl_program Registry::release(cl_kernel kernel) {
  const std::lock_guard lock{mutex_};
  KernelRecord* record = record_in(kernels_, kernel);
  if (record == nullptr || --record->references != 0) return nullptr;
  cl_program program = record->program;
  kernels_.erase(kernel);
  if (ProgramRecord* owner = record_in(programs_, program)) --owner->kernels;
  return program;
}

}  // namespace clpix::layer

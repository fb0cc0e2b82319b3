// Keys: everything that decides what a build produces, as labelled fields.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "driver.hpp"

namespace clpix::cache {

struct Field {
  std::string label;
  std::string value;

  bool operator==(const Field& other) const { return label == other.label && value == other.value; }
};

using Key = std::vector<Field>;

/// Empty if there is no such field.
std::string value_of(const Key& key, std::string_view label);
void put_fields(std::string& out, const std::vector<Field>& fields);
std::string digest(const Key& key);

/// The model of a device. Settings are kept by it, so they outlive a driver update.
Key model_key(const Driver& driver, cl_device_id device);
/// The model, the driver, and the environment variables that steer compilers.
Key machine_key(const Driver& driver, cl_device_id device);
/// The fields that name one program on any machine. `includes` is what hash_includes() gives.
Key program_fields(const std::string& text, const std::string& options,
                   const std::string& includes);
Key settings_fields(const std::string& name);
bool is_settings(const Key& key);
Key joined(Key first, const Key& second);

/// One phrase for each field that differs, such as `driver changed from "1.0" to "2.0"`.
std::vector<std::string> changes(const Key& before, const Key& now);
/// Why a stored key is of no use on any of these machine keys. Empty if it fits one.
std::string misfit(const Key& stored, const std::vector<Key>& machines);
std::string listed(const std::vector<std::string>& phrases);

}  // namespace clpix::cache

#include "key.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "format.hpp"
#include "hash.hpp"
#include "offline.hpp"

namespace clpix::cache {
namespace {

// Variables that change what a driver's compiler produces.
constexpr std::array compiler_variables{
    "AMD_OCL_BUILD_OPTIONS",         "AMD_OCL_BUILD_OPTIONS_APPEND",
    "AMD_OCL_LINK_OPTIONS",          "AMD_OCL_LINK_OPTIONS_APPEND",
    "CLOVER_EXTRA_BUILD_OPTIONS",    "CLOVER_EXTRA_COMPILE_OPTIONS",
    "CLOVER_EXTRA_LINK_OPTIONS",     "CL_CONFIG_CPU_TARGET_ARCH",
    "CL_CONFIG_CPU_VECTORIZER_MODE", "CL_CONFIG_USE_VECTORIZER",
    "OCLGRIND_BUILD_OPTIONS",        "POCL_EXTRA_BUILD_FLAGS",
    "POCL_KERNELLIB_NAME",           "POCL_LLVM_CPU_NAME",
    "POCL_WORK_GROUP_METHOD",        "RUSTICL_FEATURES",
    "GPU_ENABLE_WAVE32_MODE",        "GPU_ENABLE_WGP_MODE"};

constexpr std::array<std::string_view, 4> content_labels{"source", "options", "included files",
                                                         "settings"};
// Showing these values would tell a reader nothing.
constexpr std::array<std::string_view, 3> hashed_labels{"source", "included files", "extensions"};

template <class Labels>
bool is_among(const Labels& labels, std::string_view label) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

std::string shown(const std::string& value) {
  return value.empty() ? "nothing" : '"' + printable(value) + '"';
}

/// A stored key without its program or settings fields.
Key machine_part(Key key) {
  const auto is_content = [](const Field& field) { return is_among(content_labels, field.label); };
  key.erase(std::remove_if(key.begin(), key.end(), is_content), key.end());
  return key;
}

}  // namespace

std::string value_of(const Key& key, std::string_view label) {
  for (const Field& field : key) {
    if (field.label == label) return field.value;
  }
  return {};
}

void put_fields(std::string& out, const std::vector<Field>& fields) {
  put_number(out, fields.size());
  for (const Field& field : fields) {
    put_string(out, field.label);
    put_string(out, field.value);
  }
}

std::string digest(const Key& key) {
  std::string bytes;
  put_fields(bytes, key);
  return hex_hash(bytes);
}

Key model_key(const Driver& driver, cl_device_id device) {
  if (device == nullptr) throw Error{ErrorKind::invalid_argument, "the device is null"};
  return {{"platform", driver.platform_text(device, CL_PLATFORM_NAME)},
          {"device", driver.device_text(device, CL_DEVICE_NAME)}};
}

Key machine_key(const Driver& driver, cl_device_id device) {
  const Key model = model_key(driver, device);
  const auto address_bits =
      query<cl_uint>(driver.device_info, device, CL_DEVICE_ADDRESS_BITS, "querying the device");
  Key key =
      joined(model, {{"driver", driver.device_text(device, CL_DRIVER_VERSION)},
                     // The only one that changes with an update of macOS.
                     {"platform version", driver.platform_text(device, CL_PLATFORM_VERSION)},
                     {"device version", driver.device_text(device, CL_DEVICE_VERSION)},
                     {"address bits", std::to_string(address_bits)},
                     // Each extension defines a macro, and some can be switched on and off.
                     {"extensions", hex_hash(driver.device_text(device, CL_DEVICE_EXTENSIONS))}});
  for (const char* variable : compiler_variables) {
    // Not os::environment: a driver may obey these in a privileged process too.
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') key.push_back({variable, value});
  }
  return is_offline(key) ? offline_key(driver, device, key).value_or(key) : key;
}

Key program_fields(const std::string& text, const std::string& options,
                   const std::string& includes) {
  return {{"source", hex_hash(text)}, {"options", options}, {"included files", includes}};
}

Key settings_fields(const std::string& name) {
  return {{"settings", name}};
}

bool is_settings(const Key& key) {
  return !key.empty() && key.back().label == "settings";
}

Key joined(Key first, const Key& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<std::string> changes(const Key& before, const Key& now) {
  std::vector<std::string> phrases;
  std::vector<std::string> seen;
  for (const Field& field : joined(now, before)) {
    if (is_among(seen, field.label)) continue;
    seen.push_back(field.label);
    const std::string old_value = value_of(before, field.label);
    const std::string new_value = value_of(now, field.label);
    if (old_value == new_value) continue;
    phrases.push_back(printable(field.label) + " changed");
    if (is_among(hashed_labels, field.label)) continue;
    phrases.back() += " from " + shown(old_value) + " to " + shown(new_value);
  }
  return phrases;
}

std::string misfit(const Key& stored, const std::vector<Key>& machines) {
  const Key made_on = machine_part(stored);
  std::string reason = "there is no device " + shown(value_of(stored, "device")) + " of " +
                       shown(value_of(stored, "platform")) + " here";
  for (const Key& machine : machines) {
    const auto same = [&](const char* label) {
      return value_of(stored, label) == value_of(machine, label);
    };
    if (!same("platform") || is_offline(stored) != is_offline(machine)) continue;
    const std::string here = value_of(machine, "device");
    if (is_offline(stored) && differ_in_features(value_of(stored, "device"), here))
      reason = "the card here has other features: " + shown(here);
    if (!same("device")) continue;
    const std::vector<std::string> differences = changes(made_on, machine);
    if (is_settings(stored) || differences.empty()) return {};
    reason = listed(differences);
  }
  return reason;
}

std::string listed(const std::vector<std::string>& phrases) {
  std::string text;
  for (const std::string& phrase : phrases) text += (text.empty() ? "" : "; ") + phrase;
  return text;
}

}  // namespace clpix::cache

#include "usage.hpp"

#include "format.hpp"
#include "lock.hpp"
#include "store.hpp"

namespace clpix::cache {
namespace {

constexpr Envelope usage_envelope{"CLPIXUSE", 1, "a clpix usage file"};
constexpr const char* usage_name = "clpix.usage";
constexpr const char* usage_lock_name = "clpix.usage.lock";
constexpr std::size_t longest_usage_file = 256;
constexpr auto usage_patience = std::chrono::seconds{1};

std::uint64_t today() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::hours>(now).count() / 24;
}

CompileLock lock_usage(const os::Path& folder) {
  return {folder / usage_lock_name, std::chrono::steady_clock::now() + usage_patience,
          [] { return false; }};
}

void write_usage(const os::Path& folder, std::uint64_t bytes) {
  std::string body;
  put_number(body, bytes);
  put_number(body, today());
  replace_file(folder / usage_name, usage_envelope.seal(body), os::Readers::as_folder);
}

}  // namespace

std::optional<std::uint64_t> add_usage(const os::Path& folder, std::uint64_t bytes) try {
  std::error_code absent;
  if (!std::filesystem::exists(folder / usage_name, absent)) return std::nullopt;
  const CompileLock lock = lock_usage(folder);
  const std::string file =
      os::read_file(folder / usage_name, os::Origin::trusted, longest_usage_file).value_or("");
  Reader reader = usage_envelope.open(file);
  const std::uint64_t total = reader.number() + bytes;
  if (reader.number() != today()) return std::nullopt;
  write_usage(folder, total);
  return total;
} catch (const Error&) {
  return std::nullopt;
}

void reset_usage(const os::Path& folder, std::optional<std::uint64_t> bytes) {
  std::error_code absent;
  if (!bytes) {
    std::filesystem::remove(folder / usage_name, absent);
    return;
  }
  try {
    const CompileLock lock = lock_usage(folder);
    write_usage(folder, *bytes);
  } catch (const Error&) {
    std::filesystem::remove(folder / usage_name, absent);
  }
}

}  // namespace clpix::cache

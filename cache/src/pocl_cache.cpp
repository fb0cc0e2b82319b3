#include "pocl_cache.hpp"

#include "clpix/error.hpp"
#include "os.hpp"

namespace clpix::cache {
namespace {

namespace fs = std::filesystem;

os::Path pocl_cache_folder() {
  const auto named = [](const char* variable) { return fs::u8path(os::environment(variable)); };
  if (os::Path folder = named("POCL_CACHE_DIR"); !folder.empty()) return folder;
  if (const os::Path base = named("XDG_CACHE_HOME"); !base.empty()) return base / "pocl/kcache";
  if (const os::Path home = named("HOME"); !home.empty()) return home / ".cache/pocl/kcache";
  return "/tmp/pocl/kcache";
}

os::Path receipt_of(const std::string& program) {
  return pocl_cache_folder() / ("clpix-" + program);
}

}  // namespace

bool pocl_cache_is_on() {
  const std::string setting = os::environment("POCL_KERNEL_CACHE");
  return setting.empty() || setting[0] == '1';
}

bool has_receipt(const std::string& program) {
  std::error_code absent;
  return fs::exists(receipt_of(program), absent);
}

void leave_receipt(const std::string& program) {
  try {
    os::create_file(
        receipt_of(program), [](const auto& /*write*/) {}, os::Readers::as_usual);
  } catch (const Error&) {
    return;
  }
}

}  // namespace clpix::cache

#include "common/console.hpp"

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "common/printable.hpp"

namespace clpix::tools {
namespace {

constexpr std::chrono::milliseconds redraw_interval{250};
constexpr std::size_t bar_width = 20;
constexpr std::size_t longest_label = 44;  // A line that wraps cannot be erased.

const char* tool_name = "clpix";
std::mutex console_mutex;
std::size_t progress_width = 0;
std::FILE* console = stderr;

void put(std::string_view text) noexcept {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), console);
}

void erase_progress() noexcept {
  if (progress_width != 0) std::fprintf(console, "\r%*s\r", static_cast<int>(progress_width), "");
  progress_width = 0;
}

void print(const char* kind, std::string_view message, std::string_view details = {}) noexcept {
  const std::lock_guard lock(console_mutex);
  erase_progress();
  std::fprintf(console, "%s: %s: ", tool_name, kind);
  try {
    put(printable(message) + "\n" + printable(details, "\n\t"));
  } catch (const std::bad_alloc&) {
    put("out of memory\n");
  }
  if (!details.empty() && details.back() != '\n') put("\n");
}

std::string shortened(const std::string& label) {
  if (label.size() <= longest_label) return label;
  std::size_t end = longest_label - 3;
  const auto inside_character = [](char c) { return (static_cast<unsigned char>(c) >> 6) == 2; };
  while (end > 0 && inside_character(label[end])) --end;
  return label.substr(0, end) + "...";
}

std::string bar(double done) {
  const auto filled = static_cast<std::size_t>(done * bar_width);
  return " [" + std::string(filled, '#') + std::string(bar_width - filled, ' ') + "] " +
         std::to_string(static_cast<int>(done * 100)) + "%";
}

}  // namespace

void set_tool_name(const char* name) noexcept {
  tool_name = name;
}
void print_note(std::string_view message) noexcept {
  print("note", message);
}
void print_warning(std::string_view message) noexcept {
  print("warning", message);
}
void print_error(std::string_view message, std::string_view details) noexcept {
  print("error", message, details);
}

ClearConsole::ClearConsole() : lock_(console_mutex) {
  erase_progress();
}

MutedLibraries::MutedLibraries() {
  const std::lock_guard lock(console_mutex);
  console = diverted_.emplace().true_stderr();
}

MutedLibraries::~MutedLibraries() {
  const std::lock_guard lock(console_mutex);
  diverted_.reset();
  console = stderr;
}

ProgressDisplay::ProgressDisplay(std::string label) : label_(std::move(label)) {
  if (stderr_is_terminal()) painter_ = std::thread([this] { redraw_until_finished(); });
}

ProgressDisplay::~ProgressDisplay() {
  {
    const std::lock_guard lock(console_mutex);
    finished_ = true;
    erase_progress();
  }
  wake_.notify_one();
  if (painter_.joinable()) painter_.join();
}

void ProgressDisplay::update(double done) {
  const std::lock_guard lock(console_mutex);
  done_ = done > 0 ? std::min(done, 1.0) : 0.0;
}

void ProgressDisplay::set_label(std::string label) {
  const std::lock_guard lock(console_mutex);
  label_ = std::move(label);
}

// A thread of its own keeps the clock running while the work blocks in a compiler or a decoder.
void ProgressDisplay::redraw_until_finished() {
  using std::chrono::steady_clock;
  const auto start = steady_clock::now();
  std::unique_lock lock(console_mutex);
  while (!wake_.wait_for(lock, redraw_interval, [this] { return finished_; })) {
    const auto time = std::chrono::duration_cast<std::chrono::seconds>(steady_clock::now() - start);
    std::string line = shortened(printable(label_)) + (done_ ? bar(*done_) : "") + " " +
                       std::to_string(time.count()) + " s";
    progress_width = std::max(progress_width, line.size());
    line.resize(progress_width, ' ');
    put("\r" + line);
  }
}

}  // namespace clpix::tools

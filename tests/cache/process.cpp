#include "process.hpp"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace {
std::function<int()> write_hook;
}

// The linker's --wrap option dictates these names.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" ssize_t __real_write(int file, const void* data, size_t size);
extern "C" __attribute__((visibility("default"))) ssize_t __wrap_write(int file, const void* data,
                                                                       size_t size) {
  if (!write_hook || file <= STDERR_FILENO) return __real_write(file, data, size);
  errno = write_hook();
  return errno != 0 ? -1 : __real_write(file, data, std::min<size_t>(size, 256));
}
// NOLINTEND(bugprone-reserved-identifier)

namespace clpix::test {
namespace {

void require(bool condition, const char* action) {
  if (!condition) throw std::runtime_error{std::string{action} + " failed"};
}

}  // namespace

Child::Child(const std::function<void()>& work) {
  std::fflush(nullptr);
  id_ = fork();
  require(id_ >= 0, "fork");
  if (id_ != 0) return;
  try {
    work();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  std::fflush(nullptr);
  _exit(testing::Test::HasFailure() ? 1 : 0);
}

Child::~Child() {
  kill();
}

int Child::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return status;
}

bool Child::succeeded() {
  return id_ != 0 && wait() == 0;
}

bool Child::kill() {
  if (id_ == 0) return false;
  ::kill(id_, SIGKILL);
  const int status = wait();
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

void Child::stop() const {
  if (id_ != 0) ::kill(id_, SIGSTOP);
}

Signal::Signal() {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "pipe");
  reader_ = ends[0];
  writer_ = ends[1];
}

Signal::~Signal() {
  close(reader_);
  close(writer_);
}

void Signal::send() const {
  require(__real_write(writer_, "!", 1) == 1, "sending a signal");
}

void Signal::wait() const {
  pollfd request{reader_, POLLIN, 0};
  char byte = 0;
  require(poll(&request, 1, 60'000) == 1 && read(reader_, &byte, 1) == 1, "waiting for a signal");
}

void become_ordinary_user() {
  constexpr uid_t nobody = 65534;
  if (geteuid() == 0) require(setgid(nobody) == 0 && setuid(nobody) == 0, "setuid");
}

WriteHook::WriteHook(std::function<int()> hook) {
  write_hook = std::move(hook);
}

WriteHook::~WriteHook() {
  write_hook = nullptr;
}

}  // namespace clpix::test

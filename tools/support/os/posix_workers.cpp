#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <memory>
#include <system_error>
#include <vector>

#include "os/workers.hpp"

namespace clpix::tools {
namespace {

using Counter = std::atomic<std::size_t>;

[[noreturn]] void fail() {
  throw std::system_error(errno, std::generic_category(), "cannot run worker processes");
}

std::shared_ptr<Counter> shared_counter() {
  void* memory =
      mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) fail();
  return {new (memory) Counter{0}, [](Counter* counter) { munmap(counter, sizeof(Counter)); }};
}

/// If the parent has gone, the next message ends the worker.
[[noreturn]] void work_and_exit(const std::function<void(const Worker&)>& work, Counter& tickets,
                                int pipe) {
  std::FILE* stream = fdopen(pipe, "w");
  const auto send = [stream](const std::string& message) {
    if (std::fprintf(stream, "%s\n", message.c_str()) < 0 || std::fflush(stream) != 0) _exit(1);
  };
  try {
    if (stream != nullptr) work({[&] { return tickets++; }, send});
  } catch (...) {
    _exit(1);
  }
  _exit(stream != nullptr ? 0 : 1);
}

/// Until every pipe has ended.
void relay(std::vector<pollfd>& pipes, const std::function<void(const std::string&)>& receive) {
  std::vector<std::string> pending(pipes.size());
  std::array<char, 4096> bytes{};
  for (std::size_t open = pipes.size(); open > 0;) {
    if (poll(pipes.data(), pipes.size(), -1) < 0) {
      if (errno == EINTR) continue;
      fail();
    }
    for (std::size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents == 0) continue;
      const ssize_t count = read(pipes[i].fd, bytes.data(), bytes.size());
      if (count <= 0) {
        close(pipes[i].fd);
        pipes[i].fd = -1;
        --open;
        continue;
      }
      pending[i].append(bytes.data(), count);
      for (std::size_t end = 0; (end = pending[i].find('\n')) != std::string::npos;) {
        receive(pending[i].substr(0, end));
        pending[i].erase(0, end + 1);
      }
    }
  }
}

}  // namespace

unsigned run_workers(unsigned count, const std::function<void(const Worker&)>& work,
                     const std::function<void(const std::string&)>& receive) {
  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignores it, no exit status can be had.
  std::fflush(nullptr);
  const std::shared_ptr<Counter> tickets = shared_counter();
  std::vector<pid_t> processes;
  std::vector<pollfd> pipes;
  for (unsigned i = 0; i < count; ++i) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) fail();
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);  // Drivers start linkers.
    pipes.push_back({ends[0], POLLIN, 0});
    processes.push_back(fork());
    if (processes.back() < 0) fail();
    if (processes.back() == 0) {
      for (const pollfd& reader : pipes) close(reader.fd);
      work_and_exit(work, *tickets, ends[1]);
    }
    close(ends[1]);
  }
  relay(pipes, receive);
  unsigned crashed = 0;
  for (const pid_t process : processes) {
    int status = 0;
    if (waitpid(process, &status, 0) != process || status != 0) ++crashed;
  }
  return crashed;
}

}  // namespace clpix::tools

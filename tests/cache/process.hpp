// Child processes, and a disk that misbehaves.
#pragma once

#include <sys/types.h>

#include <functional>

namespace clpix::test {

/// A forked process, which is killed if it is still there when this object goes.
class Child {
 public:
  /// It ends with status 0 unless `work` throws or a check in it fails.
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  bool succeeded();
  /// Returns whether it was still running.
  bool kill();
  void stop() const;

 private:
  int wait();

  pid_t id_;
};

/// Tells one process that another has reached some point. Create it before the fork.
class Signal {
 public:
  Signal();
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  void send() const;
  /// Throws if nothing comes within a minute.
  void wait() const;

 private:
  int reader_;
  int writer_;
};

/// Permissions do not bind root. In a child, this gives up being root.
void become_ordinary_user();

/// While it lives, the cache's writes go 256 bytes at a time, each after a call of `hook`.
/// A hook that returns an errno value makes the write fail with it.
class WriteHook {
 public:
  explicit WriteHook(std::function<int()> hook);
  WriteHook(const WriteHook&) = delete;
  WriteHook& operator=(const WriteHook&) = delete;
  ~WriteHook();
};

}  // namespace clpix::test

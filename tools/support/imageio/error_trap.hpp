// libpng and libjpeg report an error by a jump, since an exception may not pass through C code.
#pragma once

#include <array>
#include <csetjmp>
#include <cstdio>

namespace clpix::tools {

class ErrorTrap {
 public:
  /// Returns false if jump() ended `calls`, which therefore must own nothing with a destructor.
  template <class Calls>
  bool run(Calls calls) {
    if (setjmp(landing_) != 0) return false;
    calls();
    return true;
  }

  [[noreturn]] void jump(const char* message) {
    std::snprintf(message_.data(), message_.size(), "%s", message);
    std::longjmp(landing_, 1);
  }

  const char* message() const { return message_.data(); }

 private:
  std::jmp_buf landing_{};
  std::array<char, 256> message_{};
};

}  // namespace clpix::tools

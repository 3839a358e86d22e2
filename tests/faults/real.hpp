/// Reaches the definitions that this library hides.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace faults {

/// The next definition of `Function`. Meson builds with 64-bit offsets, so `symbol` may end in 64.
template <auto Function>
auto real(const char* symbol) {
  static const auto next = reinterpret_cast<decltype(Function)>(::dlsym(RTLD_NEXT, symbol));
  return next;
}

inline int real_open(const char* path, int flags) {
  return real<&::openat>("openat64")(AT_FDCWD, path, flags | O_CLOEXEC, 0644);
}

inline int real_close(int fd) { return real<&::close>("close")(fd); }

inline int fail_with(int error) {
  errno = error;
  return -1;
}

}  // namespace faults

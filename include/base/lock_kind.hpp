// The three kinds of advisory lock that Linux offers.
#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <string_view>

namespace mpid {

enum class LockKind : std::uint8_t { kFlock, kPosix, kOfd };
constexpr LockKind last_of(LockKind /*unused*/) { return LockKind::kOfd; }

inline constexpr std::array kAllLockKinds{LockKind::kFlock, LockKind::kPosix, LockKind::kOfd};

constexpr std::string_view name(LockKind kind) {
  constexpr std::array<std::string_view, kAllLockKinds.size()> kNames{"flock", "posix", "ofd"};
  return kNames.at(static_cast<std::size_t>(kind));
}

enum class LockMode : std::uint8_t { kExclusive, kShared, kUnlocked };

/// Whether a lock call's errno means "someone else has it". SMB says EACCES. Anything else is a failure.
constexpr bool is_refusal(int error_number) { return error_number == EAGAIN || error_number == EACCES; }

/// Whether a lock call's errno means that the mount offers no such locks.
constexpr bool is_unsupported(int error_number) {
  constexpr int kKernelNotSupported = 524;  // ENOTSUPP is internal to the kernel, but Cray DVS returns it.
  return error_number == ENOSYS || error_number == ENOLCK || error_number == EOPNOTSUPP ||
         error_number == EINVAL || error_number == kKernelNotSupported;
}

}  // namespace mpid

#include "base/ending.hpp"

#include <array>

namespace mpid {
namespace {

template <typename Enum, typename... Names>
std::string_view name_among(Enum value, Names... names) {
  static_assert(sizeof...(Names) == static_cast<std::size_t>(last_of(Enum{})) + 1);
  return std::array{names...}.at(static_cast<std::size_t>(value));
}

}  // namespace

int exit_code(const Error& cause) {
  if (cause.category == Category::kUsage || cause.category == Category::kTarget) return kExitUsage;
  return cause.stage == Stage::kStartup ? kExitStartup : kExitFailure;
}

std::string_view name(StopReason reason) {
  return name_among(reason, "done", "idle", "limit", "wall_timeout", "signal", "failure");
}

std::string_view name(Stage stage) {
  return name_among(stage, "settings", "startup", "renewal", "running", "shutdown");
}

std::string_view name(Category category) {
  return name_among(category, "usage", "observation", "not_excluded", "lock_lost", "not_released",
                    "unsupported", "not_shared", "stale_data", "single_host", "timeout", "io_error",
                    "peer_silent", "in_use", "lease_lost", "target", "interrupted", "broken_guarantee");
}

}  // namespace mpid

#include "proof/mount_checks.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "base/text.hpp"
#include "base/wire.hpp"
#include "proof/evidence.hpp"

namespace mpid {
namespace {

/// The options that govern locks and caches, and that only someone who mounts can change. All others are
/// ignored, since a kernel rewrites some by itself after a failover: addr, port, rsize, serverino and more.
// clang-format off
constexpr auto kGoverningOptions = std::to_array<std::string_view>({
    "nolock", "local_lock", "nocto", "noac", "lookupcache", "acregmin", "acregmax", "acdirmin", "acdirmax",  // NFS
    "nobrl", "forcemand", "nolease", "cache", "actimeo", "closetimeo",  // SMB; `cache` on 9p too
    "flock", "localflock", "noflock",  // Lustre
    "localflocks", "lockproto", "coherency",  // GFS2 and OCFS2
});
// clang-format on

std::string spelled_option(const Mount& mount, std::string_view option) {
  const std::optional<std::string_view> value = mount.option_value(option);
  if (!value) return fmt::format("no {}", option);
  return fmt::format("{}{}{}", option, value->empty() ? "" : "=", *value);
}

/// The source and the device are left to the litmus, which finds out whether the files are still the same. A
/// failover may change the first, and an automounter both.
std::optional<std::string> mount_difference(const Mount& before, const Mount& now) {
  // The mount table may be hidden, and a read of it may miss a line while other mounts come and go.
  if (before.point.empty() || now.point.empty()) return std::nullopt;
  if (before.kind() != now.kind())
    return fmt::format("had the type {} at start-up, and has {} now", before.kind(), now.kind());
  for (const std::string_view option : kGoverningOptions) {
    if (before.option_value(option) == now.option_value(option)) continue;
    return fmt::format("had {} at start-up, and has {} now", spelled_option(before, option),
                       spelled_option(now, option));
  }
  return std::nullopt;
}

}  // namespace

Error scratch_on_another_mount(const Mount& mount) {
  const std::string which = mount.point.empty() ? "" : fmt::format(" ({} at {})", mount.kind(), mount.point);
  return {.category = Category::kNotShared,
          .error_number = EXDEV,
          .detail = one_line("the folder of --scratch is not on the mount of DIR" + which)};
}

std::vector<Error> misplaced_directories(const std::vector<Member>& masters) {
  const auto way = [](const Member& master) { return master.capability.value().path_from_scratch; };
  const Member& root = masters.front();
  std::vector<Error> errors;
  for (const Member& master : masters) {
    if (way(master) == way(root)) continue;
    errors.push_back(
        blame(master, 0, Category::kNotShared,
              one_line(fmt::format("seen from the folder of --scratch, DIR is {} on {}, but {} on {}",
                                   way(master), describe(master), way(root), describe(root)))));
    errors.back().other_rank = root.rank;
  }
  return errors;
}

std::optional<Error> mount_change(const Member& master, Generation generation, const OpResult& result) {
  const auto fault = [&](Category category, const std::string& detail, int error_number) {
    Error error =
        blame(master, generation, category, one_line(fmt::format("on {}: {}", describe(master), detail)));
    error.error_number = error_number;
    return error;
  };
  const std::optional<MountReading> reading = wire::decode<MountReading>(result.value);
  if (!reading)
    return fault(Category::kIoError, "the mount of DIR is unknown: " + result.failed_call,
                 result.error_number);
  if (!reading->holds_scratch) {
    const Error apart = scratch_on_another_mount(reading->mount);
    return fault(apart.category, apart.detail, apart.error_number);
  }
  if (const auto difference = mount_difference(master.capability.value().mount, reading->mount))
    return fault(Category::kObservation, "the mount of DIR " + *difference, 0);
  return std::nullopt;
}

}  // namespace mpid

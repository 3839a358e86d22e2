#include "store/state_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace mpid {
namespace {

constexpr const char* kStateName = ".symcc";
constexpr const char* kStateVersion = "v1";
constexpr std::string_view kStartPrefix = "start-";

std::string start_name(campaign::Fence fence) { return fmt::format("{}{:06}", kStartPrefix, fence); }

/// The number in a name that is `prefix` and then only digits.
std::optional<std::uint64_t> number_after(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? exact_number<std::uint64_t>(name.substr(prefix.size())) : std::nullopt;
}

}  // namespace

Io<Descriptor> make_and_open_folder(const Descriptor& parent, const std::string& name) {
  if (const auto made = make_folder(parent, name); !made && made.error().number != EEXIST)
    return made.error();
  if (const auto synced = sync(parent); !synced) return synced.error();
  return open_folder(parent, name);
}

Io<std::optional<std::string>> foreign_state(const Descriptor& directory) {
  std::optional<std::string> found;
  const auto versions = open_folder(directory, kStateName);
  if (!versions && versions.error().number == ENOENT) return found;
  if (!versions) return versions.error();
  const auto listed = visit_folder(*versions, [&](std::string_view name) {
    if (number_after("v", name) && name != kStateVersion) found = fmt::format("{}/{}", kStateName, name);
  });
  if (!listed) return listed.error();
  return found;
}

Io<StateFolder> StateFolder::create(const Descriptor& directory) {
  const auto versions = make_and_open_folder(directory, kStateName);
  if (!versions) return versions.error();
  auto folder = make_and_open_folder(*versions, kStateVersion);
  if (!folder) return folder.error();
  return StateFolder(std::move(*folder));
}

Io<StateFolder> StateFolder::open(const Descriptor& directory) {
  auto folder = open_folder(directory, fmt::format("{}/{}", kStateName, kStateVersion));
  if (!folder) return folder.error();
  return StateFolder(std::move(*folder));
}

Io<Done> StateFolder::lock(LockKind kind) {
  // On NFS the kinds conflict with each other, so each has a file of its own.
  auto file = open_file(folder_, fmt::format("lock-{}", name(kind)), O_RDWR | O_CREAT);
  if (!file) return file.error();
  locks_.push_back(std::move(*file));
  return try_lock(locks_.back(), kind);
}

Io<std::vector<campaign::Fence>> StateFolder::fences() const {
  // This lists the folder, because NFS would cache a failed lookup of the next start's name.
  std::vector<campaign::Fence> found;
  const auto listed = visit_folder(folder_, [&](std::string_view name) {
    const auto fence = number_after(kStartPrefix, name);
    if (fence && name == start_name(*fence)) found.push_back(*fence);
  });
  if (!listed) return listed.error();
  std::ranges::sort(found);
  return found;
}

Io<campaign::Fence> StateFolder::acquire_fence() const {
  const auto earlier = fences();
  if (!earlier) return earlier.error();
  for (campaign::Fence fence = earlier->empty() ? 1 : earlier->back() + 1;; ++fence) {
    const auto made = make_folder(folder_, start_name(fence));
    if (!made && made.error().number == EEXIST) continue;
    if (!made) return made.error();
    if (const auto synced = sync(folder_); !synced) return synced.error();
    return fence;
  }
}

Io<Descriptor> StateFolder::open_start(campaign::Fence fence) const {
  return open_folder(folder_, start_name(fence));
}

}  // namespace mpid

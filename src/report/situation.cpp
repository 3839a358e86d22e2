#include "report/situation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/wording.hpp"

namespace mpid {
namespace {

bool fits(const Remedy& remedy, const Mount& mount) {
  if (!mount.kind().starts_with(remedy.type)) return false;
  return remedy.option.empty() || mount.has_option(remedy.option);
}

template <typename Test>
std::vector<std::string> hosts_where(const std::vector<Member>& members, Test test) {
  std::vector<std::string> hosts;
  for (const Member& member : members) {
    if (member.capability && test(member.capability->mount)) hosts.push_back(member.host);
  }
  return hosts;
}

}  // namespace

Situation::Situation(const Error& error, const HintContext& context) : error_(error), context_(context) {
  if (error.category == Category::kNotExcluded && error.lock_kind) {
    const auto found = context.suspect_hosts.find(*error.lock_kind);
    if (found != context.suspect_hosts.end()) suspect_ = found->second;
  }
  for (const Member& member : context.members) {
    const bool named = !error.rank || member.rank == error.rank || member.rank == error.other_rank;
    if (suspect_.empty() ? !named : member.host != suspect_) continue;
    if (!member.host.empty()) hosts_.push_back(member.host);
    if (member.capability) mounts_.push_back(&member.capability->mount);
  }
  if (hosts_.empty() && !error.host.empty()) hosts_.push_back(error.host);
  if (!mounts_.empty()) return;
  // A worker has no probe, and a probe may fail before it finds the mount. The others' is the best guess.
  for (const Member& member : context.members) {
    if (member.capability) mounts_.push_back(&member.capability->mount);
  }
}

std::string Situation::folder() const {
  return context_.directory.empty() ? "the folder" : printable(context_.directory);
}

// A failed observation may have its errno only in the text of its detail.
bool Situation::has_errno(int number) const {
  return error_.error_number == number ||
         error_.detail.find(fmt::format("(errno {})", number)) != std::string::npos;
}

bool Situation::is_on(std::string_view type) const {
  return std::ranges::any_of(mounts_, [&](const Mount* mount) { return mount->kind().starts_with(type); });
}

bool Situation::caches_nfs_names() const { return std::ranges::any_of(mounts_, &Mount::caches_nfs_names); }

bool Situation::may_be_on_nfs3() const { return std::ranges::any_of(mounts_, &Mount::may_be_nfs3); }

std::string Situation::say(std::string_view cure) const { return say(cure, hosts_); }

std::string Situation::say(std::string_view cure, const std::vector<std::string>& hosts) const {
  return fmt::format(fmt::runtime(cure), fmt::arg("folder", folder()),
                     fmt::arg("scratch", printable(context_.scratch)),
                     fmt::arg("word", context_.directory.empty() ? "." : shell_word(context_.directory)),
                     fmt::arg("hosts", hosts.empty() ? "each host" : host_ranges(hosts)));
}

std::optional<std::string> Situation::first_of(std::span<const Remedy> remedies) const {
  for (const Remedy& remedy : remedies) {
    const auto fitting = [&](const Mount& mount) { return fits(remedy, mount); };
    if (remedy.kind && remedy.kind != error_.lock_kind) continue;
    if (std::ranges::none_of(mounts_, [&](const Mount* mount) { return fitting(*mount); })) continue;
    return say(remedy.cure, remedy.option.empty() ? hosts_ : hosts_where(context_.members, fitting));
  }
  return std::nullopt;
}

std::string Situation::hosts_with_local_disk() const {
  return host_ranges(
      hosts_where(context_.members, [](const Mount& mount) { return is_local_file_system(mount.type); }));
}

bool is_local_file_system(std::string_view type) {
  static constexpr std::array<std::string_view, 8> kLocalTypes{"ext2", "ext3",  "ext4",  "xfs",
                                                               "zfs",  "btrfs", "tmpfs", "overlay"};
  return std::ranges::count(kLocalTypes, type) > 0;
}

}  // namespace mpid

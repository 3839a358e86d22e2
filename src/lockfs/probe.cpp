#include "lockfs/probe.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <tuple>

#include "lockfs/lock_process.hpp"
#include "lockfs/mount_table.hpp"
#include "lockfs/placement.hpp"
#include "os/clock.hpp"
#include "os/entropy.hpp"
#include "proof/scratch_names.hpp"

namespace mpid {
namespace {

constexpr std::chrono::milliseconds kRetryPause{2};

/// Whether a check has passed, and why not.
using Checked = Result<Done>;

template <typename Value>
Checked checked(const Io<Value>& result) {
  return result ? Checked(Done{}) : result.error().as(Category::kObservation);
}

struct ProbeFile {
  const Descriptor& folder;
  std::string name;
};

Checked create(const ProbeFile& path, std::string_view content, bool synced) {
  auto file = open_file(path.folder, path.name, O_WRONLY | O_CREAT | O_EXCL);
  Io<Done> step = file ? write_at(*file, content, 0) : file.error();
  if (step && synced) step = sync(*file);
  return checked(step ? file->close() : step);
}

Checked expect_content(const ProbeFile& path, std::string_view content) {
  const auto file = open_file(path.folder, path.name, O_RDONLY);
  const auto found = file ? read_at(*file, 0, content.size() + 1) : file.error();
  if (found && *found != content) return local_error(path.name + " does not hold what was put there");
  return checked(found);
}

Checked expect_gone(const ProbeFile& path) {
  const auto found = status(path.folder, path.name);
  if (found) return local_error(path.name + " still exists");
  return found.error().number == ENOENT ? Done{} : checked(found);
}

Checked check_replace(const ProbeFile& from, const ProbeFile& to) {
  Checked step = create(to, "old", false);
  if (step) step = create(from, "new", false);
  if (step) step = checked(rename(from.folder, from.name, to.folder, to.name));
  if (step) step = expect_content(to, "new");
  return step ? expect_gone(from) : step;
}

Checked check_cross_directory_replace(const Descriptor& scratch) {
  if (Checked made = checked(make_folder(scratch, "inner")); !made) return made;
  Checked replaced = check_replace({scratch, "inner/from"}, {scratch, "crossed"});
  std::ignore = remove_scratch_folder(scratch, "inner");
  return replaced;
}

Checked check_publication(const Descriptor& scratch, const Descriptor& directory) {
  const ProbeFile published{directory, scratch.name() + std::string(kPublishedSuffix)};
  Checked replaced = check_replace({scratch, "unpublished"}, published);
  std::ignore = unlink(directory, published.name);
  return replaced;
}

// SMB's client keeps a file open for a while after `close`, and meanwhile gives EINVAL for any other name of
// it. Removing the first name makes the client close it at once.
Checked check_hard_link(const Descriptor& scratch) {
  Checked step = create({scratch, "linked"}, "linked", false);
  if (step) step = checked(link(scratch, "linked", scratch, "link"));
  if (!step) return step;
  step = expect_content({scratch, "link"}, "linked");
  if (step || step.error().error_number != EINVAL || !unlink(scratch, "linked")) return step;
  return expect_content({scratch, "link"}, "linked");
}

Checked check_durable_unlink(const Descriptor& scratch) {
  Checked step = create({scratch, "doomed"}, "doomed", false);
  if (step) step = checked(unlink(scratch, "doomed"));
  if (step) step = checked(sync(scratch));
  return step ? expect_gone({scratch, "doomed"}) : step;
}

/// A mount that refuses a lock which nobody holds counts as not supporting that kind of lock.
Error lock_error(const IoError& error) {
  const bool no_locks = is_unsupported(error.number) || is_refusal(error.number);
  return error.as(no_locks ? Category::kUnsupported : Category::kObservation);
}

Checked check_exclusion(const Descriptor& file, LockProcess& child, LockKind kind) {
  if (const auto locked = try_lock(file, kind); !locked) return lock_error(locked.error());
  const auto attempt = child.try_lock();
  if (!attempt || is_refusal(*attempt)) return checked(attempt);
  if (*attempt == 0)
    return local_error(fmt::format("two processes on one host both got the {} lock", name(kind)));
  return lock_error({fmt::format("a second process's {} lock", name(kind)), file.name(), *attempt});
}

Checked await_release(const Descriptor& file, LockProcess& child, LockKind kind, const Deadline& deadline) {
  for (;; std::this_thread::sleep_for(kRetryPause)) {
    const auto attempt = child.try_lock();
    if (!attempt || *attempt == 0) return checked(attempt);
    const IoError failed{fmt::format("after the unlock, a second process's {} lock", name(kind)), file.name(),
                         *attempt};
    if (!is_refusal(*attempt)) return lock_error(failed);
    if (deadline.passed()) return failed.as(Category::kNotReleased);
  }
}

/// Checks exclusion and release, and gives the first failure of each. Without exclusion, a release cannot be
/// shown. All kinds are released before any is waited for, so that late releases do not add up.
std::pair<Checked, Checked> check_locks(const Descriptor& scratch, const std::vector<LockKind>& kinds,
                                        const Deadline& deadline) {
  struct Released {
    LockKind kind;
    Descriptor file;
    std::unique_ptr<LockProcess> child;
  };
  std::vector<Released> released;
  Checked exclusion = Done{};
  Checked release = Done{};
  const auto keep_first = [](Checked& kept, const Checked& step, LockKind kind) {
    if (!kept || step) return;
    Error error = step.error();
    error.lock_kind = kind;
    kept = error;
  };
  for (const LockKind kind : kinds) {
    const std::string file_name = fmt::format("{}-lock", name(kind));
    auto child = LockProcess::start(scratch, file_name, kind);
    auto file = child ? open_file(scratch, file_name, O_RDWR | O_CREAT | O_EXCL) : child.error();
    Checked step = file ? check_exclusion(*file, **child, kind) : checked(file);
    keep_first(exclusion, step, kind);
    if (step) step = checked(unlock(*file, kind));
    keep_first(release, step, kind);
    if (step) released.push_back({kind, std::move(*file), std::move(*child)});
  }
  for (const auto& [kind, file, child] : released)
    keep_first(release, await_release(file, *child, kind, deadline), kind);
  return {exclusion, release};
}

/// In the order of ProbeCheck.
std::vector<Checked> run_checks(const Descriptor& directory, const Descriptor& scratch,
                                const ProbeConfig& config) {
  const Deadline deadline(config.release_timeout);
  std::vector<Checked> checks{create({scratch, "synced"}, "synced", true),
                              checked(sync(scratch)),
                              check_replace({scratch, "replacement"}, {scratch, "replaced"}),
                              check_cross_directory_replace(scratch),
                              check_publication(scratch, directory),
                              check_hard_link(scratch),
                              check_durable_unlink(scratch)};
  const auto [exclusion, release] = check_locks(scratch, config.kinds, deadline);
  checks.insert(checks.end(), {exclusion, release});
  return checks;
}

bool is_on_smb(const Descriptor& folder) {
  constexpr std::uint32_t kCifsMagic = 0xFF534D42;
  constexpr std::uint32_t kSmb2Magic = 0xFE534D42;
  const std::uint32_t magic = file_system_magic(folder);
  return magic == kCifsMagic || magic == kSmb2Magic;
}

/// How long a removed file may stay in its folder, because some client has yet to really close it. FUSE does
/// so a few milliseconds after `close` returns. SMB waits for `closetimeo`: 1 s, and on some kernels 5 s.
Seconds time_for_late_closes(const Descriptor& folder) { return Seconds(is_on_smb(folder) ? 6 : 0.3); }

void remove_empty_subfolders(const Descriptor& parent, const std::string& name) {
  const auto folder = open_folder(parent, name);
  const auto entries = folder ? list_folder(*folder) : folder.error();
  if (!entries) return;
  for (const std::string& entry : *entries) std::ignore = remove_folder(*folder, entry);
}

}  // namespace

ProbeReport probe_file_system(const ProbeConfig& config) {
  const Result<std::string> way =
      config.scratch.empty() ? std::string() : path_from_scratch(config.directory, config.scratch);
  if (!way) return {.error = way.error()};
  const auto directory = open_folder(config.probe_parent());
  const auto mount = directory ? mount_of(*directory) : directory.error();
  if (!mount) return {.error = checked(mount).error()};

  const std::string scratch_name =
      std::string(kProbePrefix) + random_name() + owner_mark(config.process_table, ::getpid());
  const auto made = make_folder(*directory, scratch_name);
  const auto scratch = made ? open_folder(*directory, scratch_name) : made.error();
  const std::vector<Checked> checks = scratch ? run_checks(*directory, *scratch, config)
                                              : std::vector<Checked>(kProbeChecks, checked(scratch));
  if (made) std::ignore = remove_scratch_folder(*directory, scratch_name);
  ProbeReport report = judge_probe(*mount, checks, config.relies_on_durability);
  report.capability.value().path_from_scratch = *way;
  if (!scratch) report.error = checked(scratch).error();
  return report;
}

Io<Done> remove_scratch_folder(const Descriptor& parent, const std::string& name) {
  constexpr Seconds kLongestPause{0.1};
  // Samba answers ENOENT if a late close takes a file away while it checks whether the folder is empty.
  const auto still_full = [&](const Io<Done>& removal) {
    const int number = removal ? 0 : removal.error().number;
    return number == ENOTEMPTY || (number == ENOENT && status(parent, name));
  };
  auto removed = remove_flat_folder(parent, name);
  Seconds time_left = still_full(removed) ? time_for_late_closes(parent) : Seconds{};
  for (Seconds pause = kRetryPause; still_full(removed) && time_left > Seconds{};
       pause = std::min(2 * pause, kLongestPause)) {
    remove_empty_subfolders(parent, name);
    std::this_thread::sleep_for(pause);
    time_left -= pause;
    removed = remove_flat_folder(parent, name);
  }
  return removed || (removed.error().number == ENOENT && !still_full(removed)) ? Done{} : removed;
}

}  // namespace mpid

#include "storage/probe.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/text.hpp"
#include "storage/entropy.hpp"
#include "storage/lock_process.hpp"
#include "storage/mount_table.hpp"

namespace mpid {
namespace {

constexpr std::chrono::milliseconds kRetryPause{2};

/// What is wrong, if anything.
using Flaw = std::optional<LocalError>;

LocalError flaw(const IoError& error) { return {error.text(), Category::kObservation, error.number}; }

template <typename Value>
Flaw flaw_in(const Io<Value>& result) {
  return result ? Flaw{} : flaw(result.error());
}

struct Place {
  const Descriptor& folder;
  std::string name;
};

Flaw create(const Place& place, std::string_view content, bool synced) {
  auto file = open_file(place.folder, place.name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return flaw(file.error());
  if (Flaw failed = flaw_in(write_at(*file, content, 0))) return failed;
  if (Flaw failed = synced ? flaw_in(sync(*file)) : Flaw{}) return failed;
  return flaw_in(file->close());
}

Flaw expect_content(const Place& place, std::string_view content) {
  const auto file = open_file(place.folder, place.name, O_RDONLY);
  if (!file) return flaw(file.error());
  const auto found = read_at(*file, 0, content.size() + 1);
  if (!found) return flaw(found.error());
  return *found == content ? Flaw{} : LocalError{place.name + " does not hold what was put there"};
}

Flaw expect_gone(const Place& place) {
  const auto found = status(place.folder, place.name);
  if (found) return LocalError{place.name + " still exists"};
  return found.error().number == ENOENT ? Flaw{} : flaw(found.error());
}

Flaw check_replace(const Place& from, const Place& to) {
  if (Flaw failed = create(to, "old", false)) return failed;
  if (Flaw failed = create(from, "new", false)) return failed;
  if (Flaw failed = flaw_in(rename(from.folder, from.name, to.folder, to.name))) return failed;
  if (Flaw failed = expect_content(to, "new")) return failed;
  return expect_gone(from);
}

Flaw check_cross_directory_replace(const Descriptor& scratch) {
  if (Flaw failed = flaw_in(make_folder(scratch, "inner"))) return failed;
  Flaw failed = check_replace({scratch, "inner/from"}, {scratch, "crossed"});
  std::ignore = remove_scratch_folder(scratch, "inner");
  return failed;
}

Flaw check_publication(const Descriptor& scratch, const Descriptor& directory) {
  const Place published{directory, scratch.name() + ".published"};
  Flaw failed = check_replace({scratch, "unpublished"}, published);
  std::ignore = unlink(directory, published.name);
  return failed;
}

Flaw check_hard_link(const Descriptor& scratch) {
  if (Flaw failed = create({scratch, "linked"}, "linked", false)) return failed;
  if (Flaw failed = flaw_in(link(scratch, "linked", scratch, "link"))) return failed;
  return expect_content({scratch, "link"}, "linked");
}

Flaw check_durable_unlink(const Descriptor& scratch) {
  if (Flaw failed = create({scratch, "doomed"}, "doomed", false)) return failed;
  if (Flaw failed = flaw_in(unlink(scratch, "doomed"))) return failed;
  if (Flaw failed = flaw_in(sync(scratch))) return failed;
  return expect_gone({scratch, "doomed"});
}

/// A free lock that is refused says as much as ENOSYS: this mount has no such locks to give.
LocalError lock_flaw(const IoError& error) {
  LocalError failed = flaw(error);
  if (is_unsupported(error.number) || is_refusal(error.number)) failed.category = Category::kUnsupported;
  return failed;
}

Flaw check_exclusion(const Descriptor& file, LockProcess& rival, LockKind kind) {
  if (const auto locked = try_lock(file, kind); !locked) return lock_flaw(locked.error());
  const auto attempt = rival.try_lock();
  if (!attempt) return flaw(attempt.error());
  if (*attempt == 0)
    return LocalError{fmt::format("two processes on one host both got the {} lock", name(kind))};
  if (is_refusal(*attempt)) return std::nullopt;
  return lock_flaw({fmt::format("a second process's {} lock", name(kind)), file.name(), *attempt});
}

Flaw await_release(const Descriptor& file, LockProcess& rival, LockKind kind, Instant deadline) {
  while (true) {
    const auto attempt = rival.try_lock();
    if (!attempt) return flaw(attempt.error());
    if (*attempt == 0) return std::nullopt;
    LocalError failed = lock_flaw(
        {fmt::format("after the unlock, a second process's {} lock", name(kind)), file.name(), *attempt});
    if (!is_refusal(*attempt)) return failed;
    failed.category = Category::kNotReleased;
    if (std::chrono::steady_clock::now() >= deadline) return failed;
    std::this_thread::sleep_for(kRetryPause);
  }
}

/// The first flaws of exclusion and of release. Without exclusion, a release cannot be shown. All kinds are
/// released before any is waited for, so that late releases do not add up.
std::pair<Flaw, Flaw> check_locks(const Descriptor& scratch, const std::vector<LockKind>& kinds,
                                  Instant deadline) {
  struct Released {
    LockKind kind;
    Descriptor file;
    std::unique_ptr<LockProcess> rival;
  };
  std::vector<Released> released;
  Flaw exclusion;
  Flaw release;
  const auto keep_first = [](Flaw& kept, const Flaw& found, LockKind kind) {
    if (kept || !found) return;
    kept = found;
    kept->lock_kind = kind;
  };
  for (const LockKind kind : kinds) {
    const std::string file_name = fmt::format("{}-lock", name(kind));
    auto rival = LockProcess::start(scratch, file_name, kind);
    auto file = rival ? open_file(scratch, file_name, O_RDWR | O_CREAT | O_EXCL) : rival.error();
    Flaw found = file ? check_exclusion(*file, **rival, kind) : flaw(file.error());
    keep_first(exclusion, found, kind);
    if (!found) found = flaw_in(unlock(*file, kind));
    keep_first(release, found, kind);
    if (!found) released.push_back({kind, std::move(*file), std::move(*rival)});
  }
  for (const auto& [kind, file, rival] : released)
    keep_first(release, await_release(file, *rival, kind, deadline), kind);
  return {exclusion, release};
}

/// In the order of ProbeCheck.
std::vector<Flaw> run_checks(const Descriptor& directory, const Descriptor& scratch, const ProbePlan& plan) {
  const Instant deadline = std::chrono::steady_clock::now() + plan.release_patience;
  std::vector<Flaw> flaws{create({scratch, "synced"}, "synced", true),
                          flaw_in(sync(scratch)),
                          check_replace({scratch, "replacement"}, {scratch, "replaced"}),
                          check_cross_directory_replace(scratch),
                          check_publication(scratch, directory),
                          check_hard_link(scratch),
                          check_durable_unlink(scratch)};
  const auto [exclusion, release] = check_locks(scratch, plan.kinds, deadline);
  flaws.insert(flaws.end(), {exclusion, release});
  return flaws;
}

/// Every command writes to DIR, so a full one is fatal whichever check met it.
bool fatal(ProbeCheck check, const LocalError& error, const ProbePlan& plan) {
  return plan.relies_on_durability || check >= ProbeCheck::kAdvisoryLockExclusion ||
         error.error_number == ENOSPC || error.error_number == EDQUOT;
}

}  // namespace

ProbeReport probe_file_system(const ProbePlan& plan) {
  const auto directory = open_folder(plan.directory);
  if (!directory) return {.error = flaw(directory.error())};
  const auto mount = mount_of(*directory);
  if (!mount) return {.error = flaw(mount.error())};

  const std::string scratch_name = ".symcc-probe-" + random_name();
  const auto made = make_folder(*directory, scratch_name);
  auto scratch = made ? open_folder(*directory, scratch_name) : made.error();
  const std::vector<Flaw> flaws = scratch ? run_checks(*directory, *scratch, plan)
                                          : std::vector<Flaw>(kProbeChecks, flaw(scratch.error()));
  if (made) std::ignore = remove_scratch_folder(*directory, scratch_name);

  Capability capability{*mount};
  Flaw error = flaw_in(scratch);
  for (const Flaw& found : flaws) {
    const auto check = static_cast<ProbeCheck>(capability.checks.size());
    const LocalError about = found.value_or(LocalError{});
    capability.checks.push_back({check, !found, about.lock_kind, about.error_number, one_line(about.text)});
    if (found && !error && fatal(check, about, plan)) {
      error = about;
      error->text = fmt::format("{}: {}", name(check), about.text);
    }
  }
  return {capability, error};
}

// FUSE closes a file a few milliseconds after `close` returns, and until then hides it instead of removing
// it.
Io<Done> remove_scratch_folder(const Descriptor& parent, const std::string& name) {
  constexpr int kAttempts = 8;
  for (int attempt = 1;; ++attempt) {
    auto removed = remove_flat_folder(parent, name);
    if (removed || removed.error().number != ENOTEMPTY || attempt == kAttempts) return removed;
    std::this_thread::sleep_for(kRetryPause * attempt * attempt);
  }
}

}  // namespace mpid

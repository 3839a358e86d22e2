// The settings of a job, checked and complete. Rank 0 reads them, and every other rank gets its copy.
#pragma once

#include "base/lock_kind.hpp"
#include "base/log_line.hpp"
#include "campaign/config.hpp"
#include "job/guard_link.hpp"
#include "proof/applications.hpp"
#include "proof/witness_disk.hpp"

namespace mpid {

enum class Command : std::uint8_t { kWatch, kCheck, kRun, kAudit };
constexpr Command last_of(Command /*unused*/) { return Command::kAudit; }

struct Settings {
  Command command = Command::kWatch;
  std::string directory{};                         ///< DIR, absolute.
  std::vector<std::string> further_directories{};  ///< `audit` takes several.
  std::string scratch{};                           ///< Absolute, or empty if the scratch files go to DIR.
  std::string root_mark{};                         ///< The `owner_mark` of rank 0, which fills it in.
  bool probe = true;
  Seconds local_probe_timeout{};
  Seconds probe_timeout{};  ///< As given; the job itself applies the cap of the lease.
  Seconds interval{};       ///< 0 turns renewal off.
  double jitter = 0;
  std::uint64_t max_contenders = 1;
  std::vector<LockKind> locks{};  ///< Not empty, without repeats, in the order of LockKind.
  bool require_cross_host = false;
  std::vector<Guarantee> guarantees{};      ///< The other words of --require.
  std::vector<Application> applications{};  ///< `locks` has their kinds.
  Seconds guarantee_timeout{};
  std::vector<UserId> trusted_witnesses{};  ///< Empty if none is to be used.
  Epoch epoch{};
  std::uint64_t workers_per_master = 1;
  Seconds wall_timeout{};  ///< 0 for none.
  std::optional<std::uint64_t> max_generations{};
  Seconds shutdown_grace{};
  std::string metrics_file{};  ///< Empty for standard output.
  LogLevel log_level = LogLevel::kInfo;
  std::uint32_t rehearse = 0;  ///< The number of pretend hosts, or 0.
  CampaignSettings campaign{};
  std::optional<GuardLink> guard{};  ///< If the job is the daemon of a guard.

  [[nodiscard]] std::vector<std::string> folders() const {
    std::vector<std::string> all = further_directories;
    all.insert(all.begin(), directory);
    return all;
  }
  [[nodiscard]] bool proves_once() const { return command == Command::kCheck || command == Command::kAudit; }
  [[nodiscard]] bool has_wardens() const { return guard && guard->stop_signal != 0; }

  auto fields() {
    return std::tie(command, directory, further_directories, scratch, root_mark, probe, local_probe_timeout,
                    probe_timeout, interval, jitter, max_contenders, locks, require_cross_host, guarantees,
                    applications, guarantee_timeout, trusted_witnesses, epoch, workers_per_master,
                    wall_timeout, max_generations, shutdown_grace, metrics_file, log_level, rehearse,
                    campaign, guard);
  }
};

}  // namespace mpid

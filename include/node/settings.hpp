// The settings of a job, checked and complete. Rank 0 reads them, and every other rank gets its copy.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/digest.hpp"
#include "base/lock_kind.hpp"
#include "base/log_line.hpp"
#include "base/time.hpp"

namespace mpid {

enum class Command : std::uint8_t { kWatch, kCheck, kRun };
constexpr Command last_of(Command /*unused*/) { return Command::kRun; }

/// What `run` adds. Folders are absolute, since ranks need not share a working directory.
struct CampaignSettings {
  std::vector<std::string> target{};  ///< The program and its arguments, as typed.
  std::string working_directory{};    ///< Rank 0's.
  std::string input_directory{};
  std::string failed_directory{};  ///< DIR unless -f is given.
  Seconds run_timeout{};
  Seconds max_idle{};
  Seconds lease_ttl{};
  std::optional<std::uint64_t> max_runs{};
  std::optional<std::uint64_t> max_corpus{};
  std::optional<std::uint64_t> memory_limit{};  ///< Bytes.
  bool solver_map = true;
  std::uint64_t input_max_bytes = 0;
  std::uint64_t result_max_bytes = 0;
  std::uint64_t result_max_objects = 0;

  auto fields() {
    return std::tie(target, working_directory, input_directory, failed_directory, run_timeout, max_idle,
                    lease_ttl, max_runs, max_corpus, memory_limit, solver_map, input_max_bytes,
                    result_max_bytes, result_max_objects);
  }
};

struct Settings {
  Command command = Command::kWatch;
  std::string directory{};  ///< DIR, absolute.
  bool probe = true;
  Seconds local_probe_timeout{};
  Seconds probe_timeout{};  ///< As given; the job itself applies the cap of the lease.
  Seconds interval{};       ///< 0 turns renewal off.
  double jitter = 0;
  std::uint64_t max_contenders = 1;
  std::vector<LockKind> locks{};  ///< Not empty, without repeats, in the order of LockKind.
  bool require_cross_host = false;
  bool require_fresh_data = false;
  Epoch epoch{};
  std::uint64_t workers_per_master = 1;
  Seconds wall_timeout{};  ///< 0 for none.
  std::optional<std::uint64_t> max_generations{};
  Seconds shutdown_grace{};
  std::string metrics_file{};  ///< Empty for standard output.
  LogLevel log_level = LogLevel::kInfo;
  std::uint32_t rehearse = 0;  ///< The number of pretend hosts, or 0.
  CampaignSettings campaign{};

  auto fields() {
    return std::tie(command, directory, probe, local_probe_timeout, probe_timeout, interval, jitter,
                    max_contenders, locks, require_cross_host, require_fresh_data, epoch, workers_per_master,
                    wall_timeout, max_generations, shutdown_grace, metrics_file, log_level, rehearse,
                    campaign);
  }
};

}  // namespace mpid

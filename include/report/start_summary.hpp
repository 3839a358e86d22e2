// What the records of one start say, in bounded memory.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.hpp"
#include "base/time.hpp"
#include "base/work_counts.hpp"

namespace mpid {

/// An error read from a record. Names stay strings, since a later release may add categories.
struct RecordedError {
  std::string category{};
  std::string lock_kind{};
  std::string host{};
  Generation generation = 0;
  std::string detail{};
  std::string hint{};
};

struct RecordedRenewals {
  Seconds maximum_interval{};
  Seconds next_interval{};
  Seconds timeout{};
  std::uint64_t successes = 0;
  std::uint64_t failures = 0;
  std::optional<std::uint64_t> undecided{};  ///< Only by witness.
};

struct RecordedEnding {
  int exit_code = 0;
  std::string stop_reason{};
};

struct RecordedCoverage {
  std::uint64_t edges = 0;
  std::uint64_t features = 0;
  std::optional<Seconds> last_find_at{};
  std::vector<std::uint64_t> edges_over_time{};
  Seconds uptime{};
  std::uint64_t capped_runs = 0;
};

struct RecordedSync {
  std::uint64_t imported = 0;
  std::uint64_t exported = 0;
};

/// One start of a job. Its times are seconds since 1970, by the clock of rank 0.
struct StartSummary {
  static constexpr std::size_t kProofTimesKept = 40;

  std::string id{};
  std::string epoch{};
  std::string directory{};
  std::string batch_job_id{};
  std::uint64_t hosts = 0;   ///< 0 if the records that tell are gone.
  std::string host_names{};  ///< As in "node[1-4]".
  std::string witness{};     ///< The host of the last one that it was proved against.
  bool on_own_host = false;  ///< It has a rank on the host that the reader was made with.
  Seconds started_at{};
  Seconds last_heard_at{};
  std::optional<Seconds> last_proved_at{};
  std::optional<Seconds> last_generation_at{};  ///< Later than that if no witness has testified in it.
  std::optional<Generation> generation{};       ///< The last one that passed.
  bool proof_failed = false;
  bool verified = false;
  bool synthetic = false;
  std::optional<bool> data_coherent{};
  std::vector<double> proof_seconds{};  ///< Of the last few generations that passed.
  std::optional<RecordedRenewals> renewals{};
  std::optional<WorkCounts> work{};
  double runs_per_second = 0;
  std::optional<RecordedCoverage> coverage{};
  std::optional<RecordedSync> afl_sync{};
  std::optional<RecordedError> cause{};
  std::optional<RecordedEnding> ending{};
  std::string unknown_schema{};  ///< Set by a record of a later release. The summary may then be wrong.
};

/// A processor name and a boot id.
using HostKey = std::pair<std::string, std::string>;

/// Adds what a record says to the summary of its start. It throws if a field is missing or mistyped.
void read_record(const nlohmann::json& record, const HostKey& own_host, StartSummary& start);

/// A symcc-recap-v1 record, from which `read_record` restores what a new file of records would lack.
std::string recap_json(const StartSummary& start);

}  // namespace mpid

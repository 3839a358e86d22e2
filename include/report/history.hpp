// Reads records back: what a stream of lines says about the last start in it. Its memory is bounded.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.hpp"
#include "base/time.hpp"
#include "base/work_counts.hpp"

namespace mpid {

/// An error as a record tells it. Its words are kept as they are, since a later release may have more.
struct ToldError {
  std::string category{};
  std::string lock_kind{};
  std::string host{};
  Generation generation = 0;
  std::string detail{};
  std::string hint{};
};

struct ToldRenewals {
  Seconds maximum_interval{};
  Seconds next_interval{};
  Seconds timeout{};
  std::uint64_t successes = 0;
  std::uint64_t failures = 0;
};

struct ToldEnding {
  int exit_code = 0;
  std::string stop_reason{};
};

/// One start of a job. Its times are seconds since 1970, by the clock of rank 0.
struct Start {
  static constexpr std::size_t kProofTimesKept = 40;

  std::string id{};
  std::string epoch{};
  std::string directory{};
  std::string batch_job_id{};
  std::uint64_t hosts = 0;
  Seconds last_heard_at{};
  std::optional<Seconds> last_proved_at{};
  std::optional<Generation> generation{};  ///< The last one that passed.
  bool proof_failed = false;
  bool verified = false;
  bool synthetic = false;
  std::optional<bool> data_coherent{};
  std::vector<double> proof_seconds{};  ///< Of the last few generations that passed.
  std::optional<ToldRenewals> renewals{};
  std::optional<WorkCounts> work{};
  double runs_per_second = 0;
  std::optional<ToldError> cause{};
  std::optional<ToldEnding> ending{};
  std::string unknown_schema{};  ///< A record of a later release, without which the rest may mislead.
};

class History {
 public:
  /// Longer lines are passed over. Start-up writes about a kilobyte for each host.
  static constexpr std::size_t kLongestLine = std::size_t{32} << 20U;

  /// Takes the next piece of the stream. Whatever is no whole record is passed over.
  void feed(std::string_view bytes);
  /// At the end of the stream: a last line that lacks only its line break counts too.
  void finish();

  /// None before the first record that names a start.
  const std::optional<Start>& last_start();
  /// How many lines were found to begin like a record, yet to be none.
  [[nodiscard]] std::uint64_t damaged() const { return damaged_; }

 private:
  /// Parsing is what takes the time, and most records of a long job are superseded by later ones of their
  /// kind. So such records wait in a queue, and leave it unread if enough of their kind have come behind
  /// them.
  struct Waiting {
    std::size_t kind;
    std::string line;
  };

  void take_line(std::string_view line);
  void advance_queue(std::size_t length);
  void read_record(std::string_view line);
  void take_record(const nlohmann::json& record);

  std::string partial_;
  bool overlong_ = false;
  std::deque<Waiting> queue_;
  std::array<std::size_t, 3> waiting_of_kind_{};
  std::optional<Start> start_;
  std::deque<std::string> earlier_ids_;
  std::uint64_t damaged_ = 0;
  bool last_record_is_ours_ = true;
};

}  // namespace mpid

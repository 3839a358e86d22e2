// A master's part in the proof. It has no renewal timer: it does what the root orders, if the order belongs
// to the very next generation of this job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "proof/actions.hpp"
#include "proof/charter.hpp"

namespace mpid {

class Participant {
 public:
  explicit Participant(Charter charter) : charter_(std::move(charter)) {}

  Actions receive(const Summons& summons, Instant now);
  Actions receive(const Order& order, Instant now);
  Actions receive(const Ruling& ruling, Instant now);
  /// `current_call` is what the rank's disk thread is in, if anything.
  Actions receive(const Inquiry& inquiry, const std::string& current_call, Instant now);

  Actions observed(Observation observation);
  Actions performed(std::uint64_t ticket, std::vector<Finding> findings, Instant now);
  Actions tick(Instant now);
  /// Takes no further part. A generation in flight is neither a success nor a failure.
  void halt();

  [[nodiscard]] Instant next_tick() const { return retry_at_; }
  [[nodiscard]] bool proved() const { return proved_; }
  /// When the root's next request is to be expected. It only serves to listen more closely.
  [[nodiscard]] Instant expected_at() const;
  [[nodiscard]] std::optional<RenewalMetrics> metrics() const;
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  [[nodiscard]] bool in_flight(const Heading& heading) const;
  Actions drop();
  Actions start(std::vector<Task> tasks, Instant now);
  Actions answer();

  Charter charter_;
  Generation next_generation_ = 0;
  bool proved_ = false;
  bool halted_ = false;
  std::uint64_t dropped_ = 0;
  std::optional<RenewalSchedule> schedule_;
  std::optional<Digest> members_;

  std::optional<Heading> heading_;  // Of the latest phase of the generation in flight.
  bool owes_answer_ = false;
  Digest transcript_;
  std::vector<Task> closings_;  // For the files that this generation has released.

  std::uint64_t ticket_ = 0;
  std::vector<Task> tasks_;  // Those that the ticket stands for.
  Instant started_at_;
  bool alarm_raised_ = false;
  std::vector<Finding> settled_;
  std::vector<Finding> refused_;  // Locks that were released but have not come yet.
  Seconds retry_pause_{};
  Instant retry_at_ = kNever;
};

}  // namespace mpid

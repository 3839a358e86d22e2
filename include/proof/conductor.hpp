// The root's part in the proof: it starts each generation when it is due, orders its phases, keeps its
// deadline, and judges it. The root is a Participant too, and sends its orders to itself like to any master.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proof/actions.hpp"
#include "proof/charter.hpp"
#include "proof/killed_holder.hpp"
#include "proof/litmus.hpp"
#include "proof/roll_call.hpp"

namespace mpid {

/// How long a master has to say what it is stuck in, once a generation has missed its deadline.
inline constexpr Seconds kInquiryTime{1};
/// A renewal starts only if the wall time leaves it its timeout and this much more.
inline constexpr Seconds kWallTimeMargin{1};

class Conductor {
 public:
  Conductor(Charter charter, const Topology& topology, Instant wall_deadline);
  Conductor(const Conductor&) = delete;
  Conductor& operator=(const Conductor&) = delete;

  /// Opens generation 0.
  Actions start(Instant now);
  Actions receive(Rank from, const Membership& membership, Instant now);
  Actions receive(Rank from, const Findings& findings, Instant now);
  Actions receive(Rank from, const Alarm& alarm, Instant now);
  Actions receive(Rank from, const Excuse& excuse, Instant now);
  Actions tick(bool vote_open, Instant now);

  /// The root did not run for this long, so the time does not count against anyone.
  void forgive(Seconds suspension) {
    deadline_ += suspension;
    hurry_at_ += suspension;
  }
  /// Starts nothing more. A generation in flight is neither a success nor a failure, unless it has already
  /// found a fault or missed its deadline: a stop must not hide that.
  Actions halt(Instant now);

  [[nodiscard]] Instant next_tick(bool vote_open) const;
  /// The last generation that passed.
  [[nodiscard]] std::optional<Generation> passed() const { return passed_; }
  [[nodiscard]] bool verified() const { return verified_; }
  [[nodiscard]] bool synthetic() const { return synthetic_; }
  /// Whether the scratch folder may exist.
  [[nodiscard]] bool used_scratch() const { return used_scratch_; }
  [[nodiscard]] std::optional<RenewalMetrics> metrics() const;
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  enum class Part : std::uint8_t { kIdle, kRollCall, kLitmus, kOtherKinds, kKilledHolder, kHalted };

  [[nodiscard]] Instant renewal_at(bool vote_open) const;
  [[nodiscard]] bool room_for_renewal(Instant start) const;
  void open(Generation generation, Instant now);
  std::optional<Seat> awaited(Rank from, const Heading& heading);
  Actions answered(Seat seat, Instant now);
  void hurry_if_failed(Instant now);
  void inquire(Instant now);
  void end_phase(Instant now);
  bool order_next_phase();
  void end_part(Instant now);
  void begin_part(Part part, Instant now);
  void judge_litmus();
  void conclude(Instant now);
  [[nodiscard]] std::optional<Error> unmet_requirement() const;
  [[nodiscard]] Experiment& experiment();

  Charter charter_;
  RollCall roll_call_;
  Instant wall_deadline_;
  std::optional<RenewalSchedule> schedule_;
  std::optional<Generation> passed_;
  Digest members_;
  bool verified_ = false;
  bool synthetic_ = charter_.rehearsal;
  bool used_scratch_ = false;
  std::uint64_t dropped_ = 0;
  Actions actions_;

  // The generation in flight.
  Part part_ = Part::kIdle;
  Heading heading_;
  Instant began_at_;
  Instant deadline_ = kNever;
  Instant hurry_at_ = kNever;  // Once a renewal is known to have failed: when its current phase is cut short.
  Qualification result_;
  std::unique_ptr<Litmus> litmus_;
  std::unique_ptr<KilledHolderTrial> killed_holder_;
  std::vector<Digest> signed_;  // Each seat's transcript.

  // Its current phase.
  Phase phase_;
  std::vector<bool> pending_;
  std::size_t unanswered_ = 0;
  bool overdue_ = false;
  std::vector<std::string> excuses_;  // Once it is overdue: why, for each seat that was late.
};

}  // namespace mpid

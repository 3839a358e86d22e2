// Waits for the masters' replies to one phase after another, under a time limit.
//
// At the deadline it asks each late master which call it is in, and waits a moment more for the answer. The
// phase is late even if the master then finishes.
#pragma once

#include <map>

#include "proof/actions.hpp"
#include "proof/ring.hpp"

namespace mpid {

class PhaseBarrier {
 public:
  /// `masters` must outlive it. The time limit covers all phases until it is set again.
  PhaseBarrier(const std::vector<Member>& masters, const Header& header)
      : masters_(masters), header_(header) {}
  void set_time_limit(Seconds limit, Instant now);

  /// Stops waiting for replies to the last phase, and opens one without any request so far.
  void next_phase();
  void request(MasterIndex master, decltype(ProofRequest::body) body, ProofActions& out);
  /// A late reply that `has_fault` explains why it is late, so the master is not blamed for a timeout too.
  void replied(MasterIndex master, bool has_fault);
  /// Ignored unless the deadline has passed.
  void stalled(MasterIndex master, const std::string& call);
  /// The generation is known to have failed. So the phase ends at `latest`, or at the deadline, without
  /// anyone being asked or blamed.
  void hurry(Instant latest) { hurry_at_ = std::min(hurry_at_.value_or(kNever), latest); }
  void tick(Instant now, ProofActions& out);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] bool awaits(MasterIndex master) const { return awaited_.at(master); }
  [[nodiscard]] bool all_replied() const { return outstanding_ == 0; }
  [[nodiscard]] bool overdue() const { return !late_.empty(); }
  [[nodiscard]] bool over() const { return all_replied() || expired_; }
  [[nodiscard]] bool time_is_up(Instant now) const { return overdue() || now >= deadline_; }
  /// A timeout for each master that missed the deadline, or only for those that do not answer, if there are
  /// any. Each is given once.
  std::vector<Error> take_timeouts();
  [[nodiscard]] Instant next_tick() const { return std::min(deadline_, hurry_at_.value_or(kNever)); }

 private:
  /// Whether there are two or more other hosts, and no master on them answers.
  [[nodiscard]] bool root_cut_off() const;

  const std::vector<Member>& masters_;
  Header header_;
  Seconds limit_{};
  Instant deadline_ = kNever;
  std::optional<Instant> hurry_at_;
  bool expired_ = false;
  std::vector<bool> awaited_ = std::vector<bool>(masters_.size());
  std::size_t outstanding_ = 0;
  std::map<MasterIndex, std::string> late_;  // What to say of each late master; empty if it is not to blame.
};

}  // namespace mpid

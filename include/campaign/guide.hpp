// What a master knows under guidance: which features are covered, and which branches the solver has tried. It
// appraises inputs by that, tells its workers, and shares it with the other masters through the root.
#pragma once

#include <map>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Guide {
 public:
  /// `config` must outlive it.
  explicit Guide(const MasterConfig& config);

  /// On the root, before any master begins.
  void restore(const Recovered& recovered, Now now, Actions& out);

  /// Its features count as covered from now on, and are appended to `claimed`.
  Appraisal appraise(Replay replay, bool coverage_varies, Bits& claimed, Actions& out);
  /// The inputs with these features are durable.
  void stored(const Bits& features, bool by_solver, Now now);
  void solved(const Bits& bits);
  void receive(const Share& share, Now now);
  News news_for(Rank worker);

  /// Sends and notes what is new, with a pause between two times unless `skip_pause` is set.
  void advance(Instant now, bool skip_pause, Actions& out);
  void noted() { noting_ = false; }
  [[nodiscard]] Instant next_tick() const { return has_news() && !noting_ ? pause_until_ : kNever; }
  [[nodiscard]] bool busy() const { return has_news() || noting_; }
  /// Of the whole campaign, so only the root has any.
  [[nodiscard]] std::optional<CoverageCounts> counts(Now now) const;

 private:
  struct Told {
    BitSet::Version features = 0;
    BitSet::Version solved = 0;
  };

  [[nodiscard]] bool is_root() const { return config_.self == kRoot; }
  [[nodiscard]] bool has_news() const;
  void share(Actions& out);

  const MasterConfig& config_;
  BitSet claimed_;  ///< Also by inputs that are not durable yet.
  BitSet durable_;
  BitSet of_deaths_;
  BitSet solved_;
  std::map<Rank, Told> told_;
  std::uint64_t alike_replays_ = 0;

  BitSet unshared_features_;
  BitSet unshared_solved_;
  bool solver_found_ = false;
  Seconds pause_;
  Instant pause_until_{};

  // On the root.
  CoverageCounts counts_;
  std::uint64_t edges_at_last_find_ = 0;
  std::optional<RealInstant> last_find_;
  bool unnoted_ = false;
  bool noting_ = false;
};

}  // namespace mpid::campaign

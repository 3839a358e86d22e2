// Keeps a master's workers supplied: it reads inputs ahead, and hands each to the worker with least to do.
#pragma once

#include <deque>
#include <map>

#include "campaign/plan.hpp"
#include "campaign/share.hpp"

namespace mpid::campaign {

class Dispatcher {
 public:
  Dispatcher(const Plan& plan, Share& share);

  void dispatch(Actions& out);
  void loaded(Loaded batch);
  void granted(const GrantRuns& grant);
  void reported(Rank worker, const Digest& input);
  /// That worker gets nothing more.
  void returned(Rank worker, const Digest& input);

  [[nodiscard]] std::size_t busy_workers() const;
  /// Whether inputs are left that the limit on runs will never admit.
  [[nodiscard]] bool starved() const { return refused_ && permits_ == 0; }
  [[nodiscard]] bool idle() const;

 private:
  struct Worker {
    std::vector<Digest> assigned;
    bool retired = false;
  };

  void hand_out(Actions& out);
  void read_ahead(Actions& out);

  Share& share_;
  std::map<Rank, Worker> workers_;
  std::vector<Digest> loading_;
  std::deque<Input> ready_;
  std::size_t ready_bytes_ = 0;

  std::uint64_t permits_;  ///< Runs that may be handed out without asking the root.
  std::uint64_t asked_ = 0;
  bool refused_ = false;
};

}  // namespace mpid::campaign

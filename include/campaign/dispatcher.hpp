// Keeps a master's workers supplied: it reads inputs ahead, and hands each to the worker with least to do.
#pragma once

#include <deque>
#include <map>

#include "campaign/config.hpp"
#include "campaign/shard.hpp"

namespace mpid::campaign {

class Dispatcher {
 public:
  Dispatcher(const MasterConfig& config, Shard& shard);

  void dispatch(Actions& out);
  void loaded(Loaded batch);
  void granted(const GrantRuns& grant);
  void reported(Rank worker, const Digest& input);
  /// Queues the input again. The worker is stopping, so it gets no more inputs.
  void returned(Rank worker, const Digest& input);

  [[nodiscard]] bool assigned(Rank worker, const Digest& input) const;
  [[nodiscard]] bool asked_for(const GrantRuns& grant) const { return asked_ > 0 && grant.count <= asked_; }
  [[nodiscard]] std::size_t busy_workers() const;
  /// Whether the limit on runs is used up while inputs still wait.
  [[nodiscard]] bool out_of_runs() const { return refused_ && permits_ == 0; }
  [[nodiscard]] bool idle() const;

 private:
  struct WorkerQueue {
    std::vector<Digest> assigned;
    bool retired = false;
  };

  void hand_out(Actions& out);
  void read_ahead(Actions& out);

  Shard& shard_;
  std::map<Rank, WorkerQueue> workers_;
  std::vector<Digest> loading_;
  std::deque<Input> ready_;
  std::size_t ready_bytes_ = 0;

  std::uint64_t permits_;  ///< Runs that may be handed out without asking the root.
  std::uint64_t asked_ = 0;
  bool refused_ = false;
};

}  // namespace mpid::campaign

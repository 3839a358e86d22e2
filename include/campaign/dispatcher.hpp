// Keeps a master's workers supplied: it reads inputs ahead, and hands each to the worker with least to do.
//
// Controls go first, and then one lane after another. Each has its own limits, so none waits for room that
// another takes up.
#pragma once

#include <deque>
#include <map>

#include "campaign/guide.hpp"
#include "campaign/shard.hpp"
#include "campaign/vetting.hpp"

namespace mpid::campaign {

class Dispatcher {
 public:
  /// All four must outlive it.
  Dispatcher(const MasterConfig& config, Shard& shard, Vetting& vetting, Guide& guide);

  void dispatch(Instant now, Actions& out);
  /// Returns the inputs that could not be read.
  std::vector<Queued> loaded(Loaded batch);
  void granted(const GrantRuns& grant);
  /// A worker has answered for an input that is no control. Returns the input as it was queued.
  Queued answered(Rank worker, const Digest& input);
  /// For inputs whose runs do not count, and so are not charged to the limit on runs.
  void requeue(const std::vector<Queued>& inputs);

  /// Once no worker is left: gives up the next few inputs, if there are any.
  std::optional<HandOver> surrender();
  void adopt(const HandOver& part);

  [[nodiscard]] bool assigned(Rank worker, const Digest& input) const;
  [[nodiscard]] bool asked_for(const GrantRuns& grant) const { return asked_ > 0 && grant.count <= asked_; }
  [[nodiscard]] std::size_t busy_workers() const;
  /// Whether the limit on runs is used up while inputs still wait.
  [[nodiscard]] bool out_of_runs() const { return refused_ && permits_ == 0; }
  /// Nothing runs, and nothing can be started.
  [[nodiscard]] bool idle() const;

 private:
  struct Task {
    Queued queued;
    std::optional<Rank> control_for{};
    std::string content{};
  };

  struct Ready {
    std::deque<Task> tasks;
    std::size_t bytes = 0;
  };

  /// Leaves a worker idle for each of the `better` inputs that are on their way.
  void hand_out(Lane lane, std::size_t better, Actions& out);
  [[nodiscard]] Assign assignment(Task task, Rank worker);
  void order_controls(Instant now);
  void read_ahead(Actions& out);
  [[nodiscard]] std::size_t ready_runs() const;
  [[nodiscard]] std::size_t on_the_way(Lane lane) const;
  [[nodiscard]] std::size_t idle_workers() const;
  [[nodiscard]] std::size_t backlog() const;
  [[nodiscard]] bool may_run() const { return !limited_ || permits_ > 0; }

  const CampaignSettings& settings_;
  Shard& shard_;
  Vetting& vetting_;
  Guide& guide_;
  std::map<Rank, std::vector<Queued>> assigned_;  ///< By worker.
  std::deque<Task> unread_controls_;
  std::deque<Task> loading_;
  std::vector<Task> ready_controls_;
  std::array<Ready, kLanes> ready_;

  bool limited_;
  std::uint64_t permits_ = 0;  ///< Under a limit: the runs that may be handed out without asking the root.
  std::uint64_t asked_ = 0;
  bool refused_ = false;
};

}  // namespace mpid::campaign

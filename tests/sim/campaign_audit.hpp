// Checks each thing that a campaign does, as it does it, against what the world knows to be true.
#pragma once

#include "sim/history.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

class CampaignAudit {
 public:
  CampaignAudit(World& world, const Scenario& scenario, JobHistory& history)
      : world_(world), scenario_(scenario), history_(history) {}

  void sent(Rank from, Rank to, const Message& message);
  /// Just before the rank gets it.
  void arrived(Rank from, Rank to, const Message& message);
  void requested(Rank master, const campaign::StoreRequest& request);
  /// Just before the master gets the answers.
  void answered(Rank master, const campaign::StoreRequest& request, Seconds asked_at,
                const std::vector<campaign::Event>& answers);
  void judged(const Verdict& verdict);

  [[nodiscard]] std::size_t inputs_handed_out() const { return assigned_.size(); }

 private:
  struct Master {
    Seconds lease_ends{};
    bool stopping = false;
    bool forbidden = false;  ///< It has heard of a failure, or seen a higher fence.
  };

  /// By sender and receiver: the announced size, and the pieces so far.
  using Transfers = std::map<std::pair<Rank, Rank>, std::pair<std::size_t, std::string>>;

  /// The message itself, or the one whose last piece it is.
  static std::optional<campaign::Message> whole(Transfers& transfers, Rank from, Rank to, const Message& any);
  void check_assign(Rank master, const campaign::Assign& assign);
  void check_finding(const campaign::Finding& finding);
  void hears_of_stop(Rank rank, const Stop& stop);
  void require_right_to_work(Rank master, std::string_view what);
  void check_commit(const campaign::DoneRecord& record);
  void check_guided_commit(const campaign::DoneRecord& record, const campaign::SolverRecord& solver);
  void check_recovery(const std::vector<campaign::Event>& answers);
  [[nodiscard]] bool durable(campaign::Bucket bucket, const Digest& hash) const;

  World& world_;
  const Scenario& scenario_;
  JobHistory& history_;
  bool guided_ = scenario_.settings.campaign.guided();
  std::map<Rank, Master> masters_;
  /// By sender, owner and ticket.
  std::map<std::tuple<Rank, Rank, std::uint64_t>, std::vector<campaign::Candidate>> offers_;
  Transfers leaving_;
  Transfers arriving_;
  std::map<std::uint64_t, Rank> owners_;
  std::set<Digest> done_before_;
  std::set<Digest> known_;
  std::set<Digest> assigned_;
  std::set<Digest> only_to_replay_;
  std::map<Digest, std::deque<campaign::RunReport>> uncommitted_;  ///< Under guidance.
  campaign::Fence fence_ = 0;
  int work_in_flight_ = 0;
  std::optional<bool> at_rest_when_stopped_;
};

}  // namespace mpid::sim

// The inputs that one master owns: which it knows, which wait to run, and which are not durable yet.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <unordered_set>

#include "campaign/actions.hpp"
#include "campaign/policy.hpp"

namespace mpid::campaign {

/// How many Publish actions may be under way at once.
inline constexpr std::size_t kParallelPublications = 4;

/// An input on which the coverage target has died.
struct ReplayDeath {
  Queued queued;
  Symptom symptom;
  std::string host;
};

class Shard {
 public:
  explicit Shard(const MasterConfig& config) : self_(config.self), reserve_(config.settings) {}

  void restore(const Inventory& inventory);

  /// Answers with Stored, now or when the last of the inputs is durable.
  void accept(Rank from, Offer offer, Actions& out);
  void publish(Actions& out);
  /// Returns those of the inputs that are to be filed.
  std::vector<ReplayDeath> published(const Published& batch, Actions& out);
  /// Queues an input for the run that follows its replay, if one does.
  void replayed(Queued input, const Appraisal& appraisal);

  /// The tickets of the offers that wait for their Stored, by sender.
  [[nodiscard]] std::map<Rank, StillStoring> unanswered() const;

  /// The oldest of the inputs that wait in that lane.
  Queued take(Lane lane);
  /// For these two it need not be one of this shard's own.
  void add(const Queued& input) { queues_.at(lane_of(input)).push_back(input); }
  void put_back(const Queued& input) { queues_.at(lane_of(input)).push_front(input); }
  /// For an input that was taken but cannot be read. It counts as new if it is offered again.
  void forget(const Digest& hash) { durable_.erase(hash); }

  [[nodiscard]] std::size_t size() const { return durable_.size(); }
  [[nodiscard]] std::size_t restored_done() const { return restored_done_; }
  [[nodiscard]] std::size_t imported() const { return imported_; }
  [[nodiscard]] std::size_t waiting(Lane lane) const { return queues_.at(lane).size(); }
  [[nodiscard]] std::size_t waiting() const;
  /// Those that will wait in that lane once they are durable.
  [[nodiscard]] std::size_t arriving(Lane lane) const { return arriving_.at(lane); }
  /// Of the offers that wait for their Stored, bar this master's own.
  [[nodiscard]] std::size_t bytes_of_others() const { return bytes_of_others_; }
  [[nodiscard]] bool writing() const { return batches_ > 0; }
  [[nodiscard]] bool has_pending_acks() const { return !pending_acks_.empty(); }

 private:
  /// An offer that waits for `missing` inputs.
  struct PendingAck {
    Rank to;
    std::uint64_t ticket;
    std::size_t missing = 0;
    std::size_t bytes = 0;
  };
  struct NotDurable {
    Queued queued;
    bool imported = false;
    std::optional<ReplayDeath> death{};
    std::vector<std::list<PendingAck>::iterator> acks{};
  };
  struct DigestHash {
    std::size_t operator()(const Digest& hash) const noexcept;
  };

  Rank self_;
  /// The only memory kept for each input: its entry in this set and, while it waits, one in a queue.
  std::unordered_set<Digest, DigestHash> durable_;
  std::array<std::deque<Queued>, kLanes> queues_;
  std::array<std::size_t, kLanes> arriving_{};
  Reserve reserve_;
  std::size_t restored_done_ = 0;
  std::size_t imported_ = 0;

  std::list<PendingAck> pending_acks_;
  std::size_t bytes_of_others_ = 0;
  std::map<Digest, NotDurable> not_durable_;
  std::deque<Input> unwritten_;
  std::size_t batches_ = 0;
};

}  // namespace mpid::campaign

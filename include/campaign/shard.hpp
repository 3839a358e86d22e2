// The inputs that one master owns: which it knows, which wait to run, and which are not durable yet.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <unordered_set>

#include "campaign/actions.hpp"

namespace mpid::campaign {

/// How many Publish actions may be under way at once.
inline constexpr std::size_t kParallelPublications = 4;

class Shard {
 public:
  explicit Shard(Rank self) : self_(self) {}

  void restore(const Inventory& inventory);

  /// Answers with Stored, now or when the last of the inputs is durable.
  void accept(Rank from, Offer offer, Actions& out);
  void publish(Actions& out);
  void published(const Published& batch, Actions& out);

  /// The tickets of the offers that wait for their Stored, by sender.
  [[nodiscard]] std::map<Rank, StillStoring> unanswered() const;

  /// The oldest of the inputs that wait to run and are, or are not, urgent.
  Queued take(bool urgent);
  /// It need not be one of this shard's own.
  void put_back(const Queued& input) { queues_[input.urgent].push_front(input); }
  /// For an input that was taken but cannot be read. It counts as new if it is offered again.
  void forget(const Digest& hash) { durable_.erase(hash); }

  [[nodiscard]] std::size_t size() const { return durable_.size(); }
  [[nodiscard]] std::size_t restored_done() const { return restored_done_; }
  [[nodiscard]] std::size_t waiting(bool urgent) const { return queues_[urgent].size(); }
  [[nodiscard]] std::size_t waiting() const { return waiting(true) + waiting(false); }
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
    std::optional<Digest> parent;
    std::vector<std::list<PendingAck>::iterator> acks;
  };
  struct DigestHash {
    std::size_t operator()(const Digest& hash) const noexcept;
  };

  Rank self_;
  /// The only memory kept for each input: its entry in this set and, while it waits, one in a queue.
  std::unordered_set<Digest, DigestHash> durable_;
  std::array<std::deque<Queued>, 2> queues_;  ///< By `urgent`.
  std::size_t restored_done_ = 0;

  std::list<PendingAck> pending_acks_;
  std::size_t bytes_of_others_ = 0;
  std::map<Digest, NotDurable> not_durable_;
  std::deque<Input> unwritten_;
  std::size_t batches_ = 0;
};

}  // namespace mpid::campaign

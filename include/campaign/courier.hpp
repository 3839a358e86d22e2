// Carries the messages that hold inputs, so that their size harms neither the receiver nor the proof.
//
// A large message waits at its sender until the receiver has room for it. That bounds a master's memory,
// however many ranks send to it. It then travels one piece at a time, and other messages pass between those.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Courier {
 public:
  explicit Courier(const TransferLimits& limits) : limits_(limits) {}

  /// Assigns, their answers and Offers to one rank keep their order. Any other message goes at once.
  void send(Send send);

  [[nodiscard]] static bool is_transfer(const Message& message);
  /// Whether that message of a transfer comes in its turn.
  [[nodiscard]] bool expects(Rank from, const Message& message) const;
  /// Takes an expected Announce, Pull or Piece. Returns the message that it completes, if any.
  std::optional<Message> receive(Rank from, const Message& message);

  /// Lets in what the ranks that `among` selects have announced, oldest first, while there is room beside
  /// the `held` bytes that the caller still has of their earlier messages.
  void admit(const std::function<bool(Rank)>& among, std::size_t held);

  /// What the calls above have made ready for the network.
  std::vector<Send> take_sends() { return std::exchange(sends_, {}); }

  /// The ranks whose next message waits for room here.
  [[nodiscard]] const std::deque<Rank>& waiting() const { return waiting_; }
  [[nodiscard]] std::size_t unsent_bytes() const { return unsent_bytes_; }

 private:
  struct Outbox {
    std::string large;  ///< The encoded message whose turn it is.
    std::size_t sent = 0;
    std::deque<Message> behind;
  };
  struct Arrival {
    std::size_t size = 0;
    bool admitted = false;
    std::string bytes{};
  };

  void send_next(Rank to);
  void send_piece(Rank to);

  TransferLimits limits_;
  std::vector<Send> sends_;
  std::map<Rank, Outbox> outboxes_;
  std::size_t unsent_bytes_ = 0;
  std::map<Rank, Arrival> arrivals_;
  std::deque<Rank> waiting_;
};

}  // namespace mpid::campaign

#include "campaign/courier.hpp"

#include "base/wire.hpp"
#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

/// Ranks 1 and up send to rank 0.
struct Couriers {
  static constexpr TransferLimits kLimits{.large_bytes = 100, .piece_bytes = 300, .room_bytes = 1500};

  static Offer offer(std::uint64_t ticket, std::size_t bytes) {
    return {.ticket = ticket, .candidates = {{Input::of(std::string(bytes, 'x'))}}};
  }
  /// Delivers all that can move, while the receiver keeps what it gets.
  void flow() {
    for (bool moved = true; std::exchange(moved, false);) {
      ranks[0].admit([](Rank) { return true; }, held);
      for (Rank from = 0; from < std::ssize(ranks); ++from) {
        for (const Send& send : ranks[from].take_sends()) deliver(from, send), moved = true;
      }
    }
  }
  void deliver(Rank from, const Send& send) {
    largest_on_the_wire = std::max(largest_on_the_wire, wire::encode(send.message).size());
    const std::optional<Message> whole =
        Courier::is_transfer(send.message) ? ranks[send.to].receive(from, send.message) : send.message;
    if (!whole) return;
    const auto* offer = std::get_if<Offer>(&*whole);
    held += offer != nullptr ? total_bytes(offer->candidates) : 0;
    tickets.push_back(offer != nullptr ? offer->ticket : std::get<Stored>(*whole).ticket);
  }

  std::vector<Courier> ranks{40, Courier(kLimits)};
  std::vector<std::uint64_t> tickets;
  std::size_t held = 0;
  std::size_t largest_on_the_wire = 0;
};

TEST_CASE_METHOD(Couriers, "offers keep their order, and other messages pass a large one") {
  ranks[1].send({0, offer(1, 1000)});
  ranks[1].send({0, offer(2, 1)});
  ranks[1].send({0, Stored{3}});
  flow();
  CHECK(tickets == std::vector<std::uint64_t>{3, 1, 2});
  CHECK(held == 1001);
  CHECK(largest_on_the_wire < kLimits.piece_bytes + 10);
  CHECK(ranks[1].unsent_bytes() == 0);
}

TEST_CASE_METHOD(Couriers, "a receiver holds one message more than its room, however many send") {
  for (Rank from = 1; from < std::ssize(ranks); ++from)
    ranks[from].send({0, offer(from, from == 9 ? 5000 : 1000)});
  for (std::size_t before = 0; before < ranks.size() - 1; before = tickets.size()) {
    held = 0;
    flow();
    REQUIRE(tickets.size() > before);
    CHECK(tickets.size() - before <= 2);
  }
}

}  // namespace
}  // namespace mpid::campaign

#include "campaign/courier.hpp"

#include <algorithm>
#include <utility>

#include "base/ensure.hpp"
#include "base/overloaded.hpp"
#include "base/wire.hpp"

namespace mpid::campaign {
namespace {

/// More than the limits on inputs and results allow.
constexpr std::uint64_t kLargestMessage = std::uint64_t{3} << 30U;

/// The bytes of the inputs in a message. None for a message that need not keep its place.
std::optional<std::size_t> load_of(const Message& message) {
  using Load = std::optional<std::size_t>;
  return std::visit(Overloaded{
                        [](const Assign& assign) -> Load { return assign.input.content.size(); },
                        [](const RunReport& report) -> Load { return total_bytes(report.outputs); },
                        [](const Returned&) -> Load { return 0; },
                        [](const Offer& offer) -> Load { return total_bytes(offer.candidates); },
                        [](const auto&) -> Load { return std::nullopt; },
                    },
                    message);
}

}  // namespace

void Courier::send(Send send) {
  const std::optional<std::size_t> load = load_of(send.message);
  if (!load || (*load < limits_.large_bytes && !outboxes_.contains(send.to)))
    return sends_.push_back(std::move(send));
  Outbox& outbox = outboxes_[send.to];
  unsent_bytes_ += *load;
  outbox.behind.push_back(std::move(send.message));
  if (outbox.large.empty()) send_next(send.to);
}

void Courier::send_next(Rank to) {
  Outbox& outbox = outboxes_.at(to);
  while (!outbox.behind.empty()) {
    Message message = std::move(outbox.behind.front());
    outbox.behind.pop_front();
    const std::size_t load = load_of(message).value();
    unsent_bytes_ -= load;
    if (load < limits_.large_bytes) {
      sends_.push_back({to, std::move(message)});
      continue;
    }
    outbox.large = wire::encode(message);
    outbox.sent = 0;
    unsent_bytes_ += outbox.large.size();
    return sends_.push_back({to, Announce{outbox.large.size()}});
  }
  outboxes_.erase(to);
}

void Courier::send_piece(Rank to) {
  Outbox& outbox = outboxes_.at(to);
  sends_.push_back({to, Piece{outbox.large.substr(outbox.sent, limits_.piece_bytes)}});
  outbox.sent += limits_.piece_bytes;
  if (outbox.sent < outbox.large.size()) return;
  unsent_bytes_ -= std::exchange(outbox.large, {}).size();
  send_next(to);
}

bool Courier::is_transfer(const Message& message) {
  return std::holds_alternative<Announce>(message) || std::holds_alternative<Pull>(message) ||
         std::holds_alternative<Piece>(message);
}

bool Courier::expects(Rank from, const Message& message) const {
  const auto arrival = arrivals_.find(from);
  if (const auto* announce = std::get_if<Announce>(&message))
    return arrival == arrivals_.end() && announce->bytes <= kLargestMessage;
  if (const auto* piece = std::get_if<Piece>(&message)) {
    return arrival != arrivals_.end() && arrival->second.admitted &&
           arrival->second.bytes.size() + piece->bytes.size() <= arrival->second.size;
  }
  return std::holds_alternative<Pull>(message) && outboxes_.contains(from);
}

std::optional<Message> Courier::receive(Rank from, const Message& message) {
  ensure(expects(from, message), "a courier gets only what it expects");
  if (std::holds_alternative<Pull>(message)) {
    send_piece(from);
  } else if (const auto* announce = std::get_if<Announce>(&message)) {
    arrivals_[from].size = announce->bytes;
    waiting_.push_back(from);
  } else {
    Arrival& arrival = arrivals_.at(from);
    arrival.bytes += std::get<Piece>(message).bytes;
    if (arrival.bytes.size() == arrival.size)
      return wire::decode<Message>(arrivals_.extract(from).mapped().bytes);
    sends_.push_back({from, Pull{}});
  }
  return std::nullopt;
}

// Whatever its size, a message gets in while any room is left, so a large one is never passed over.
void Courier::admit(const std::function<bool(Rank)>& among, std::size_t held) {
  if (waiting_.empty()) return;
  for (const auto& [from, arrival] : arrivals_) held += arrival.admitted && among(from) ? arrival.size : 0;
  std::erase_if(waiting_, [&](Rank from) {
    if (held >= limits_.room_bytes || !among(from)) return false;
    Arrival& arrival = arrivals_.at(from);
    arrival.admitted = true;
    arrival.bytes.reserve(arrival.size);
    held += arrival.size;
    sends_.push_back({from, Pull{}});
    return true;
  });
}

}  // namespace mpid::campaign

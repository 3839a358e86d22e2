#include "campaign/peer_waits.hpp"

#include <fmt/format.h>

#include "base/overloaded.hpp"
#include "campaign/policy.hpp"

namespace mpid::campaign {

void PeerWaits::sent(const Send& send, Instant now) {
  std::visit(Overloaded{
                 [&](const Offer& offer) {
                   begin({Answer::kStored, send.to, offer.ticket}, now);
                 },
                 [&](const HandOver& part) {
                   begin({Answer::kStored, send.to, part.ticket}, now);
                 },
                 [&](const Pull&) {
                   if (!inputs_at_worker_.contains(send.to)) return;
                   awaiting_room_.erase(send.to);
                   end({Answer::kRunReport, send.to});
                   begin({Answer::kRunReport, send.to}, now);
                 },
                 [&](const AskRuns&) {
                   begin({Answer::kGrant, send.to}, now);
                 },
                 [&](const Poll&) {
                   begin({Answer::kStatus, send.to}, now);
                 },
                 [&](const Assign&) {
                   ++inputs_at_worker_[send.to];
                   if (!awaiting_room_.contains(send.to)) begin({Answer::kRunReport, send.to}, now);
                 },
                 [](const auto&) {},
             },
             send.message);
}

void PeerWaits::received(Rank from, const Message& message, Instant now) {
  // A worker runs its inputs in turn, so the time for the next starts when one is over.
  const auto run_over = [&] {
    end({Answer::kRunReport, from});
    if (--inputs_at_worker_.at(from) > 0) begin({Answer::kRunReport, from}, now);
  };
  std::visit(Overloaded{
                 [&](const Stored& stored) {
                   end({Answer::kStored, from, stored.ticket});
                 },
                 [&](const StillStoring& notice) {
                   for (const std::uint64_t ticket : notice.tickets) {
                     if (const Wait wait{Answer::kStored, from, ticket}; end(wait)) begin(wait, now);
                   }
                   if (notice.full) extend_offers(from, now);
                 },
                 [&](const Pull&) { extend_offers(from, now); },
                 [&](const Announce&) {
                   if (end({Answer::kRunReport, from})) awaiting_room_.insert(from);
                 },
                 [&](const GrantRuns&) {
                   end({Answer::kGrant, from});
                 },
                 [&](const MasterStatus& status) {
                   if (status.poll) end({Answer::kStatus, from});
                 },
                 [&](const RunReport&) { run_over(); },
                 [&](const Returned&) { run_over(); },
                 [](const auto&) {},
             },
             message);
}

void PeerWaits::extend_offers(Rank owner, Instant now) {
  std::vector<Wait> waits;
  const auto last = deadlines_.lower_bound({Answer::kStored, owner + 1});
  for (auto each = deadlines_.lower_bound({Answer::kStored, owner}); each != last; ++each)
    waits.push_back(each->first);
  for (const Wait& wait : waits) {
    end(wait);
    begin(wait, now);
  }
}

// An input may run three times, to judge a crash. The worker's disk then gets as long as a master's.
Seconds PeerWaits::limit(Answer answer) const {
  if (answer != Answer::kRunReport) return config_.answer_limit;
  const int timeouts = config_.settings.guided() ? 3 + kTimeoutsForReplays : 3;
  return timeouts * config_.settings.run_timeout + config_.settings.lease_ttl + config_.answer_limit;
}

void PeerWaits::begin(const Wait& wait, Instant now) {
  const auto [entry, fresh] = deadlines_.emplace(wait, now + limit(wait.answer));
  if (fresh) by_time_.emplace(entry->second, wait);
}

bool PeerWaits::end(const Wait& wait) {
  const auto entry = deadlines_.extract(wait);
  if (entry) by_time_.erase({entry.mapped(), wait});
  return !entry.empty();
}

std::optional<Error> PeerWaits::overdue(Instant now) const {
  if (now < next_deadline()) return std::nullopt;
  const Wait& wait = by_time_.begin()->second;
  const double seconds = limit(wait.answer).count();
  if (wait.answer == Answer::kRunReport) {
    return Error{.category = Category::kTimeout,
                 .rank = wait.peer,
                 .detail = fmt::format("worker {} has not finished an input for {:g} s: its target cannot be "
                                       "killed, or its disk under $TMPDIR hangs",
                                       wait.peer, seconds)};
  }
  const char* const what = wait.answer == Answer::kStored  ? "an offer of inputs"
                           : wait.answer == Answer::kGrant ? "a request for runs"
                                                           : "a poll";
  return Error{.category = Category::kPeerSilent,
               .rank = wait.peer,
               .detail = fmt::format("master {} has not answered {} from master {} for {:g} s", wait.peer,
                                     what, config_.self, seconds),
               .other_rank = config_.self};
}

}  // namespace mpid::campaign

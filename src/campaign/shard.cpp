#include "campaign/shard.hpp"

#include <algorithm>
#include <cstring>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A batch shares one sync of its folder, and keeps a descriptor open for each of its files.
constexpr std::size_t kMaxPublicationFiles = 64;
constexpr std::size_t kMaxPublicationBytes = 16U << 20U;

Queued as_appraised(Queued input, const Appraisal& appraisal) {
  input.priority = std::min(input.priority, appraisal.priority);
  if (input.priority != Priority::kSeed) input.pass = std::max(input.pass, appraisal.pass);
  input.needs_replay = appraisal.needs_replay;
  if (appraisal.symptom)
    input.replay_finding = std::max(input.replay_finding, appraisal.symptom->as_replay_finding());
  return input;
}

}  // namespace

std::size_t Shard::DigestHash::operator()(const Digest& hash) const noexcept {
  // Not the first bytes: they chose the owner, so within one shard they are not evenly spread.
  std::size_t value = 0;
  std::memcpy(&value, &hash.bytes[sizeof(std::uint64_t)], sizeof value);
  return value;
}

void Shard::restore(const Inventory& inventory) {
  for (const Digest& hash : inventory.done) restored_done_ += durable_.insert(hash).second ? 1 : 0;
  for (const Queued& each : inventory.queued) {
    if (!durable_.insert(each.input).second) continue;
    // What is done is replayed first, so that the others are appraised against it.
    each.pass == kNoPass ? put_back(each) : add(each);
    restored_done_ += each.pass == kNoPass ? 1 : 0;
  }
}

void Shard::accept(Rank from, Offer offer, Actions& out) {
  const auto ack = pending_acks_.insert(pending_acks_.end(), {from, offer.ticket});
  for (auto& [input, appraisal] : offer.candidates) {
    if (durable_.contains(input.hash) || (appraisal.expendable && !reserve_.has_room())) continue;
    const auto [entry, fresh] = not_durable_.try_emplace(
        input.hash, NotDurable{as_appraised({input.hash, offer.parent}, appraisal), appraisal.imported});
    NotDurable& pending = entry->second;
    pending.acks.push_back(ack);
    ++ack->missing;
    if (!fresh) continue;
    reserve_.count(appraisal);
    ++arriving_.at(lane_of(pending.queued));
    if (appraisal.symptom) pending.death = {pending.queued, std::move(*appraisal.symptom), offer.host};
    ack->bytes += from == self_ ? 0 : input.content.size();
    unwritten_.push_back(std::move(input));
  }
  bytes_of_others_ += ack->bytes;
  if (ack->missing > 0) return;
  out.emplace_back(Send{from, Stored{offer.ticket}});
  pending_acks_.erase(ack);
}

void Shard::publish(Actions& out) {
  for (; batches_ < kParallelPublications && !unwritten_.empty(); ++batches_) {
    Publish batch;
    std::size_t bytes = 0;
    while (!unwritten_.empty() && batch.inputs.size() < kMaxPublicationFiles &&
           bytes < kMaxPublicationBytes) {
      const Input& input = batch.inputs.emplace_back(std::move(unwritten_.front()));
      unwritten_.pop_front();
      bytes += input.content.size();
      if (const auto& parent = not_durable_.at(input.hash).queued.parent)
        batch.descents.push_back({input.hash, *parent});
    }
    out.emplace_back(std::move(batch));
  }
}

std::vector<ReplayDeath> Shard::published(const Published& batch, Actions& out) {
  ensure(batches_ > 0, "Published answers a Publish");
  --batches_;
  std::vector<ReplayDeath> deaths;
  for (const Digest& hash : batch.hashes) {
    const auto entry = not_durable_.extract(hash);
    ensure(!entry.empty(), "an input is published once");
    auto& [queued, imported, death, acks] = entry.mapped();
    durable_.insert(hash);
    --arriving_.at(lane_of(queued));
    add(queued);
    imported_ += imported ? 1 : 0;
    if (death) deaths.push_back(std::move(*death));
    for (const auto ack : acks) {
      if (--ack->missing > 0) continue;
      out.emplace_back(Send{ack->to, Stored{ack->ticket}});
      bytes_of_others_ -= ack->bytes;
      pending_acks_.erase(ack);
    }
  }
  return deaths;
}

void Shard::replayed(Queued input, const Appraisal& appraisal) {
  // The reserve is for outputs. Seeds and the test cases of AFL++ would soon fill it.
  if (input.parent || !appraisal.expendable) reserve_.count(appraisal);
  input = as_appraised(input, appraisal);
  input.needs_replay = false;  // Even if this one has failed.
  if (input.pass != kNoPass) add(input);
}

std::size_t Shard::waiting() const {
  std::size_t count = 0;
  for (const std::deque<Queued>& queue : queues_) count += queue.size();
  return count;
}

std::map<Rank, StillStoring> Shard::unanswered() const {
  std::map<Rank, StillStoring> by_sender;
  for (const PendingAck& ack : pending_acks_) by_sender[ack.to].tickets.push_back(ack.ticket);
  return by_sender;
}

Queued Shard::take(Lane lane) {
  ensure(waiting(lane) > 0, "an input is taken only while one waits");
  const Queued input = queues_[lane].front();
  queues_[lane].pop_front();
  return input;
}

}  // namespace mpid::campaign

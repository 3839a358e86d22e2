#include "campaign/shard.hpp"

#include <algorithm>
#include <cstring>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A batch shares one sync of its folder, and keeps a descriptor open for each of its files.
constexpr std::size_t kMaxPublicationFiles = 64;
constexpr std::size_t kMaxPublicationBytes = 16U << 20U;

}  // namespace

std::size_t Shard::DigestHash::operator()(const Digest& hash) const noexcept {
  // Not the first bytes: they chose the owner, so within one shard they are not evenly spread.
  std::size_t value = 0;
  std::memcpy(&value, &hash.bytes[sizeof(std::uint64_t)], sizeof value);
  return value;
}

void Shard::restore(const Inventory& inventory) {
  for (const Digest& hash : inventory.done) restored_done_ += durable_.insert(hash).second ? 1 : 0;
  for (const Digest& hash : inventory.queued) {
    if (const auto [kept, fresh] = durable_.insert(hash); fresh) queue_.push_back(&*kept);
  }
}

void Shard::accept(Rank from, Offer offer, Actions& out) {
  const auto ack = pending_acks_.insert(pending_acks_.end(), {from, offer.ticket, 0});
  for (Input& input : offer.inputs) {
    if (offer.bucket == Bucket::kCorpus && durable_.contains(input.hash)) continue;
    auto& acks = not_durable_[{offer.bucket, input.hash}];
    if (acks.empty()) unwritten_.push_back({offer.bucket, std::move(input)});
    acks.push_back(ack);
    ++ack->missing;
  }
  if (ack->missing > 0) return;
  out.emplace_back(Send{from, Stored{offer.ticket}});
  pending_acks_.erase(ack);
}

void Shard::publish(Actions& out) {
  for (; batches_ < kParallelPublications && !unwritten_.empty(); ++batches_) {
    Publish batch{unwritten_.front().bucket, {}};
    std::size_t bytes = 0;
    while (!unwritten_.empty() && unwritten_.front().bucket == batch.bucket &&
           batch.inputs.size() < kMaxPublicationFiles && bytes < kMaxPublicationBytes) {
      bytes += unwritten_.front().input.content.size();
      batch.inputs.push_back(std::move(unwritten_.front().input));
      unwritten_.pop_front();
    }
    out.emplace_back(std::move(batch));
  }
}

void Shard::published(const Published& batch, Actions& out) {
  ensure(batches_ > 0, "Published answers a Publish");
  --batches_;
  for (const Digest& hash : batch.hashes) {
    const auto acks = not_durable_.extract({batch.bucket, hash});
    ensure(!acks.empty(), "an input is published once");
    if (batch.bucket == Bucket::kCorpus) queue_.push_back(&*durable_.insert(hash).first);
    for (const auto ack : acks.mapped()) {
      if (--ack->missing > 0) continue;
      out.emplace_back(Send{ack->to, Stored{ack->ticket}});
      pending_acks_.erase(ack);
    }
  }
}

std::map<Rank, StillStoring> Shard::unanswered() const {
  std::map<Rank, StillStoring> by_sender;
  for (const PendingAck& ack : pending_acks_) by_sender[ack.to].tickets.push_back(ack.ticket);
  return by_sender;
}

Digest Shard::take() {
  ensure(!queue_.empty(), "an input is taken only while one waits");
  const Digest hash = *queue_.front();
  queue_.pop_front();
  return hash;
}

void Shard::put_back(const Digest& hash) {
  const auto kept = durable_.find(hash);
  ensure(kept != durable_.end(), "only an input that was taken is put back");
  queue_.push_front(&*kept);
}

}  // namespace mpid::campaign

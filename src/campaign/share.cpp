#include "campaign/share.hpp"

#include <algorithm>
#include <cstring>

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

/// A batch shares one sync of its folder, and keeps a descriptor open for each of its files.
constexpr std::size_t kMaxPublicationFiles = 64;
constexpr std::size_t kMaxPublicationBytes = 16U << 20U;

}  // namespace

std::size_t Share::Spread::operator()(const Digest& hash) const noexcept {
  // Not the first bytes: they chose the owner, so within one share they are not evenly spread.
  std::size_t value = 0;
  std::memcpy(&value, &hash.bytes[sizeof(std::uint64_t)], sizeof value);
  return value;
}

void Share::restore(const Inventory& inventory) {
  for (const Digest& hash : inventory.done) restored_done_ += durable_.insert(hash).second ? 1 : 0;
  for (const Digest& hash : inventory.queued) {
    if (const auto [kept, fresh] = durable_.insert(hash); fresh) queue_.push_back(&*kept);
  }
}

void Share::accept(Rank from, Offer offer, Actions& out) {
  const auto debt = debts_.insert(debts_.end(), {from, offer.ticket, 0});
  for (Input& input : offer.inputs) {
    if (offer.shelf == Shelf::kCorpus && durable_.contains(input.hash)) continue;
    auto& creditors = not_durable_[{offer.shelf, input.hash}];
    if (creditors.empty()) unwritten_.push_back({offer.shelf, std::move(input)});
    creditors.push_back(debt);
    ++debt->missing;
  }
  if (debt->missing > 0) return;
  out.emplace_back(Send{from, Stored{offer.ticket}});
  debts_.erase(debt);
}

void Share::publish(Actions& out) {
  for (; batches_ < kParallelPublications && !unwritten_.empty(); ++batches_) {
    Publish batch{unwritten_.front().shelf, {}};
    std::size_t bytes = 0;
    while (!unwritten_.empty() && unwritten_.front().shelf == batch.shelf &&
           batch.inputs.size() < kMaxPublicationFiles && bytes < kMaxPublicationBytes) {
      bytes += unwritten_.front().input.content.size();
      batch.inputs.push_back(std::move(unwritten_.front().input));
      unwritten_.pop_front();
    }
    out.emplace_back(std::move(batch));
  }
}

void Share::published(const Published& batch, Actions& out) {
  --batches_;
  for (const Digest& hash : batch.hashes) {
    const auto creditors = not_durable_.extract({batch.shelf, hash});
    ensure(!creditors.empty(), "an input is published once");
    if (batch.shelf == Shelf::kCorpus) queue_.push_back(&*durable_.insert(hash).first);
    for (const auto debt : creditors.mapped()) {
      if (--debt->missing > 0) continue;
      out.emplace_back(Send{debt->to, Stored{debt->ticket}});
      debts_.erase(debt);
    }
  }
}

Digest Share::take() {
  const Digest hash = *queue_.front();
  queue_.pop_front();
  return hash;
}

void Share::put_back(const Digest& hash) {
  const auto kept = durable_.find(hash);
  ensure(kept != durable_.end(), "only an input that was taken is put back");
  queue_.push_front(&*kept);
}

}  // namespace mpid::campaign

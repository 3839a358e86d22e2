#include "campaign/exporter.hpp"

#include "base/ensure.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kInputsPerExport = 64;

}  // namespace

void Exporter::add(const Digest& hash) {
  if (!out_of_ids_ && !in_queues_.contains(hash.prefix())) waiting_.push_back(hash);
}

void Exporter::add(const Inventory& inventory) {
  for (const Digest& hash : inventory.done) add(hash);
  for (const Queued& each : inventory.queued) add(each.input);
}

void Exporter::scanned(const SeedsFound& found) {
  for (const Input& input : found.test_cases) in_queues_.insert(input.hash.prefix());
  if (scanned_ || !found.complete) return;
  scanned_ = true;
  std::erase_if(waiting_, [&](const Digest& hash) { return in_queues_.contains(hash.prefix()); });
}

void Exporter::advance(Actions& out) {
  if (writing_ || !busy()) return;
  writing_ = true;
  const auto count = static_cast<std::ptrdiff_t>(std::min(waiting_.size(), kInputsPerExport));
  out.emplace_back(Export{{waiting_.begin(), waiting_.begin() + count}});
}

void Exporter::exported(const Exported& batch, Actions& out) {
  ensure(writing_ && batch.handled <= waiting_.size(), "Exported answers an Export");
  writing_ = false;
  count_ += batch.written;
  waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(batch.handled));
  if (!batch.out_of_ids) return;
  out_of_ids_ = true;
  waiting_.clear();
  out.emplace_back(
      LogLine{LogLevel::kWarn,
              "our queue under --afl-sync has a million test cases, and AFL++ reads no more than that: "
              "nothing more is exported"});
}

}  // namespace mpid::campaign

#include "sim/store.hpp"

#include "campaign/journal_format.hpp"

namespace mpid::sim {

void ModelStore::take_time() {
  if (job_.scenario.pace == Pace::kBursty) world_.run_for(world_.dice.up_to(job_.scenario.store_delay));
}

Io<Done> ModelStore::lock(LockKind /*kind*/) {
  if (folder_.lock_holder != nullptr && folder_.lock_holder != &job_)
    return IoError{"lock", "job lock", EAGAIN};
  folder_.lock_holder = &job_;
  return Done{};
}

Io<campaign::JournalHistory> ModelStore::read_journals() {
  campaign::JournalHistory history{.target_known = !folder_.journals.empty() && !folder_.target_changed};
  for (const campaign::DoneRecord& record : folder_.journals) {
    history.done.push_back(record.input);
    count_run(record, history.counts);
  }
  std::ranges::sort(history.done);
  take_time();
  return history;
}

Io<campaign::Fence> ModelStore::acquire_fence() {
  if (process_.halted()) return IoError{"mkdir", "start", EINTR};
  return ++folder_.fence;
}

Io<Done> ModelStore::list_corpus(const std::function<void(const Digest&)>& visit) {
  for (const Digest& hash : folder_.buckets[campaign::Bucket::kCorpus]) visit(hash);
  take_time();
  return Done{};
}

Io<Done> ModelStore::join(campaign::Fence fence) {
  fence_ = fence;
  return Done{};
}

Io<Done> ModelStore::append(const std::vector<campaign::DoneRecord>& records) {
  if (job_.suffers(FaultKind::kJournalHangs, rank_)) stuck_in_ = "fsync(journal)";
  if (job_.suffers(FaultKind::kJournalFails, rank_) || !stuck_in_.empty())
    return IoError{"fsync", "journal", EIO};
  folder_.journals.insert(folder_.journals.end(), records.begin(), records.end());
  return Done{};
}

Io<campaign::Published> ModelStore::publish(const campaign::Publish& batch) {
  // A later start removes the half-written files that it finds.
  if (folder_.fence > fence_ && world_.dice.one_in(4)) return IoError{"rename", "part", ENOENT};
  campaign::Published published{batch.bucket, {}};
  for (const campaign::Input& input : batch.inputs) {
    folder_.buckets[batch.bucket].insert(input.hash);
    folder_.nodes[input.hash] = std::atoi(input.content.c_str());
    published.hashes.push_back(input.hash);
  }
  return published;
}

Io<campaign::Loaded> ModelStore::load(const campaign::Load& batch) {
  campaign::Loaded loaded;
  const int most = static_cast<int>(batch.hashes.size());
  const int count = job_.scenario.pace == Pace::kFixed ? most : world_.dice.between(1, most);
  for (int index = 0; index < count; ++index) {
    const Digest& hash = batch.hashes.at(index);
    if (!folder_.buckets[campaign::Bucket::kCorpus].contains(hash))
      return IoError{"open", hash.hex(), ENOENT};
    loaded.inputs.push_back(Target::input(folder_.nodes.at(hash)));
  }
  return loaded;
}

campaign::SeedsFound ModelStore::scan_seeds() {
  campaign::SeedsFound found;
  for (int count = world_.dice.between(1, 3); count > 0 && seeds_scanned_ < folder_.seeds.size(); --count) {
    found.seeds.push_back(Target::input(folder_.seeds.at(seeds_scanned_++)));
  }
  found.complete = seeds_scanned_ == folder_.seeds.size() && ++scan_steps_ % folder_.steps_per_scan == 0;
  return found;
}

}  // namespace mpid::sim

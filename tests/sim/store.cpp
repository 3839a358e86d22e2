#include "sim/store.hpp"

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

Io<std::optional<std::string>> ModelStore::read_history(campaign::History& history) {
  for (campaign::Fence fence = 1; fence <= folder_.fence; ++fence) {
    history.begin_start();
    for (const campaign::Finding& finding : folder_.findings[fence]) history.add(finding);
    for (const campaign::Finding& finding : folder_.replay_findings[fence]) history.add_of_replay(finding);
    for (const campaign::SolverRecord& record : folder_.solver_logs[fence]) history.add(record);
    for (const auto& [start, record] : folder_.journals) {
      if (start == fence) history.add(record);
    }
  }
  take_time();
  return std::optional<std::string>();
}

Io<Done> ModelStore::read_lineage(const std::function<void(const campaign::Descent&)>& visit) {
  std::ranges::for_each(folder_.lineage, visit);
  return Done{};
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
  for (const campaign::DoneRecord& record : records) folder_.journals.emplace_back(fence_, record);
  return Done{};
}

Io<Done> ModelStore::append_solver_record(const campaign::SolverRecord& record) {
  folder_.solver_logs[fence_].push_back(record);
  return Done{};
}

Io<campaign::Published> ModelStore::publish(const campaign::Publish& batch) {
  // A later start removes the half-written files that it finds.
  if (folder_.fence > fence_ && world_.dice.one_in(4)) return IoError{"rename", "part", ENOENT};
  std::ranges::copy(batch.descents, std::back_inserter(folder_.lineage));
  campaign::Published published;
  for (const campaign::Input& input : batch.inputs) {
    folder_.buckets[campaign::Bucket::kCorpus].insert(input.hash);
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
    loaded.contents.emplace_back(std::to_string(folder_.nodes.at(hash)));
  }
  return loaded;
}

Io<Done> ModelStore::file(const campaign::FileFindings& batch) {
  for (const campaign::Finding& finding : batch.findings) {
    folder_.findings[fence_].push_back(finding);
    folder_.buckets[bucket_for(finding.symptom.kind)].insert(finding.input);
  }
  for (const campaign::Finding& finding : batch.of_replays) {
    folder_.replay_findings[fence_].push_back(finding);
    folder_.buckets[bucket_for(finding.symptom.kind)].insert(finding.input);
  }
  for (const campaign::Queued& stale : batch.withdrawn) folder_.buckets[stale.filed_in].erase(stale.input);
  return Done{};
}

campaign::SeedsFound ModelStore::scan_seeds() {
  campaign::SeedsFound found;
  for (int count = world_.dice.between(1, 3); count > 0 && seeds_scanned_ < folder_.seeds.size(); --count) {
    found.seeds.push_back(Target::input(folder_.seeds.at(seeds_scanned_++)));
  }
  const auto take = [&](int node) {
    if (test_cases_seen_.insert(node).second) found.test_cases.push_back(Target::input(node));
  };
  std::ranges::for_each(folder_.peers_queue, take);
  for (const auto& [id, node] : folder_.our_queue) take(node);
  found.complete = seeds_scanned_ == folder_.seeds.size() && ++scan_steps_ % folder_.steps_per_scan == 0;
  return found;
}

Io<std::vector<campaign::TestCaseId>> ModelStore::exported_ids() {
  std::vector<campaign::TestCaseId> ids;
  for (const auto& [id, node] : folder_.our_queue) ids.push_back(id);
  return ids;
}

Io<Done> ModelStore::export_as(campaign::TestCaseId id, std::string_view content) {
  if (world_.dice.one_in(8)) take_time();
  if (process_.halted()) return IoError{"link", "test case", EINTR};
  world_.require(id == 0 || folder_.our_queue.contains(id - 1), "the exported ids have no gap at any time");
  if (folder_.our_queue.try_emplace(id, std::stoi(std::string(content))).second) return Done{};
  return IoError{"link", "test case", EEXIST};
}

}  // namespace mpid::sim

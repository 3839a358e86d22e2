// The real Store: a campaign's folder, DIR, as one master uses it.
#pragma once

#include "job/settings.hpp"
#include "store/afl_queue.hpp"
#include "store/corpus.hpp"
#include "store/journal.hpp"
#include "store/seeds.hpp"

namespace mpid {

class FolderStore final : public campaign::Store {
 public:
  /// `settings` must outlive it.
  FolderStore(const Settings& settings, Rank master);

  Result<Done> check_seed_folder() override { return seeds_.check_folders(); }
  Io<std::optional<std::string>> foreign_state() override;
  Io<Done> create_state() override;
  Io<Done> lock(LockKind kind) override { return state_->lock(kind); }
  Io<std::optional<std::string>> read_history(campaign::History& history) override {
    return mpid::read_history(*state_, history);
  }
  Io<Done> read_lineage(const std::function<void(const campaign::Descent&)>& visit) override {
    return mpid::read_lineage(*state_, visit);
  }
  Io<std::optional<campaign::LastFind>> last_find() override;
  Io<campaign::Fence> acquire_fence() override { return state_->acquire_fence(); }
  Io<Done> prepare_start(campaign::Fence fence) override;
  Io<Done> list_corpus(const std::function<void(const Digest&)>& visit) override;

  Io<Done> join(campaign::Fence fence) override;
  Io<std::vector<campaign::Fence>> fences() override;
  Io<Done> append(const std::vector<campaign::DoneRecord>& records) override {
    return journal_.append(records);
  }
  Io<Done> append_solver_record(const campaign::SolverRecord& record) override {
    return journal_.append(record);
  }
  Io<campaign::Published> publish(const campaign::Publish& batch) override;
  Io<campaign::Loaded> load(const campaign::Load& batch) override;
  Io<Done> file(const campaign::FileFindings& batch) override;
  campaign::SeedsFound scan_seeds() override { return seeds_.scan(); }
  Io<Done> note_coverage(std::uint64_t edges) override;

  Io<std::vector<campaign::TestCaseId>> exported_ids() override { return afl_queue_->ids(); }
  Io<Done> export_as(campaign::TestCaseId id, std::string_view content) override {
    return afl_queue_->add(id, content);
  }

 private:
  Io<Done> copy_to_buckets(const std::vector<campaign::Finding>& findings);

  const Settings& settings_;
  Rank master_;
  Descriptor directory_;
  std::optional<StateFolder> state_;
  std::optional<Corpus> corpus_;
  Journal journal_;
  SeedScanner seeds_;
  std::optional<AflQueue> afl_queue_;
};

}  // namespace mpid

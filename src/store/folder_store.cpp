#include "store/folder_store.hpp"

namespace mpid {
namespace {

template <typename Slot, typename Value>
Io<Done> keep(Slot& slot, Io<Value> made) {
  if (!made) return made.error();
  slot = std::move(*made);
  return Done{};
}

}  // namespace

FolderStore::FolderStore(const Settings& settings, Rank master)
    : settings_(settings),
      master_(master),
      seeds_(settings.campaign.input_directories, settings.directory, settings.campaign.input_max_bytes) {}

Io<std::optional<std::string>> FolderStore::foreign_state() {
  const Io<Done> opened = keep(directory_, open_folder(settings_.directory));
  return opened ? mpid::foreign_state(directory_) : opened.error();
}

Io<Done> FolderStore::create_state() { return keep(state_, StateFolder::create(directory_)); }

Io<Done> FolderStore::prepare_start(campaign::Fence fence) {
  remove_stale_parts(*state_, fence);
  return Corpus::prepare(directory_, *state_, settings_.campaign.failed_directory);
}

Io<Done> FolderStore::list_corpus(const std::function<void(const Digest&)>& visit) {
  const Io<Done> listed = visit_corpus(directory_, visit);
  return listed ? sync(directory_) : listed;
}

Io<Done> FolderStore::join(campaign::Fence fence) {
  Io<Done> step = keep(directory_, open_folder(settings_.directory));
  // The root has its state open already, and holds the job lock through it.
  if (step && !state_) step = keep(state_, StateFolder::open(directory_));
  if (step)
    step =
        keep(corpus_, Corpus::open(directory_, *state_, settings_.campaign.failed_directory, fence, master_));
  auto start = step ? state_->open_start(fence) : step.error();
  return start ? journal_.create(std::move(*start), master_) : start.error();
}

Io<std::vector<campaign::Fence>> FolderStore::fences() {
  return state_ ? state_->fences() : std::vector<campaign::Fence>{};
}

Io<campaign::Published> FolderStore::publish(const campaign::Publish& batch) {
  Io<Done> step = journal_.append(batch.descents);
  if (step) step = corpus_->publish(campaign::Bucket::kCorpus, batch.inputs);
  if (!step) return step.error();
  campaign::Published published;
  for (const campaign::Input& input : batch.inputs) published.hashes.push_back(input.hash);
  return published;
}

// The record goes first, so that no file in a bucket is without one.
Io<Done> FolderStore::file(const campaign::FileFindings& batch) {
  Io<Done> step = journal_.append(batch.findings);
  for (const campaign::Finding& finding : batch.findings) {
    const campaign::Bucket bucket = bucket_for(finding.symptom.kind);
    if (!step || bucket == campaign::Bucket::kCorpus) continue;
    Io<campaign::Loaded> loaded = load({{finding.input}});
    if (!loaded) return loaded.error();
    std::optional<std::string>& content = loaded->contents.at(0);
    if (!content) return IoError{"read", finding.input.hex(), EIO};
    std::vector<campaign::Input> copy;
    copy.push_back({finding.input, std::move(*content)});
    step = corpus_->publish(bucket, copy);
  }
  for (const campaign::Queued& stale : batch.withdrawn) {
    if (step) step = corpus_->withdraw(stale.filed_in, stale.input);
  }
  return step;
}

Io<campaign::Loaded> FolderStore::load(const campaign::Load& batch) {
  return corpus_->load(batch, settings_.campaign.input_max_bytes);
}

}  // namespace mpid

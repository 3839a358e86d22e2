#include "store/folder_store.hpp"

#include "os/clock.hpp"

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
      seeds_(settings.campaign.input_directories, settings.directory, settings.campaign.input_max_bytes,
             settings.campaign.afl_sync) {}

Io<std::optional<std::string>> FolderStore::foreign_state() {
  const Io<Done> opened = keep(directory_, open_folder(settings_.directory));
  return opened ? mpid::foreign_state(directory_) : opened.error();
}

Io<Done> FolderStore::create_state() { return keep(state_, StateFolder::create(directory_)); }

Io<std::optional<campaign::LastFind>> FolderStore::last_find() {
  const auto points = read_coverage(*state_);
  if (!points) return points.error();
  if (points->empty()) return std::optional<campaign::LastFind>();
  return std::optional(campaign::LastFind{since_1970() - points->back().time, points->back().edges});
}

Io<Done> FolderStore::note_coverage(std::uint64_t edges) {
  return journal_.append(CoveragePoint{since_1970(), edges});
}

Io<Done> FolderStore::prepare_start(campaign::Fence fence) {
  remove_stale_parts(*state_, fence);
  const std::string& sync = settings_.campaign.afl_sync;
  if (const Io<Done> made =
          sync.empty() ? Done{} : keep(afl_queue_, AflQueue::create(sync, settings_.directory));
      !made)
    return made;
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

Io<Done> FolderStore::copy_to_buckets(const std::vector<campaign::Finding>& findings) {
  for (const campaign::Finding& finding : findings) {
    const campaign::Bucket bucket = bucket_for(finding.symptom.kind);
    if (bucket == campaign::Bucket::kCorpus) continue;
    Io<campaign::Loaded> loaded = load({{finding.input}});
    if (!loaded) return loaded.error();
    std::optional<std::string>& content = loaded->contents.at(0);
    if (!content) return IoError{"read", finding.input.hex(), EIO};
    std::vector<campaign::Input> copy;
    copy.push_back({finding.input, std::move(*content)});
    if (const Io<Done> published = corpus_->publish(bucket, copy); !published) return published;
  }
  return Done{};
}

// A finding stands once its last step is durable, and is made again until then. For that of a run the last
// step is the journal, so its record can go first and no file in a bucket is without one. For that of a
// replay it is the record.
Io<Done> FolderStore::file(const campaign::FileFindings& batch) {
  Io<Done> step = journal_.append(batch.findings);
  if (step) step = copy_to_buckets(batch.findings);
  if (step) step = copy_to_buckets(batch.of_replays);
  if (step) step = journal_.append_of_replays(batch.of_replays);
  for (const campaign::Queued& stale : batch.withdrawn) {
    if (step) step = corpus_->withdraw(stale.filed_in, stale.input);
  }
  return step;
}

Io<campaign::Loaded> FolderStore::load(const campaign::Load& batch) {
  return corpus_->load(batch, settings_.campaign.input_max_bytes);
}

}  // namespace mpid

#include "store/folder_store.hpp"

#include <fmt/core.h>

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
      seeds_(settings.campaign.input_directory, settings.directory, settings.campaign.input_max_bytes) {}

Io<std::optional<std::string>> FolderStore::foreign_state() {
  const Io<Done> opened = keep(directory_, open_folder(settings_.directory));
  return opened ? mpid::foreign_state(directory_) : opened.error();
}

Io<Done> FolderStore::create_state() { return keep(state_, StateFolder::create(directory_)); }

// Hashes the words of the target's command, and the size of each executable file that they name. A copy of a
// program keeps its size, and a build without instrumentation does not.
const Digest& FolderStore::identify_target() {
  if (target_) return *target_;
  std::string text;
  for (const std::string& word : settings_.campaign.target) {
    const std::string path = std::filesystem::path(settings_.campaign.working_directory) / word;
    struct stat file {};
    const bool is_program = system_action("stat", path, [&] { return ::stat(path.c_str(), &file); }) &&
                            S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR) != 0;
    text += fmt::format("{} {}", is_program ? file.st_size : 0, word);
    text += '\0';
  }
  return target_.emplace(sha256(text));
}

Io<Done> FolderStore::prepare_start(campaign::Fence fence) {
  remove_stale_parts(*state_, fence);
  const auto start = state_->open_start(fence);
  const Io<Done> recorded = start ? record_target(*start, identify_target()) : start.error();
  return recorded ? Corpus::prepare(directory_, *state_, settings_.campaign.failed_directory) : recorded;
}

Io<Done> FolderStore::list_corpus(const std::function<void(const Digest&)>& visit) {
  return mpid::list_corpus(directory_, visit);
}

Io<Done> FolderStore::join(campaign::Fence fence) {
  Io<Done> step = keep(directory_, open_folder(settings_.directory));
  // The root has its state open already, and holds the job lock through it.
  if (step && !state_) step = keep(state_, StateFolder::open(directory_));
  if (step)
    step =
        keep(corpus_, Corpus::open(directory_, *state_, settings_.campaign.failed_directory, fence, master_));
  const auto start = step ? state_->open_start(fence) : step.error();
  return start ? keep(journal_, Journal::create(*start, master_)) : start.error();
}

Io<std::vector<campaign::Fence>> FolderStore::fences() {
  return state_ ? state_->fences() : std::vector<campaign::Fence>{};
}

Io<campaign::Loaded> FolderStore::load(const campaign::Load& batch) {
  return corpus_->load(batch, settings_.campaign.input_max_bytes);
}

}  // namespace mpid

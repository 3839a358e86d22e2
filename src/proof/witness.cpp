#include "proof/witness.hpp"

#include <fmt/ranges.h>

#include <utility>

namespace mpid {
namespace {

/// A site's purge may remove old files, and then no job could ask.
constexpr std::uint64_t kTurnsBetweenChecks = 10;
/// A job that has missed its answer asks again in its next generation.
constexpr std::uint64_t kTurnsOfAnAnswer = 240;

}  // namespace

Io<Done> Witness::start(std::vector<LogLine>& out) {
  if (const Io<Done> started = start_over(out); !started) return started;
  remove_predecessors();
  if (owner_ == user_) return Done{};
  out.push_back({LogLevel::kWarn,
                 fmt::format("the mount shows its files as those of user {0}, not {1}: jobs of other users "
                             "need --trust-witness {0}, and then trust everyone who appears as {0}",
                             owner_, user_)});
  return Done{};
}

void Witness::turn(std::vector<LogLine>& out) {
  ++turns_;
  if (!held_.empty()) {
    const Io<Done> served = serve();
    if (served) return;
    const bool lost = served.error().call.ends_with(" lock") && is_refusal(served.error().number);
    out.push_back({LogLevel::kWarn, "starting over: " + (lost ? "a job has a lock that this witness had held"
                                                              : served.error().text())});
    close_files(disk_, paths_);
    abandoned_ = paths_;
  }
  const Io<Done> started = start_over(out);
  if (!std::exchange(reported_failure_, !started) && !started)
    out.push_back({LogLevel::kError, "it holds no locks, and keeps trying: " + started.error().text()});
}

void Witness::stop() {
  if (!held_.empty()) remove(paths_);
  if (abandoned_) remove(*abandoned_);
}

// The order makes the answer true: first the question is seen, and only then are the locks taken.
Io<Done> Witness::serve() {
  const Io<Listing> questions = disk_.list(paths_.questions(), kMostWitnessNames);
  if (!questions) return questions.error();
  const bool asked = !questions->names.empty();
  if (!asked && turns_ % kTurnsBetweenChecks != 0) return Done{};
  Io<Done> sound = asked ? lock_anew() : Done{};
  if (sound) sound = check_files();
  if (sound) answer(questions->names);
  return sound;
}

// A client may grant a lock that it thinks it has without asking the server. Hence the unlock.
Io<Done> Witness::lock_anew() {
  for (const auto& [kind, identity] : held_) {
    for (const LockMode mode : {LockMode::kUnlocked, LockMode::kExclusive}) {
      if (const Io<Done> changed = disk_.lock(paths_.lock(kind), kind, mode); !changed) return changed;
    }
  }
  return Done{};
}

Io<Done> Witness::check_files() {
  for (const std::string& path : {paths_.announcement(), paths_.card(), paths_.answers()}) {
    if (const Io<FileFacts> found = disk_.stat(path); !found) return found.error();
  }
  for (const auto& [kind, identity] : held_) {
    const Io<FileFacts> found = disk_.stat(paths_.lock(kind));
    if (!found) return found.error();
    if (found->identity != identity) return IoError{"stat", paths_.lock(kind), ESTALE};
  }
  return Done{};
}

void Witness::answer(const std::vector<std::string>& questions) {
  for (const std::string& name : questions) {
    const std::string path = paths_.answers() + '/' + name;
    if (disk_.rename(paths_.questions() + '/' + name, path)) answers_.push_back({path, turns_});
  }
  for (; !answers_.empty() && turns_ > answers_.front().turn + kTurnsOfAnAnswer; answers_.pop_front())
    std::ignore = disk_.remove(answers_.front().path);
}

Io<Done> Witness::start_over(std::vector<LogLine>& out) {
  held_.clear();
  answers_.clear();
  const Io<Surroundings> around = disk_.look_around();
  if (!around) return around.error();
  // Without its mount, DIR may be the empty folder underneath.
  if (!around->has_directory ||
      around->mount.kind() != mount_type_.value_or(std::string(around->mount.kind())))
    return IoError{"open", "DIR", ENOENT};
  directory_ = around->folders.front();
  card_.device = around->mount.device;

  const Io<Done> shared = disk_.make_folder(witnesses_in(directory_), Writers::kEveryone);
  if (!shared && shared.error().number != EEXIST) return shared;
  paths_ = {witnesses_in(directory_) + '/' + disk_.new_name()};
  if (const Io<Done> made = make_files(out); !made) {
    held_.clear();
    remove(paths_);
    return made;
  }
  mount_type_ = around->mount.kind();
  if (const auto earlier = std::exchange(abandoned_, {})) remove(*earlier);

  std::vector<std::string_view> kinds;
  kinds.reserve(held_.size());
  for (const auto& [kind, identity] : held_) kinds.push_back(name(kind));
  out.push_back({LogLevel::kInfo, fmt::format("holding {} locks in {}, for jobs on hosts other than {}",
                                              fmt::join(kinds, ", "), paths_.folder, card_.host)});
  return Done{};
}

Io<Done> Witness::make_files(std::vector<LogLine>& out) {
  Io<Done> step = disk_.make_folder(paths_.folder, Writers::kOwner);
  const Io<FileFacts> folder = step ? disk_.stat(paths_.folder) : step.error();
  if (!folder) return folder.error();
  owner_ = folder->owner;
  step = disk_.make_folder(paths_.questions(), Writers::kEveryone);
  if (step) step = disk_.make_folder(paths_.answers(), Writers::kOwner);
  if (step) step = write_file(disk_, paths_.card(), card_.text());
  if (!step) return step;
  for (const LockKind kind : kAllLockKinds) {
    const std::string path = paths_.lock(kind);
    const Io<FileFacts> made = disk_.create(path, "");
    if (!made) return made.error();
    step = disk_.lock(path, kind, LockMode::kExclusive);
    if (step) {
      held_[kind] = made->identity;
      ever_held_.insert(kind);
      continue;
    }
    if (!is_unsupported(step.error().number) || ever_held_.contains(kind)) return step;
    if (!mount_type_)
      out.push_back({LogLevel::kWarn, fmt::format("no {} locks: {}", name(kind), step.error().text())});
    // A file that is not locked anew must not be there for a job to lock.
    std::ignore = disk_.close(path);
    if (const Io<Done> removed = disk_.remove(path); !removed) return removed;
  }
  return held_.empty() ? step : write_file(disk_, paths_.announcement(), "");
}

// One that still runs takes no harm: it starts over.
void Witness::remove_predecessors() {
  const Io<std::vector<WitnessPaths>> witnesses = list_witnesses(disk_, directory_);
  for (const WitnessPaths& other : witnesses ? *witnesses : std::vector<WitnessPaths>{}) {
    if (other.folder == paths_.folder) continue;
    const Io<FileFacts> opened = disk_.open(other.card());
    if (!opened) continue;
    const Io<std::string> text = disk_.read(other.card());
    close_files(disk_, other);
    const std::optional<WitnessCard> card = text ? WitnessCard::parse(*text) : std::nullopt;
    if (opened->owner == owner_ && card && card->host == card_.host) remove(other);
  }
}

void Witness::remove(const WitnessPaths& witness) {
  std::ignore = disk_.remove(witness.announcement());
  close_files(disk_, witness);
  for (const std::string& folder : {witness.questions(), witness.answers(), witness.folder}) {
    const Io<Listing> listing = disk_.list(folder, SIZE_MAX);
    if (!listing || listing->owner != owner_) continue;
    for (const std::string& name : listing->names)
      std::ignore = disk_.remove(fmt::format("{}/{}", folder, name));
    std::ignore = disk_.remove(folder);
  }
}

}  // namespace mpid

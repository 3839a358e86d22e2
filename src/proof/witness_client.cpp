#include "proof/witness_client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace mpid {
namespace {

/// Each keeps up to four descriptors open.
constexpr std::size_t kMostQuestions = 32;
constexpr std::size_t kMostObstacles = 8;

bool trusts(const LookForWitnesses& request, UserId user) {
  return std::ranges::count(request.trusted, user) > 0;
}

void add_obstacle(const std::string& obstacle, WitnessReport& report) {
  const std::string line = one_line(obstacle);
  if (report.obstacles.size() < kMostObstacles && std::ranges::count(report.obstacles, line) == 0)
    report.obstacles.push_back(line);
}

std::string untrusted(UserId user) {
  return fmt::format("a witness of user {0} is not trusted without --trust-witness {0}", user);
}

}  // namespace

WitnessReport WitnessClient::look(const LookForWitnesses& request) {
  WitnessReport report;
  const Io<Surroundings> around = disk_.look_around();
  std::optional<Testimony> refusal;
  if (around) {
    report.mount_changed = !around->on_held_mount;
    refusal = find_refusal(request, *around, report);
    collect_answers(request, refusal.has_value(), report);
  } else {
    add_obstacle(around.error().text(), report);
  }
  if (refusal) {
    double_grants_.note_refusal();
    disk_.hold_mount();
  }
  weigh(refusal, report);
  if (report.testimony && !report.shows_double_grant()) double_grants_ = {};
  if (report.testimony && !report.in_doubt) withdraw();
  report.awaits_answer = !questions_.empty();
  return report;
}

// A mount that has ever refused this job has no local locks, so a double grant with a witness there is final.
void WitnessClient::weigh(const std::optional<Testimony>& refusal, WitnessReport& report) const {
  if (refusal) report.obstacles.clear();
  report.testimony = refusal;
  for (const auto& [card, shown] : double_grants_.by_mount()) {
    if (refusal && shown.overruled() && !sound_mounts_.contains(card)) {
      add_obstacle(fmt::format("the witness on {} seems to have local locks", card.host), report);
      continue;
    }
    report.testimony = shown.testimony;
    report.in_doubt = !sound_mounts_.contains(card);
    if (!report.in_doubt) return;
  }
}

void WitnessClient::withdraw() {
  for (const auto& [folder, question] : std::exchange(questions_, {})) drop(question);
}

void WitnessClient::drop(const Question& question) {
  const WitnessPaths witness{question.if_answered.folder};
  if (!question.name.empty()) std::ignore = disk_.remove(witness.questions() + '/' + question.name);
  close_files(disk_, witness);
}

// The first one is enough, unless there is a double grant to explain.
std::optional<Testimony> WitnessClient::find_refusal(const LookForWitnesses& request,
                                                     const Surroundings& around, WitnessReport& report) {
  const WitnessCard own{request.host, request.boot_id, around.mount.device};
  std::optional<Testimony> refusal;
  for (const std::string& folder : around.folders) {
    const Io<std::vector<WitnessPaths>> witnesses = list_witnesses(disk_, folder);
    report.expected = report.expected || witnesses;
    if (!witnesses) {
      if (witnesses.error().number != ENOENT) add_obstacle(witnesses.error().text(), report);
      continue;
    }
    if (witnesses->empty()) add_obstacle("no witness runs in " + folder, report);
    for (const WitnessPaths& witness : *witnesses) {
      if (questions_.contains(witness.folder)) continue;
      Result<Testimony, std::string> tried = read_card(witness, request);
      if (tried && tried->card.same_machine(own))
        tried = fmt::format("the witness on {} runs on this very machine", tried->card.host);
      if (tried) tried = try_locks(*tried, request);
      if (tried && !tried->granted_twice.empty() && questions_.size() < kMostQuestions) {
        questions_.emplace(witness.folder, Question{*tried});
        continue;
      }
      close_files(disk_, witness);
      if (!tried) add_obstacle(tried.error(), report);
      if (!tried || !tried->granted_twice.empty()) continue;
      refusal = *tried;
      sound_mounts_.insert(tried->card);
      if (double_grants_.by_mount().empty()) return refusal;
    }
  }
  return refusal;
}

Result<Testimony, std::string> WitnessClient::read_card(const WitnessPaths& witness,
                                                        const LookForWitnesses& request) {
  // A stranger's file is not even opened, since that could block.
  Io<FileFacts> found = disk_.stat(witness.folder);
  if (found && trusts(request, found->owner)) found = disk_.open(witness.card());
  if (found && !trusts(request, found->owner)) return untrusted(found->owner);
  const Io<std::string> text = found ? disk_.read(witness.card()) : found.error();
  if (!text) return text.error().text();
  const std::optional<WitnessCard> card = WitnessCard::parse(*text);
  if (!card) return fmt::format("{} is damaged, or of a later release", witness.card());
  return Testimony{*card, found->owner, witness.folder};
}

Result<Testimony, std::string> WitnessClient::try_locks(Testimony testimony,
                                                        const LookForWitnesses& request) {
  const WitnessPaths witness{testimony.folder};
  const auto failed = [&](const IoError& error) {
    return fmt::format("the witness on {} cannot be tried: {}", testimony.card.host, error.text());
  };
  for (const LockKind kind : request.kinds) {
    const Io<FileFacts> opened = disk_.open(witness.lock(kind));
    if (!opened) return failed(opened.error());
    if (!trusts(request, opened->owner)) return untrusted(opened->owner);
    const Io<Done> locked = disk_.lock(witness.lock(kind), kind, LockMode::kShared);
    if (locked) testimony.granted_twice.push_back(kind);
    if (!locked && !is_refusal(locked.error().number)) return failed(locked.error());
    // A mount that refuses this one refuses everything.
    Io<Done> control = disk_.lock(witness.card(), kind, LockMode::kShared);
    if (control) control = disk_.lock(witness.card(), kind, LockMode::kUnlocked);
    if (!control) return failed(control.error());
  }
  return testimony;
}

void WitnessClient::collect_answers(const LookForWitnesses& request, bool refused, WitnessReport& report) {
  for (auto entry = questions_.begin(); entry != questions_.end();) {
    Question& question = entry->second;
    const std::string& host = question.if_answered.card.host;
    const bool is_new = question.name.empty();
    if (is_new && refused) question.retried = double_grants_.disputed_among(question.if_answered);
    // Beside a refusal only a retry is worth a wait. The next look tries this witness again.
    const bool outdated = refused && question.retried.empty();
    const Io<bool> answered = is_new && outdated ? false : is_answered(question, request);
    if (answered && *answered) {
      double_grants_.note_answer(question.if_answered, question.retried);
    } else {
      add_obstacle(fmt::format("the witness on {} does not keep this host from its locks, and {}", host,
                               answered ? "has not answered" : "cannot be asked: " + answered.error().text()),
                   report);
    }
    const bool open = answered && !*answered && !outdated;
    if (!open) drop(question);
    entry = open ? std::next(entry) : questions_.erase(entry);
  }
}

// The name is new, and made after the grant. So a stale cache can delay its answer, but never make one up.
Io<bool> WitnessClient::is_answered(Question& question, const LookForWitnesses& request) {
  const WitnessPaths witness{question.if_answered.folder};
  if (question.name.empty()) {
    question.name = disk_.new_name();
    const Io<Done> asked = write_file(disk_, witness.questions() + '/' + question.name, "");
    return asked ? Io<bool>(false) : asked.error();
  }
  const Io<Listing> answers = disk_.list(witness.answers(), SIZE_MAX);
  if (!answers) return answers.error();
  return trusts(request, answers->owner) && std::ranges::count(answers->names, question.name) > 0;
}

}  // namespace mpid

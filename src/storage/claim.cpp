#include "storage/claim.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "storage/corpus.hpp"
#include "storage/journal.hpp"

namespace mpid {
namespace {

Error failed_claim(const IoError& error) {
  return {.stage = Stage::kStartup, .error_number = error.number, .detail = error.text()};
}

Error unknown_version(const std::string& name) {
  return {
      .stage = Stage::kStartup,
      .detail = fmt::format("the campaign's state ({}) has a version that this release does not know, and "
                            "is left untouched; use the release that wrote it, or another folder",
                            name)};
}

std::optional<Error> take_job_lock(StateFolder& state, const ClaimRequest& request) {
  for (const LockKind kind : request.locks) {
    const auto locked = state.lock(kind);
    if (locked || (!request.locks_proved && is_unsupported(locked.error().number))) continue;
    Error error = failed_claim(locked.error());
    error.lock_kind = kind;
    // EACCES from the open is a matter of rights, not of another holder.
    if (is_refusal(error.error_number) && locked.error().call != "open") {
      error.category = Category::kInUse;
      error.detail = fmt::format("another run holds the job lock of {}", request.directory);
    }
    return error;
  }
  return std::nullopt;
}

/// The words of the command, and the size of each program that one of them is the path of. A copy of a
/// program keeps its size, and a build without instrumentation does not.
Digest identify_target(const ClaimRequest& request) {
  std::string text;
  for (const std::string& word : request.target) {
    const std::string path = std::filesystem::path(request.working_directory) / word;
    struct stat file {};
    const bool is_program = system_action("stat", path, [&] { return ::stat(path.c_str(), &file); }) &&
                            S_ISREG(file.st_mode) && (file.st_mode & S_IXUSR) != 0;
    text += fmt::format("{} {}", is_program ? file.st_size : 0, word);
    text += '\0';
  }
  return sha256(text);
}

Io<Done> deal_corpus(const Descriptor& directory, const JournalHistory& history,
                     const std::function<void(campaign::Inventory)>& deal) {
  constexpr std::size_t kPartSize = 4096;
  campaign::Inventory part;
  auto listed = list_corpus(directory, [&](const Digest& hash) {
    (std::ranges::binary_search(history.done, hash) ? part.done : part.queued).push_back(hash);
    if (part.done.size() + part.queued.size() == kPartSize) deal(std::exchange(part, {}));
  });
  deal(std::move(part));
  return listed;
}

}  // namespace

Result<HeldClaim, Error> claim_campaign(const ClaimRequest& request,
                                        const std::function<void(campaign::Inventory)>& deal) {
  const auto directory = open_folder(request.directory);
  if (!directory) return failed_claim(directory.error());
  const auto foreign = foreign_state(*directory);
  if (!foreign) return failed_claim(foreign.error());
  if (*foreign) return unknown_version(**foreign);

  auto state = StateFolder::create(*directory);
  if (!state) return failed_claim(state.error());
  if (auto refused = take_job_lock(*state, request)) return std::move(*refused);

  const Digest target = identify_target(request);
  // The journals come before the listing. So even while a zombie writes, the outputs of every input that
  // counts as done are in the listing.
  const auto history = read_journals(*state, target);
  if (!history) return failed_claim(history.error());
  if (history->foreign) return unknown_version(*history->foreign);

  const auto fence = state->win_fence();
  if (!fence) return failed_claim(fence.error());
  sweep_parts(*state, *fence);
  const auto start = state->open_start(*fence);
  Io<Done> step = start ? record_target(*start, target) : start.error();
  if (step) step = Corpus::prepare(*directory, *state, request.failed_directory);
  if (step) step = deal_corpus(*directory, *history, deal);
  if (!step) return failed_claim(step.error());
  return HeldClaim{std::move(*state), {*fence, history->counts, history->target_known}};
}

}  // namespace mpid

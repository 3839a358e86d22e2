#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "campaign/store.hpp"

namespace mpid::campaign {
namespace {

constexpr std::size_t kInventoryPartSize = 4096;

Error failed_recovery(const IoError& error) {
  return {.stage = Stage::kStartup, .error_number = error.number, .detail = error.text()};
}

Error unknown_version(const std::string& name) {
  return {
      .stage = Stage::kStartup,
      .detail = fmt::format("the campaign's state ({}) has a version that this release does not know, and "
                            "is left untouched; use the release that wrote it, or another folder",
                            name)};
}

Result<Done> take_job_lock(const RecoveryConfig& config, Store& store) {
  for (const LockKind kind : config.locks) {
    const Io<Done> locked = store.lock(kind);
    if (locked || (!config.locks_proved && is_unsupported(locked.error().number))) continue;
    Error error = failed_recovery(locked.error());
    error.lock_kind = kind;
    // EACCES from the open means a missing permission, not another holder.
    if (is_refusal(error.error_number) && locked.error().call != "open") {
      error.category = Category::kInUse;
      error.detail = fmt::format("another run holds the job lock of {}", config.directory);
    }
    return error;
  }
  return Done{};
}

/// Of the inputs that may still become findings.
Io<DigestTable<Descent>> read_parents(Store& store, const History& history, bool guided,
                                      const RecoverySink& sink) {
  DigestTable<Descent> parents;
  std::uint64_t count = 0;
  const Io<Done> read = store.read_lineage([&](const Descent& descent) {
    if (guided || !history.has_run(descent.hash) || history.next_pass(descent.hash) != kNoPass)
      parents.add(descent);
    if (++count % kInventoryPartSize == 0) sink(Recovering{"parents read", count});
  });
  if (!read) return read.error();
  parents.sort([&](std::uint64_t sorted) { sink(Recovering{"parents sorted", sorted}); });
  return parents;
}

// Coverage is not stored. The corpus is replayed at each start, so the coverage target may be rebuilt.
std::optional<Queued> work_left(const Digest& hash, const History& history, const Finding* outdated,
                                bool guided) {
  Queued input{.input = hash,
               .pass = history.next_pass(hash),
               .needs_replay = guided,
               .replay_finding = history.replay_finding(hash)};
  if (outdated != nullptr) {
    input.parent = outdated->parent;
    input.filed_in = bucket_for(outdated->symptom.kind);
    input.pass = kLastPass;
  } else if (!history.has_run(hash)) {
    if (input.pass == kNoPass) input.pass = kFirstPass;
  } else {
    input.filed_in = history.filed_in(hash);
  }
  if (input.pass == kNoPass && !guided) return std::nullopt;
  if (!guided) input.pass = kFirstPass;
  return input;
}

}  // namespace

// An earlier start may have lost its lock and still be writing, until it sees the new fence. The order of the
// steps makes that harmless: it journals a run only after the outputs are durable, and the journals are read
// here before the corpus is listed. So the outputs of every input that counts as done are in the listing.
Result<Recovered> recover(const RecoveryConfig& config, Store& store, const RecoverySink& sink) {
  if (const Result<Done> seeds = store.check_seed_folder(); !seeds) return seeds.error();
  const auto foreign = store.foreign_state();
  if (!foreign) return failed_recovery(foreign.error());
  if (*foreign) return unknown_version(**foreign);
  if (const Io<Done> created = store.create_state(); !created) return failed_recovery(created.error());
  if (const Result<Done> locked = take_job_lock(config, store); !locked) return locked.error();

  History history([&](std::uint64_t runs) { sink(Recovering{"runs read from the journals", runs}); });
  const auto foreign_journal = store.read_history(history);
  if (!foreign_journal) return failed_recovery(foreign_journal.error());
  if (*foreign_journal) return unknown_version(**foreign_journal);
  history.sort([&](std::uint64_t runs) { sink(Recovering{"runs sorted", runs}); });
  const bool guided = config.campaign.guided();
  const Io<DigestTable<Descent>> parents = read_parents(store, history, guided, sink);
  if (!parents) return failed_recovery(parents.error());
  const std::map<Digest, Finding> outdated = history.take_outdated(config.campaign);

  const Io<Fence> fence = store.acquire_fence();
  if (!fence) return failed_recovery(fence.error());
  if (const Io<Done> prepared = store.prepare_start(*fence); !prepared)
    return failed_recovery(prepared.error());

  Inventory part;
  const Io<Done> listed = store.list_corpus([&](const Digest& hash) {
    const auto again = outdated.find(hash);
    if (std::optional<Queued> input =
            work_left(hash, history, again == outdated.end() ? nullptr : &again->second, guided)) {
      if (const Descent* descent = parents->find(hash)) input->parent = descent->parent;
      // The test cases of AFL++ have no parent either.
      if (guided && !input->parent && input->pass == kFirstPass && config.campaign.afl_sync.empty())
        input->priority = Priority::kSeed;
      part.queued.push_back(*input);
    } else {
      part.done.push_back(hash);
    }
    if (part.done.size() + part.queued.size() == kInventoryPartSize) sink(std::exchange(part, {}));
  });
  if (!listed) return failed_recovery(listed.error());
  sink(std::move(part));
  const Io<std::optional<LastFind>> last_find = store.last_find();
  if (!last_find) return failed_recovery(last_find.error());
  return Recovered{*fence,          history.counts(),         history.controls(), history.writes_on(),
                   outdated.size(), history.engine_signals(), history.solved(),   *last_find};
}

}  // namespace mpid::campaign

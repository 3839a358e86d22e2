#include "campaign/store.hpp"

#include <algorithm>

#include "base/overloaded.hpp"

namespace mpid::campaign {
namespace {

// The limits of afl-fuzz.
constexpr TestCaseId kTestCaseIds = 1'000'000;
constexpr std::size_t kLargestTestCase = 1U << 20U;

TestCaseId first_missing(std::vector<TestCaseId> ids) {
  std::ranges::sort(ids);
  TestCaseId next = 0;
  for (const TestCaseId id : ids) next += id == next ? 1 : 0;
  return next;
}

}  // namespace

Event StoreClient::perform(const StoreRequest& request, const RecoverySink& sink) {
  const auto answer = [this](auto result) {
    return result ? Event{std::move(*result)} : event_for_failure(result.error());
  };
  const auto once = [this](const Io<Done>& done, Event event) {
    return done ? event : event_for_failure(done.error());
  };
  return std::visit(
      Overloaded{
          [&](const Recover&) {
            const Result<Recovered> recovered = recover(config_, store_, sink);
            return recovered ? Event{*recovered} : recovered.error();
          },
          [&](const Join& join) { return once(store_.join(fence_ = join.fence), Joined{}); },
          [&](const Heartbeat&) {
            const Io<Done> synced = store_.append({});
            return answer(synced ? look_for_fences() : synced.error());
          },
          [&](const Publish& batch) { return answer(store_.publish(batch)); },
          [&](const Load& batch) { return answer(store_.load(batch)); },
          [&](const FileFindings& batch) { return once(store_.file(batch), Filed{}); },
          [&](const Append& batch) { return once(commit(batch), Appended{}); },
          [&](const ScanSeeds&) { return Event{store_.scan_seeds()}; },
          [&](const NoteCoverage& note) { return once(store_.note_coverage(note.edges), CoverageNoted{}); },
          [&](const Export& batch) { return answer(export_inputs(batch)); },
      },
      request);
}

Io<Done> StoreClient::commit(const Append& batch) {
  const Io<Done> noted = batch.solver.empty() ? Done{} : store_.append_solver_record(batch.solver);
  return noted ? store_.append(batch.records) : noted;
}

// afl-fuzz stops at a gap in the ids, and never looks at an id twice. So an id is given up only once its file
// exists, and no file is replaced, even if an earlier start is still writing.
Io<Exported> StoreClient::export_inputs(const Export& batch) {
  if (!next_id_) {
    Io<std::vector<TestCaseId>> ids = store_.exported_ids();
    if (!ids) return ids.error();
    next_id_ = first_missing(std::move(*ids));
  }
  const Io<Loaded> loaded = store_.load({batch.hashes});
  if (!loaded) return loaded.error();
  Exported result{.handled = loaded->contents.size()};
  for (const std::optional<std::string>& content : loaded->contents) {
    if (!content || content->empty() || content->size() > kLargestTestCase) continue;
    for (bool written = false; !written; ++*next_id_) {
      result.out_of_ids = *next_id_ >= kTestCaseIds;
      if (result.out_of_ids) return result;
      const Io<Done> made = store_.export_as(*next_id_, *content);
      if (!made && made.error().number != EEXIST) return made.error();
      written = !!made;
    }
    ++result.written;
  }
  return result;
}

Io<FenceSeen> StoreClient::look_for_fences() {
  const Io<std::vector<Fence>> fences = store_.fences();
  if (!fences) return fences.error();
  if (fences->empty() || fences->back() < fence_) {
    return IoError{"readdir", "the folder of this start in .symcc", ENOENT};
  }
  return FenceSeen{fences->back()};
}

// A later start removes our half-written files. The cause is then that start, and not the call that failed.
Event StoreClient::event_for_failure(const IoError& error) {
  if (error.number == ENOENT || error.number == ESTALE) {
    if (const Io<FenceSeen> seen = look_for_fences(); seen && seen->highest > fence_) return *seen;
  }
  return error.as(Category::kIoError);
}

}  // namespace mpid::campaign

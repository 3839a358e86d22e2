#include "campaign/store.hpp"

#include "base/overloaded.hpp"

namespace mpid::campaign {

Event StoreClient::perform(const StoreRequest& request, const RecoverySink& sink) {
  const auto answer = [this](auto result) {
    return result ? Event{std::move(*result)} : event_for_failure(result.error());
  };
  const auto once = [this](const Io<Done>& done, Event event) {
    return done ? event : event_for_failure(done.error());
  };
  return std::visit(Overloaded{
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
                        [&](const Append& batch) { return once(store_.append(batch.records), Appended{}); },
                        [&](const ScanSeeds&) { return Event{store_.scan_seeds()}; },
                    },
                    request);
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

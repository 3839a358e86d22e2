#include "runtime/store_workers.hpp"

#include <algorithm>

namespace mpid {

std::size_t StoreWorkers::worker_for(const campaign::StoreRequest& request) const {
  if (std::holds_alternative<campaign::Load>(request)) return kLoading;
  if (std::holds_alternative<campaign::ScanSeeds>(request)) return kSeeds;
  if (std::holds_alternative<campaign::FileFindings>(request)) return kFindings;
  if (std::holds_alternative<campaign::Export>(request)) return kExports;
  if (is_for_journal(request)) return kJournal;
  return std::min_element(unanswered_.begin() + kFirstPublishing, unanswered_.end()) - unanswered_.begin();
}

void StoreWorkers::submit(campaign::StoreRequest request) {
  const std::size_t index = worker_for(request);
  ++unanswered_.at(index);
  workers_.at(index).submit([this, index, request = std::move(request)] {
    workers_[index].note_progress();
    campaign::Event answer = client_.perform(request, [&](campaign::Event part) {
      workers_[index].note_progress();
      inbox_.post(std::move(part));
    });
    --unanswered_[index];
    inbox_.post(std::move(answer));
  });
}

void StoreWorkers::report_stalls(RankTick& tick) const {
  for (const BlockingWorker& worker : workers_) {
    const Stall stall = worker.stall();
    if (&worker == &workers_[kJournal]) tick.journal = stall;
    if (stall.length > tick.store.length) tick.store = stall;
  }
}

}  // namespace mpid

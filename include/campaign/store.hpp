// The calls that a master makes on the campaign's folder, and the order in which it makes them. Any of them
// may block for ever.
#pragma once

#include <functional>

#include "base/result.hpp"
#include "campaign/actions.hpp"
#include "campaign/history.hpp"

namespace mpid::campaign {

/// The number in the name of a test case of AFL++.
using TestCaseId = std::uint32_t;

class Store {
 public:
  virtual ~Store() = default;

  // For recovery, on the root.

  virtual Result<Done> check_seed_folder() = 0;
  /// The name of a state that this release cannot read, if there is one. It changes nothing.
  virtual Io<std::optional<std::string>> foreign_state() = 0;
  virtual Io<Done> create_state() = 0;
  /// Holds the job lock of one kind for as long as the store lives.
  virtual Io<Done> lock(LockKind kind) = 0;
  /// Returns the name of a journal of another version, if it meets one. `history` is then incomplete.
  virtual Io<std::optional<std::string>> read_history(History& history) = 0;
  virtual Io<Done> read_lineage(const std::function<void(const Descent&)>& visit) = 0;
  virtual Io<std::optional<LastFind>> last_find() = 0;
  /// Makes the folder of a new start, whose fence is higher than all before it.
  virtual Io<Fence> acquire_fence() = 0;
  /// Removes the half-written files of earlier starts, and makes the buckets.
  virtual Io<Done> prepare_start(Fence fence) = 0;
  /// Visits every input of the corpus, and syncs its folder, in case a writer died before doing so.
  virtual Io<Done> list_corpus(const std::function<void(const Digest&)>& visit) = 0;

  // For work, on every master. After `join`, several threads may call these at once.

  virtual Io<Done> join(Fence fence) = 0;
  /// The fences of all starts, in ascending order.
  virtual Io<std::vector<Fence>> fences() = 0;
  /// Returns once the whole journal is durable. There may be no records.
  virtual Io<Done> append(const std::vector<DoneRecord>& records) = 0;
  /// Returns once it is durable.
  virtual Io<Done> append_solver_record(const SolverRecord& record) = 0;
  virtual Io<Published> publish(const Publish& batch) = 0;
  virtual Io<Loaded> load(const Load& batch) = 0;
  virtual Io<Done> file(const FileFindings& batch) = 0;
  virtual SeedsFound scan_seeds() = 0;
  virtual Io<Done> note_coverage(std::uint64_t edges) = 0;

  // For our queue under --afl-sync, on the root.

  virtual Io<std::vector<TestCaseId>> exported_ids() = 0;
  /// The file appears whole. Fails with EEXIST if the id is taken.
  virtual Io<Done> export_as(TestCaseId id, std::string_view content) = 0;
};

/// What recovery needs to know of the job's settings.
struct RecoveryConfig {
  std::string directory;
  std::vector<LockKind> locks;
  bool locks_proved = true;  ///< If not, a mount without locks is accepted, and only the fence guards DIR.
  CampaignSettings campaign{};
};

/// Takes the Recovering and Inventory events.
using RecoverySink = std::function<void(Event)>;

/// Takes the folder for a new start, and gives what earlier starts left there to `sink`, a part at a time. A
/// folder that is in use, or of another version, is not changed.
Result<Recovered> recover(const RecoveryConfig& config, Store& store, const RecoverySink& sink);

/// Carries out one master's requests.
class StoreClient {
 public:
  StoreClient(RecoveryConfig config, Store& store) : config_(std::move(config)), store_(store) {}

  /// Returns the event that answers the request. It may be called by several threads at once, as Store may.
  Event perform(const StoreRequest& request, const RecoverySink& sink);

 private:
  Io<FenceSeen> look_for_fences();
  Io<Done> commit(const Append& batch);
  Io<Exported> export_inputs(const Export& batch);
  Event event_for_failure(const IoError& error);

  RecoveryConfig config_;
  Store& store_;
  Fence fence_ = 0;
  std::optional<TestCaseId> next_id_;
};

}  // namespace mpid::campaign

// The experiments, and the order in which they follow the roll call of a generation.
#pragma once

#include "proof/experiment.hpp"

namespace mpid {

// Each of these looks at what the generation has found so far, and returns null if it does not apply.

/// Every lock is held, refused to others, released, and taken over by the next host.
std::unique_ptr<Experiment> lock_litmus(GenerationContext& context);
/// After a double grant in a renewal: do the same two masters exclude each other on a new file?
std::unique_ptr<Experiment> fresh_lock_diagnosis(GenerationContext& context);
/// After no host has found the root's files at start-up: is it the root that has another folder?
std::unique_ptr<Experiment> sharing_diagnosis(GenerationContext& context);
/// Tests one guarantee beyond exclusion.
std::unique_ptr<Experiment> trial(GenerationContext& context, Claim claim);
/// For an audit, after a trial has failed for only some pairs: the same the other way round the ring, which
/// tells whether it is the readers or the writers that are at fault.
std::unique_ptr<Experiment> reversed_trial(GenerationContext& context, Claim claim);
/// The litmus again, for the kinds of lock that are not in --locks.
std::unique_ptr<Experiment> other_kinds_litmus(GenerationContext& context);
/// Does a lock come free when its holder is killed?
std::unique_ptr<Experiment> killed_holder(GenerationContext& context);
/// In a renewal on one host: does the mount still answer, and grant a free lock?
std::unique_ptr<Experiment> own_mount(GenerationContext& context);
/// For an audit: which hosts share the folder, or with a `kind`, which exclude each other?
std::unique_ptr<Experiment> census(GenerationContext& context, std::optional<LockKind> kind);
/// For an audit: the litmus among the hosts that the census has left.
std::unique_ptr<Experiment> audit_litmus(GenerationContext& context, LockKind kind);
/// For an audit: lets stalled calls end, since they can spoil what follows. While a write stalls, a MooseFS
/// client returns stale data from other files.
std::unique_ptr<Experiment> wait_for_stalls(GenerationContext& context);
/// After a census of the folder: closes all files, and removes each scratch folder.
std::unique_ptr<Experiment> tidy_up(GenerationContext& context);

struct PlannedExperiment {
  std::function<std::unique_ptr<Experiment>(GenerationContext& context)> make;
  /// One that does not decide the generation never changes the exit code.
  bool decides = true;
  std::optional<Seconds> own_time_limit{};  ///< Without one, it shares the generation's.
  bool own_lane = false;                    ///< A stall in it does not hold up the job's locks. See DiskId.
};

std::vector<PlannedExperiment> plan_experiments(const ProofConfig& config, Generation generation);

}  // namespace mpid

// What the core of a rank asks of the world, and the events that it gets from there.
#pragma once

#include "campaign/actions.hpp"
#include "job/messages.hpp"

namespace mpid {

/// The answer to ObserveAtStart.
struct Probed {
  DiskId disk;
  Observation seen;
};

/// On a disk's thread: `observe` with the file-system probe.
struct ObserveAtStart {
  DiskId disk;
  Identity identity;
  std::optional<Error> earlier;

  [[nodiscard]] Probed perform(Disk& its_disk) const {
    return {disk, observe(
                      std::nullopt, [&] { return its_disk.probe(); }, [&] { return identity; }, earlier)};
  }
};

/// On the control thread, which alone may ask MPI for the processor name: `observe` without the probe.
struct ObserveAgain {
  std::optional<Capability> capability;
  std::optional<Error> earlier;
};

/// A worker's runner is opened once, and then runs each campaign::Assign in turn; a RunFinished answers each.
struct OpenRunner {};
struct RunFinished {
  campaign::Message message;
};
/// Ends the current run at once, and returns the inputs that wait. RunnerClosed answers.
struct CloseRunner {};
struct RunnerClosed {};

/// Writes the verdict, and waits for a bounded time until it is out.
struct WriteVerdict {
  Verdict verdict;
};
struct VerdictWritten {
  int exit_code = kExitOk;  ///< A failure's if the verdict could not be written.
};

/// The last action of a rank.
struct ExitPlan {
  int exit_code = kExitOk;
  bool together = true;  ///< All ranks have been told to exit. If not, this one must abort the job.
};

/// The Tick of a rank, with the state of its threads.
struct RankTick {
  Stall disk{};  ///< Of the disks that are busy, the one that was asked last.
  Stall journal{};
  Stall store{};  ///< The longest of all the campaign's threads on this master.
};

/// A StopRequest stands for a signal, or for a failure outside the core.
using RankEvent =
    std::variant<RankTick, Incoming, StopRequest, Probed, Observation, TasksDone, campaign::Event,
                 RunFinished, RunnerClosed, VerdictWritten, GuardOrder, CommandGone, WitnessReport>;
using RankAction = std::variant<Send<Message>, ObserveAtStart, ObserveAgain, RunTasks, campaign::StoreRequest,
                                OpenRunner, campaign::Assign, CloseRunner, Record, LogLine, WriteVerdict,
                                ExitPlan, WardenOrder, LookForWitnesses>;
using RankActions = std::vector<RankAction>;

}  // namespace mpid

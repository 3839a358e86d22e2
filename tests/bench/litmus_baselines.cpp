// litmus_baselines serial|uncoordinated DIR GENERATIONS PAUSE: what a generation is measured against.
//
// Run it with one rank on each host. It prints the seconds that each generation took, from a common start
// until the last rank is done. Both baselines use flock and the daemon's own file-system code, and must pass.
#include <fmt/format.h>
#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/ensure.hpp"
#include "lockfs/scratch_disk.hpp"
#include "proof/task.hpp"

namespace mpid {
namespace {

constexpr Seconds kPhasePolling{100e-6};
/// Outside the measured work, so that a rank that is done takes little from those that are not.
constexpr Seconds kIdlePolling{2e-3};

/// Test hosts share one kernel, and so one monotonic clock.
Seconds reading() { return std::chrono::steady_clock::now().time_since_epoch(); }

/// Waits for all ranks, and returns the time at which the last one came.
Seconds meet(Seconds polling) {
  double latest = reading().count();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, &latest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
    std::this_thread::sleep_for(polling);
  }
  return Seconds{latest};
}

constexpr std::uint32_t kTokenBytes = 64;

/// The ops of the daemon's own steps.
const std::vector<Op> kHold{{Call::kCreate}, {Call::kLock}};
const std::vector<Op> kSameFile{{Call::kStatPath}, {Call::kStatDescriptor, Expect::kSameValue}};
const std::vector<Op> kContend{{Call::kOpen}, {Call::kLock, Expect::kRefusal}, {Call::kClose}};
const std::vector<Op> kControl{{Call::kLock}, {Call::kUnlock}};
const std::vector<Op> kRelease{{Call::kWrite, Expect::kSuccess, std::string(kTokenBytes, 'x')},
                               {Call::kUnlock}};
const std::vector<Op> kTakeOver{{Call::kLock}, {Call::kRead, Expect::kValue, {}, 0, kTokenBytes}};

class Host {
 public:
  Host(const std::string& directory, std::uint32_t self, std::uint32_t hosts)
      : disk_({.directory = directory}, "baseline"), self_(self), hosts_(hosts) {
    if (self_ == 0) run({}, {{Call::kMakeFolder}});
    meet(kIdlePolling);
    run(control(), {{Call::kCreate}});
    for (const Set set : {kKept, kEven, kOdd}) run(file(set, self_), kHold);
    run(file(kOdd, self_), kRelease);
    run(file(kOdd, self_), {{Call::kClose}});
    run(file(kSerial, self_), {{Call::kCreate}, {Call::kClose}});
  }

  /// One holder after another, in five phases each. It gathers the evidence that the daemon does.
  void serial() {
    run(control(), kControl);
    for (std::uint32_t holder = 0; holder < hosts_; ++holder) {
      const ScratchFile round = file(kSerial, holder);
      const bool holds = self_ == holder;
      run(round, {{Call::kOpen}});
      if (holds) run(round, kSameFile);
      meet(kPhasePolling);
      if (holds) run(round, {{Call::kLock}});
      meet(kPhasePolling);
      if (!holds) run(round, {{Call::kLock, Expect::kRefusal}});
      meet(kPhasePolling);
      if (holds) run(round, kRelease);
      meet(kPhasePolling);
      if (self_ == (holder + 1) % hosts_) {
        run(round, kTakeOver);
        run(round, {{Call::kUnlock}});
      }
      meet(kPhasePolling);
      run(round, {{Call::kClose}});
    }
  }

  /// The calls of one renewal, with the same answers, and no message. That takes three sets of files: one is
  /// held for good, one is released now, and one was released in the generation before.
  void uncoordinated(std::uint32_t generation) {
    for (std::uint32_t holder = 0; holder < hosts_; ++holder)
      run(file(kKept, holder), holder == self_ ? kSameFile : kContend);
    run(control(), kControl);
    run(travelling(generation), kRelease);
    run(travelling(generation + 1), {{Call::kOpen}});
    run(travelling(generation + 1), kTakeOver);
  }

  /// The daemon, too, closes the released file only when the generation is over.
  void close_released(std::uint32_t generation) { run(travelling(generation), {{Call::kClose}}); }

 private:
  enum Set : std::uint8_t { kEven, kOdd, kKept, kSerial };

  [[nodiscard]] ScratchFile file(Set set, std::uint32_t number) const {
    return {LockKind::kFlock, Purpose::kRound, set * hosts_ + number % hosts_};
  }
  [[nodiscard]] ScratchFile control() const { return {LockKind::kFlock, Purpose::kControl, self_}; }
  /// The file that this host releases in `generation`. Each time it is one that another host wrote last.
  [[nodiscard]] ScratchFile travelling(std::uint32_t generation) const {
    return file(generation % 2 == 0 ? kEven : kOdd, self_ + (generation + 1) / 2);
  }

  void run(const ScratchFile& subject, const std::vector<Op>& ops) {
    for (const OpResult& result : run_tasks({0, {{0, subject, ops}}}, disk_).results) {
      ensure(!result.anomaly && result.value == kRelease.front().data, "a baseline finds no fault");
    }
  }

  ScratchDisk disk_;
  std::uint32_t self_;
  std::uint32_t hosts_;
};

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 5, "usage: litmus_baselines serial|uncoordinated DIR GENERATIONS PAUSE");
  const bool serial = std::string_view(argv[1]) == "serial";
  const Seconds pause{std::atof(argv[4])};
  int rank = 0;
  int size = 0;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  Host host(argv[2], rank, size);
  for (int generation = 0; generation < std::atoi(argv[3]); ++generation) {
    const Seconds start = meet(kIdlePolling) + pause;
    std::this_thread::sleep_for(start - reading());
    serial ? host.serial() : host.uncoordinated(generation);
    const Seconds end = meet(kIdlePolling);
    if (!serial) host.close_released(generation);
    if (rank == 0) fmt::print("{}\n", (end - start).count());
  }
  std::fflush(stdout);
  // MPI_Finalize can deadlock over TCP, and nothing here needs it.
  std::this_thread::sleep_for(pause);
  if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 0);
  std::this_thread::sleep_for(std::chrono::minutes(1));
}

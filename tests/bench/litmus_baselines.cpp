// litmus_baselines serial|uncoordinated DIR GENERATIONS PAUSE: what a generation is measured against.
//
// Run it with one rank on each host. It prints the seconds that each generation took, from a common start
// until the last rank is done. Both baselines use flock and the daemon's own file-system code, and must pass.
#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/ensure.hpp"
#include "proof/duty.hpp"
#include "storage/scratch_disk.hpp"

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

class Host {
 public:
  Host(const std::string& directory, std::uint32_t self, std::uint32_t hosts)
      : disk_({.directory = directory}, "baseline"), self_(self), hosts_(hosts) {
    if (self_ == 0) run({{Duty::kMakeScratch}});
    meet(kIdlePolling);
    run({{Duty::kCreate, control()},
         {Duty::kHold, file(kKept, self_)},
         {Duty::kHold, file(kEven, self_)},
         {Duty::kHold, file(kOdd, self_)},
         {Duty::kRelease, file(kOdd, self_)},
         {Duty::kClose, file(kOdd, self_)},
         {Duty::kCreate, file(kSerial, self_)},
         {Duty::kClose, file(kSerial, self_)}});
  }

  /// One holder after another, in five phases each. It gathers the evidence that the daemon does.
  void serial() {
    run({{Duty::kControl, control()}});
    for (std::uint32_t holder = 0; holder < hosts_; ++holder) {
      const LockFile round = file(kSerial, holder);
      const bool holds = self_ == holder;
      ensure(!disk_.open(round), "OPEN");
      if (holds) run({{Duty::kIdentify, round}});
      meet(kPhasePolling);
      if (holds) ensure(!disk_.try_lock(round), "HELD");
      meet(kPhasePolling);
      if (!holds) ensure(disk_.try_lock(round).has_value(), "EXCLUDED");
      meet(kPhasePolling);
      if (holds) run({{Duty::kRelease, round}});
      meet(kPhasePolling);
      if (self_ == (holder + 1) % hosts_) {
        run({{Duty::kRetry, round}});
        ensure(!disk_.unlock(round), "REACQUIRED");
      }
      meet(kPhasePolling);
      disk_.close(round);
    }
  }

  /// The calls of one renewal, with the same answers, and no message. That takes three sets of files: one is
  /// held for good, one is released now, and one was released in the generation before.
  void uncoordinated(std::uint32_t generation) {
    std::vector<Task> tasks;
    for (std::uint32_t holder = 0; holder < hosts_; ++holder) {
      tasks.push_back({holder == self_ ? Duty::kIdentify : Duty::kContend, file(kKept, holder)});
    }
    tasks.push_back({Duty::kControl, control()});
    tasks.push_back({Duty::kRelease, travelling(generation)});
    tasks.push_back({Duty::kReacquire, travelling(generation + 1)});
    run(tasks);
  }

  /// The daemon, too, closes the released file only when the generation is over.
  void close_released(std::uint32_t generation) { disk_.close(travelling(generation)); }

 private:
  enum Set : std::uint8_t { kEven, kOdd, kKept, kSerial };

  [[nodiscard]] LockFile file(Set set, std::uint32_t number) const {
    return {LockKind::kFlock, Purpose::kRound, set * hosts_ + number % hosts_};
  }
  [[nodiscard]] LockFile control() const { return {LockKind::kFlock, Purpose::kControl, self_}; }
  /// The file that this host releases in `generation`. Each time it is one that another host wrote last.
  [[nodiscard]] LockFile travelling(std::uint32_t generation) const {
    return file(generation % 2 == 0 ? kEven : kOdd, self_ + (generation + 1) / 2);
  }

  void run(const std::vector<Task>& tasks) {
    ensure(perform(tasks, std::string(kStampSize, 'x'), disk_).empty(), "a baseline finds no fault");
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

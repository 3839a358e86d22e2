// Which processes a warden takes for the command's, and what it sends them.
#include <map>

#include "guard/warden.hpp"
#include "unit/catch.hpp"

namespace mpid::guard {
namespace {

using Parts = std::map<int, Part>;

ProcessFacts process(int number, int parent, std::string name, std::vector<std::string> environment = {},
                     std::string network = "here") {
  return {{number, 1}, parent, std::move(name), std::move(network), std::move(environment)};
}

Parts parts_in(CommandFinder& finder, const std::vector<ProcessFacts>& table) {
  Parts parts;
  for (const auto& [id, part] : finder.find(table)) parts[id.number] = part;
  return parts;
}

TEST_CASE("the command is what has the mark or descends from it, whatever its name") {
  const std::vector<std::string> marked = with_mark({}, "abc");
  const std::vector<std::string> of_open_mpi = with_mark({"PMIX_RANK=0"}, "abc");
  CommandFinder finder("abc", "here");
  CHECK(parts_in(finder, {process(2, 1, "symcc-keeper", marked), process(3, 2, "bash", marked),
                          process(4, 3, "solver"), process(5, 2, "orphan"), process(6, 3, "srun", marked),
                          process(7, 3, "mpiexec", marked), process(8, 7, "ssh", marked),
                          process(9, 7, "hydra_pmi_proxy", marked), process(10, 9, "solver"),
                          process(11, 7, "solver", of_open_mpi), process(12, 1, "solver"),
                          process(13, 1, "srun"), process(14, 1, "solver", with_mark({}, "abcd"))}) ==
        Parts{{3, Part::kHead},
              {4, Part::kDescendant},
              {5, Part::kHead},
              {6, Part::kSrun},
              {7, Part::kLauncher},
              {8, Part::kLauncher},
              {9, Part::kLauncher},
              {10, Part::kHead},
              {11, Part::kHead}});

  ProcessFacts later_with_its_number = process(5, 1, "orphan");
  ++later_with_its_number.id.started_at;
  CHECK(parts_in(finder, {process(4, 1, "solver"), later_with_its_number}) == Parts{{4, Part::kHead}});
}

TEST_CASE("a script that is only called like a launcher is none") {
  const std::vector<std::string> marked = with_mark({}, "abc");
  CommandFinder finder("abc", "here");
  CHECK(parts_in(finder, {process(2, 1, "mpirun_job.sh", marked), process(3, 1, "hydra_train.py", marked),
                          process(4, 1, "mpirun.sh", marked), process(5, 1, "mpiexec.hydra", marked)}) ==
        Parts{{2, Part::kHead}, {3, Part::kHead}, {4, Part::kHead}, {5, Part::kLauncher}});
}

TEST_CASE("a process whose environment cannot be read gets no signal, and is never reported gone") {
  ProcessFacts stuck = process(2, 1, "unknown");
  stuck.unread = true;
  const ProcessesFound found{CommandFinder("abc", "here").find({stuck})};
  Warden warden({.grace = Seconds{1}});
  CHECK(warden.handle(OwnerGone{}, {}).empty());
  for (const double seconds : {0, 1, 2, 1000}) CHECK(warden.handle(found, Instant{Seconds{seconds}}).empty());
}

TEST_CASE("all parts of a heterogeneous job are the command's, and a job that it submits is not") {
  const std::string mark = with_mark({"SLURM_JOB_ID=70", "SLURM_JOB_ID_HET_GROUP_1=71"}, "abc").back();
  CommandFinder finder("abc", "here");
  CHECK(parts_in(finder, {process(2, 1, "a", {mark, "SLURM_JOB_ID=70"}),
                          process(3, 1, "a", {mark, "SLURM_JOB_ID=71"}),
                          process(4, 1, "a", {mark, "SLURM_JOB_ID=7"})}) ==
        Parts{{2, Part::kHead}, {3, Part::kHead}});
}

TEST_CASE("a container is left to its own warden, if it has one") {
  const std::vector<std::string> marked = with_mark({}, "abc");
  CommandFinder finder("abc", "here");
  CHECK(parts_in(finder, {process(2, 1, "a", marked, "one"), process(3, 1, "a", marked, "two"),
                          process(4, 1, "symcc-warden", {"SYMCC_WARDEN_OF=abc"}, "one"),
                          process(5, 1, "symcc-warden", {"SYMCC_WARDEN_OF=other"}, "two")}) ==
        Parts{{3, Part::kHead}});
}

TEST_CASE("heads get the stop signal, the rest only KILL, and srun TERM before its KILL") {
  const ProcessesFound found{
      {{{1}, Part::kHead}, {{2}, Part::kDescendant}, {{3}, Part::kLauncher}, {{4}, Part::kSrun}}};
  Warden warden({.stop_signal = SIGUSR1, .grace = Seconds{10}});
  using Signals = std::vector<std::pair<int, int>>;
  const auto sent_at = [&](double seconds) {
    Signals sent;
    for (const Warden::Action& action : warden.handle(found, Instant{Seconds{seconds}})) {
      const auto& signal = std::get<SignalProcess>(action);
      if (signal.number != SIGCONT) sent.emplace_back(signal.process.number, signal.number);
    }
    return sent;
  };
  CHECK(warden.handle(EndCommand{}, {}).empty());
  CHECK(sent_at(0) == Signals{{1, SIGUSR1}});
  CHECK(sent_at(9.9).empty());
  CHECK(sent_at(10) == Signals{{1, SIGKILL}, {2, SIGKILL}, {3, SIGKILL}, {4, SIGTERM}});
  CHECK(sent_at(12).back() == std::pair(4, SIGKILL));
}

}  // namespace
}  // namespace mpid::guard

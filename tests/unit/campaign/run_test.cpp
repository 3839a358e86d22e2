// The judgements of a run that the simulator's targets do not call for.
#include "campaign/run.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

using Kind = ProcessExit::Kind;

struct LaunchedRun {
  LaunchedRun() {
    REQUIRE(std::holds_alternative<LaunchTarget>(at(0, Tick{}).at(0)));
    at(0, Launched{});
  }

  RunActions at(double second, RunEvent event) {
    return run.handle(std::move(event), {Instant{Seconds{second}}});
  }
  static RunReport report_in(const RunActions& actions) {
    return std::get<RunReport>(*std::get<RunResult>(actions.back()));
  }
  static Error error_in(const RunActions& actions) { return std::get<RunResult>(actions.back()).error(); }
  static OutputListing files(std::size_t count, std::uint64_t bytes) {
    std::vector<OutputEntry> entries;
    while (entries.size() < count) entries.push_back({std::to_string(entries.size()), true, bytes});
    return entries;
  }

  CampaignSettings settings{.target = {"./target"},
                            .run_timeout = Seconds{10},
                            .input_max_bytes = 10,
                            .result_max_bytes = 25,
                            .result_max_objects = 3};
  Run run{settings, {Input::of("input")}};
};

TEST_CASE_METHOD(LaunchedRun,
                 "a run over a limit is killed at the next look, set aside, and leaves no output") {
  const OutputListing over = GENERATE(files(4, 1), files(3, 9));
  REQUIRE(std::holds_alternative<ListOutputs>(at(0.25, Tick{}).at(0)));
  CHECK(at(0.25, files(2, 9)).empty());
  at(0.5, Tick{});
  REQUIRE(std::holds_alternative<KillTarget>(at(0.5, over).at(0)));
  at(0.6, ProcessExit{.kind = Kind::kSignalled, .code = SIGKILL, .stopped = true});
  const RunActions last = at(0.6, over);
  CHECK(std::holds_alternative<ResetSolver>(last.at(0)));
  CHECK(report_in(last).symptom.value().kind == FindingKind::kSetAside);
  CHECK(report_in(last).outputs.empty());
  CHECK(report_in(last).input == sha256("input"));
}

TEST_CASE_METHOD(LaunchedRun, "a target that exits by itself just as its time runs out has not hung") {
  REQUIRE(std::holds_alternative<KillTarget>(at(10, Tick{}).at(0)));
  at(10, ProcessExit{.kind = Kind::kExited});
  at(10, files(1, 1));
  const RunReport report = report_in(at(10, OutputsRead{std::string("x")}));
  CHECK_FALSE(report.symptom);
  CHECK(report.outputs.size() == 1);
}

TEST_CASE_METHOD(LaunchedRun,
                 "a target that is ended from outside is judged only if no stop follows in a second") {
  CHECK(at(1, ProcessExit{.kind = Kind::kSignalled, .code = SIGTERM}).empty());
  CHECK(at(1.9, Tick{}).empty());
  SECTION("a stop") {
    CHECK(std::holds_alternative<Returned>(*std::get<RunResult>(at(1.9, WindDown{}).at(0))));
  }
  SECTION("no stop") { CHECK(std::holds_alternative<ListOutputs>(at(2, Tick{}).at(0))); }
}

TEST_CASE_METHOD(LaunchedRun,
                 "what the target did to its outputs sets the input aside, and a disk fault ends the job") {
  at(1, ProcessExit{.kind = Kind::kExited});
  at(1, files(2, 1));
  SECTION("the target") {
    const RunReport report = report_in(at(1, OutputsRead{IoError{"open", "0", EACCES}, std::string("x")}));
    CHECK(report.symptom.value().kind == FindingKind::kSetAside);
    CHECK(report.outputs.size() == 1);
  }
  SECTION("the disk") {
    CHECK(error_in(at(1, OutputsRead{IoError{"read", "0", EIO}, std::string("x")})).error_number == EIO);
  }
}

TEST_CASE_METHOD(LaunchedRun, "a target that cannot start is the user's mistake, and a failed fork is not") {
  const std::string call = GENERATE("exec", "chdir", "fork");
  const RunResult result = std::get<RunResult>(at(0, ProcessExit{Kind::kNotStarted, ENOENT, call}).back());
  const Error error = result ? std::get<Returned>(*result).fault.value() : result.error();
  CHECK(!result == (call == "fork"));
  CHECK(error.category == (call == "fork" ? Category::kIoError : Category::kTarget));
}

TEST_CASE_METHOD(LaunchedRun,
                 "a brief control needs the solver for a second and one output, and the program to end") {
  Run control(settings, {.input = Input::of("input"), .control = true, .brief = true});
  const auto at = [&](double second, RunEvent event) {
    return control.handle(std::move(event), {Instant{Seconds{second}}});
  };
  CHECK(std::get<LaunchTarget>(at(0, Tick{}).back()).solver == Solver::kWithControlMap);
  at(0, Launched{});
  CHECK(at(0.5, files(1, 1)).empty());
  CHECK(at(1.5, files(0, 0)).empty());
  REQUIRE(std::holds_alternative<KillTarget>(at(2, files(1, 1)).at(0)));
  at(2, ProcessExit{.kind = Kind::kSignalled, .code = SIGKILL, .stopped = true});
  at(2, files(1, 1));
  CHECK(std::get<LaunchTarget>(at(2, OutputsRead{}).at(0)).solver == Solver::kOff);
  at(2, Launched{});
  const bool ends = GENERATE(true, false);
  const RunReport report = report_in(at(3, ProcessExit{ends ? Kind::kExited : Kind::kSignalled, SIGILL}));
  CHECK(report.evidence == (ends ? TargetEvidence::kWorks : TargetEvidence::kWrote));
}

TEST_CASE_METHOD(LaunchedRun, "a control whose engine dies goes on with its own map until it has written") {
  // Each launch with the solver takes `length`. The first `silent` of them write nothing, and the first
  // `deaths` die.
  const auto control = [&](int silent, int deaths, double length) {
    Run core(settings, {.input = Input::of("input"), .control = true});
    Instant now{};
    RunActions actions = core.handle(Tick{}, {now});
    CHECK(std::holds_alternative<ClearControlMap>(actions.at(0)));
    int launches = 0;
    while (const auto* launch = std::get_if<LaunchTarget>(&actions.back())) {
      const bool solves = launch->solver == Solver::kWithControlMap;
      const bool dies = solves && launches++ < deaths;
      (void)core.handle(Launched{}, {now});
      now += Seconds{solves ? length : 0};
      actions =
          core.handle(dies ? ProcessExit{Kind::kSignalled, SIGABRT} : ProcessExit{Kind::kExited}, {now});
      if (!solves) continue;
      (void)core.handle(files(launches > silent ? 1 : 0, 1), {now});
      actions = core.handle(OutputsRead{}, {now});
    }
    return std::pair(report_in(actions).evidence, launches);
  };
  using enum TargetEvidence;
  CHECK(control(0, 100, 0.1) == std::pair(kWrote, 1));
  CHECK(control(7, 7, 0.1) == std::pair(kWorks, 8));
  CHECK(control(3, 100, 0.1) == std::pair(kWrote, 4));
  CHECK(control(100, 100, 0.1) == std::pair(kNone, 32));
  CHECK(control(100, 100, 9) == std::pair(kNone, 3));
}

}  // namespace
}  // namespace mpid::campaign

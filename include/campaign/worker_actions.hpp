// What a worker's cores ask of its second thread, and the events that answer them.
//
// Each action that has an answer gets it before any other event. An IoError may answer instead.
#pragma once

#include "campaign/actions.hpp"
#include "campaign/outputs.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign {

// For the target.

/// Cleans the worker's folder and starts the target. Launched answers, and later a ProcessExit.
struct LaunchTarget {
  std::string_view input;
  Solver solver = Solver::kWithMap;
};
struct Launched {};
struct KillTarget {};
struct MeasureCpu {};
struct CpuUsed {
  Seconds time{};  ///< By all processes of this launch.
};
/// An OutputListing answers.
struct ListOutputs {};
/// OutputsRead answers, with the content of each file. An IoError answers if the disk is full, since the
/// target's files may then be truncated without any error.
struct ReadOutputs {
  RunOutputs outputs;
};
using OutputsRead = std::vector<Io<std::string>>;
/// Removes the outputs and the solver's map.
struct ResetSolver {};
struct ClearControlMap {};
struct WriteSolverMap {
  Bits bits;
};
struct ReadSolverMap {};
struct SolverMapRead {
  Bits bits;  ///< None if the map is gone or torn.
};

// For the coverage target.

/// Starts its fork server. Any number of ServerSaid follow, and at last one ServerGone.
struct StartServer {};
struct ServerSaid {
  std::string bytes;
};
struct ServerGone {
  ProcessExit exit;  ///< With the standard error since the last input was put in place.
};
/// Kills the server and its child.
struct StopServer {};
/// Clears the map, and puts the input in place.
struct PrepareReplay {
  std::string_view input;
  std::uint32_t map_size = 0;
};
struct TellServer {
  std::uint32_t word = 0;
};
/// Traced answers.
struct ReadTrace {
  std::uint32_t map_size = 0;
  ProcessExit exit;
};
struct Traced {
  Bits features;
  ProcessExit exit;  ///< As it was given, with the child's standard error.
};

/// The last action: a RunReport or a Returned for the master, or the reason why the job cannot go on.
using RunResult = Result<Message>;

using RunEvent = std::variant<Tick, WindDown, Launched, ProcessExit, CpuUsed, OutputListing, OutputsRead,
                              SolverMapRead, ServerSaid, ServerGone, Traced, IoError>;
using RunAction = std::variant<LaunchTarget, KillTarget, MeasureCpu, ListOutputs, ReadOutputs, ResetSolver,
                               ClearControlMap, WriteSolverMap, ReadSolverMap, StartServer, StopServer,
                               PrepareReplay, TellServer, ReadTrace, RunResult>;
using RunActions = std::vector<RunAction>;

}  // namespace mpid::campaign

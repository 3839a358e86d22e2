// SymCC's contract with an instrumented program: how to call one, and why it may have written no output.
#pragma once

#include "base/process.hpp"
#include "campaign/config.hpp"

namespace mpid::campaign {

/// Whether an argument has `@@`. Otherwise the input is standard input.
bool takes_file(const std::vector<std::string>& command);

std::vector<std::string> with_input(std::vector<std::string> command, const std::string& path);

/// The paths of one run. Those that are empty stay unset.
struct RunPaths {
  std::string outputs{};
  std::string input_file{};
  std::string solver_map{};
};

/// `inherited` with the variables of one run. A `concrete` run has no symbolic input.
std::vector<std::string> run_environment(std::vector<std::string> inherited, const RunPaths& paths,
                                         bool concrete);

/// How to start the target on the input at `paths`, of which it uses those that the settings call for.
Launch target_launch(const CampaignSettings& settings, RunPaths paths,
                     const std::vector<std::string>& inherited, bool symbolic);

/// Whether a file in the output folder is a note that some forks of SymCC leave beside an output.
bool is_hint_file(std::string_view name);

/// A run that wrote nothing.
struct SilentRun {
  bool file_mode = false;
  bool timed_out = false;
  int signal = 0;
  int status = 0;
  std::string_view error_head{};
  std::string_view error_tail{};
};

/// Whether the dynamic loader gave up, so that the program never saw its input.
bool failed_to_load(const SilentRun& run);

/// The likely cause and the end of the target's standard error, in one line.
std::string explain_no_output(const SilentRun& run);

}  // namespace mpid::campaign

// SymCC's contract with an instrumented program: how to call one.
#pragma once

#include "base/process.hpp"
#include "campaign/config.hpp"

namespace mpid::campaign {

/// In an argument, it stands for the input's path.
inline constexpr std::string_view kPlaceholder = "@@";
/// How the name of a worker's folder begins.
inline constexpr std::string_view kWorkspacePrefix = "symcc-worker-";

/// Whether an argument has `@@`. Otherwise the input is standard input.
bool takes_file(const std::vector<std::string>& command);

std::vector<std::string> with_input(std::vector<std::string> command, const std::string& path);

/// "input", or "input.png".
std::string input_name(std::string_view extension);

/// The paths of one run. Those that are empty stay unset.
struct RunPaths {
  std::string outputs{};
  std::string input_file{};
  std::string solver_map{};
  std::string control_map{};  ///< Takes the place of the solver's map in a control.
};

enum class Solver : std::uint8_t { kWithMap, kWithControlMap, kWithoutMap, kOff };

/// `inherited` with the variables of one run. A `concrete` run has no symbolic input.
std::vector<std::string> run_environment(std::vector<std::string> inherited, const RunPaths& paths,
                                         bool concrete);

/// Sets an option in a sanitizer's variable, unless the user has.
void add_default_option(std::vector<std::string>& environment, std::string_view variable,
                        std::string_view option, int value);

/// Makes a sanitizer's report end the run with a signal, and a leak harmless, unless the user has said
/// otherwise.
std::vector<std::string> with_sanitizer_defaults(std::vector<std::string> environment);

/// How to start the target on the input at `paths`, of which it uses those that the settings call for.
Launch target_launch(const CampaignSettings& settings, RunPaths paths,
                     const std::vector<std::string>& inherited, Solver solver);

/// Whether a file in the output folder is a note that some forks of SymCC leave beside an output.
bool is_hint_file(std::string_view name);

}  // namespace mpid::campaign

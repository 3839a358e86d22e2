#include "campaign/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/ensure.hpp"

namespace mpid::campaign {

bool takes_file(const std::vector<std::string>& command) {
  ensure(!command.empty(), "a target names a program");
  return std::any_of(command.begin() + 1, command.end(),
                     [](const std::string& word) { return word.find(kPlaceholder) != std::string::npos; });
}

std::vector<std::string> with_input(std::vector<std::string> command, const std::string& path) {
  for (auto word = command.begin() + 1; word != command.end(); ++word) {
    for (auto at = word->find(kPlaceholder); at != std::string::npos;
         at = word->find(kPlaceholder, at + path.size())) {
      word->replace(at, kPlaceholder.size(), path);
    }
  }
  return command;
}

std::vector<std::string> run_environment(std::vector<std::string> inherited, const RunPaths& paths,
                                         bool concrete) {
  const auto is_set = [](std::string_view name) {
    return [name](const std::string& variable) { return variable.starts_with(name); };
  };
  const std::array<std::pair<std::string_view, std::string_view>, 4> ours{{
      {"SYMCC_OUTPUT_DIR=", paths.outputs},
      {"SYMCC_INPUT_FILE=", paths.input_file},
      {"SYMCC_AFL_COVERAGE_MAP=", paths.solver_map},
      {"SYMCC_NO_SYMBOLIC_INPUT=", concrete ? "1" : ""},
  }};
  for (const auto& [name, value] : ours) {
    std::erase_if(inherited, is_set(name));  // To SymCC, empty is not the same as unset.
    if (!value.empty()) inherited.push_back(std::string(name).append(value));
  }
  if (std::ranges::none_of(inherited, is_set("SYMCC_ENABLE_LINEARIZATION="))) {
    inherited.emplace_back("SYMCC_ENABLE_LINEARIZATION=1");
  }
  return inherited;
}

std::string input_name(std::string_view extension) {
  return extension.empty() ? "input" : fmt::format("input.{}", extension);
}

void add_default_option(std::vector<std::string>& environment, std::string_view variable,
                        std::string_view option, int value) {
  const std::string start = fmt::format("{}=", variable);
  const std::string setting = fmt::format("{}={}", option, value);
  const auto entry =
      std::ranges::find_if(environment, [&](const std::string& each) { return each.starts_with(start); });
  if (entry == environment.end()) {
    environment.push_back(start + setting);
  } else if (entry->find(fmt::format("{}=", option)) == std::string::npos) {
    entry->insert(start.size(), setting + ':');
  }
}

std::vector<std::string> with_sanitizer_defaults(std::vector<std::string> environment) {
  // In a target with two sanitizers, our default for one would override the user's choice for the other.
  const bool abort_is_off = std::ranges::any_of(environment, [&](const std::string& entry) {
    return entry.substr(0, entry.find('=')).ends_with("SAN_OPTIONS") &&
           (entry.find("abort_on_error=0") != std::string::npos ||
            entry.find("abort_on_error=false") != std::string::npos);
  });
  for (const std::string_view variable : {"ASAN_OPTIONS", "MSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (!abort_is_off) add_default_option(environment, variable, "abort_on_error", 1);
  }
  add_default_option(environment, "ASAN_OPTIONS", "detect_leaks", 0);
  add_default_option(environment, "UBSAN_OPTIONS", "halt_on_error", 1);
  return environment;
}

Launch target_launch(const CampaignSettings& settings, RunPaths paths,
                     const std::vector<std::string>& inherited, Solver solver) {
  Launch launch{.arguments = with_input(settings.target, paths.input_file),
                .directory = settings.working_directory,
                .memory_limit = settings.memory_limit};
  if (!takes_file(settings.target)) launch.input = std::exchange(paths.input_file, {});
  if (solver == Solver::kWithControlMap) paths.solver_map = paths.control_map;
  if (!settings.solver_map || solver == Solver::kWithoutMap || solver == Solver::kOff)
    paths.solver_map.clear();
  launch.environment = run_environment(inherited, paths, solver == Solver::kOff);
  return launch;
}

bool is_hint_file(std::string_view name) { return name.ends_with(".hints"); }

}  // namespace mpid::campaign

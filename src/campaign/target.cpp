#include "campaign/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/ensure.hpp"
#include "base/text.hpp"

namespace mpid::campaign {
namespace {

constexpr std::string_view kPlaceholder = "@@";
constexpr std::string_view kBanner = "This is SymCC";
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

bool printed(const SilentRun& run, std::string_view words) {
  return run.error_head.find(words) != std::string_view::npos ||
         run.error_tail.find(words) != std::string_view::npos;
}

std::string likely_cause(const SilentRun& run) {
  if (run.timed_out) return "the target ran out of time; raise -t, or check that it reads its input";
  if (run.signal != 0) {
    return fmt::format("the target died of signal {}; check --memory-limit and its SYMCC_* variables",
                       run.signal);
  }
  if (run.status == kCannotExecute || run.status == kNotFound) {
    return fmt::format("the target exited {}, so a program or library that it needs is probably missing",
                       run.status);
  }
  if (!printed(run, kBanner)) {
    return fmt::format(
        "the target never printed \"{}\", so it is probably not instrumented; build it with symcc", kBanner);
  }
  return run.file_mode ? "the target probably ignores the file @@; leave @@ out if it reads standard input"
                       : "the target probably ignores standard input; add @@ if it takes a file name";
}

std::string_view tail_of(std::string_view text) {
  constexpr std::size_t kBytes = 280;
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  text.remove_prefix(text.size() - std::min(text.size(), kBytes));
  while (!text.empty() && (static_cast<unsigned char>(text.front()) & 0xC0U) == 0x80U) text.remove_prefix(1);
  return text;
}

}  // namespace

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

Launch target_launch(const CampaignSettings& settings, RunPaths paths,
                     const std::vector<std::string>& inherited, bool symbolic) {
  Launch launch{.arguments = with_input(settings.target, paths.input_file),
                .directory = settings.working_directory,
                .memory_limit = settings.memory_limit};
  if (!takes_file(settings.target)) launch.input = std::exchange(paths.input_file, {});
  if (!settings.solver_map || !symbolic) paths.solver_map.clear();
  launch.environment = run_environment(inherited, paths, !symbolic);
  return launch;
}

bool is_hint_file(std::string_view name) { return name.ends_with(".hints"); }

bool failed_to_load(const SilentRun& run) {
  return run.status == kNotFound && printed(run, "error while loading shared libraries") &&
         !printed(run, kBanner);
}

std::string explain_no_output(const SilentRun& run) {
  const std::string_view words = tail_of(run.error_tail);
  if (words.empty()) return likely_cause(run) + ". Its standard error was empty";
  return fmt::format("{}. Its standard error ended: {}", likely_cause(run), one_line(words));
}

}  // namespace mpid::campaign

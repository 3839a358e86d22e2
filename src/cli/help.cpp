#include "cli/help.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/settings_table.hpp"

namespace mpid {
namespace {

struct VerbHelp {
  std::string_view usage;
  std::string_view purpose;
  std::string_view example;
  std::string_view exits;
};

constexpr std::string_view kJobExits =
    "0 stopped as planned; 64 bad usage; 65 start-up failed; 70 failed after start-up.";

/// In the order of Verb.
constexpr std::array<VerbHelp, kAllVerbs.size()> kVerbHelp{{
    {"mpiexec -n N symcc-mpid [watch] [DIR]",
     "Prove that locks in DIR exclude across the hosts, and keep proving it.",
     "mpiexec -n 2 symcc-mpid watch /shared/work --interval 10s --wall-timeout 1m", kJobExits},
    {"[mpiexec -n N] symcc-mpid check [DIR]",
     "Prove it once, explain the result, and exit. On one host it needs a witness, and no launcher.",
     "mpiexec -n 2 symcc-mpid check /shared/work --for sqlite",
     "0 passed; 64 bad usage; 65 failed, or had only one host and no witness."},
    {"mpiexec -n N symcc-mpid audit DIR...",
     "Test every guarantee in each DIR, name all faulty hosts, and say which applications are safe.",
     "mpiexec -n 4 symcc-mpid audit /shared/work /shared/home",
     "0 --locks, --require and --for hold in every DIR; 64 bad usage; 65 they do not."},
    {"mpiexec -n N symcc-mpid run -i SEEDS -o DIR -- TARGET [ARGS...]",
     "Run a SymCC campaign under the proof. @@ in ARGS stands for the input's path.",
     "mpiexec -n 8 symcc-mpid run -i seeds -o /shared/corpus -- ./parser.symcc @@", kJobExits},
    {"symcc-mpid guard [DIR] -- COMMAND...", "Run COMMAND for as long as the proof holds.",
     "symcc-mpid guard /shared/work --require cross-host -- srun ./solver",
     "COMMAND's own; or 64 bad usage; 65 start-up failed, and COMMAND never ran; 70 the proof was lost."},
    {"symcc-mpid witness [DIR]",
     "Hold locks in DIR until stopped, so that a job on one other host can prove its own against them.",
     "nohup symcc-mpid witness /shared/work &",
     "0 stopped by a signal; 64 bad usage; 65 it could not take its locks."},
    {"symcc-mpid status FILE...|DIR",
     "Show a job's state from its records. FILE may be a batch log, or - for standard input. With several, "
     "list their jobs, the worst first. With the DIR of a campaign, show its counts and findings.",
     "symcc-mpid status guard-*.jsonl",
     "0 running with a fresh proof, or stopped as planned; 1 failed; 2 silent; 3 running unverified; 64 no "
     "records. A list has that of its first row. With DIR, 0 or 64."},
    {"symcc-mpid schedule",
     "Show when one job would make its proofs, or how many proofs of many jobs would coincide.",
     "symcc-mpid schedule --cohort 1024 --jitter 0.1", "0; 64 bad usage."},
}};

const VerbHelp& help_of(Verb verb) { return kVerbHelp.at(static_cast<std::size_t>(verb)); }

/// Whole lines that fit an 80-column terminal.
std::string wrapped(std::string_view text, std::size_t indent) {
  const std::size_t room = 79 - indent;
  std::string lines;
  while (!text.empty()) {
    const std::size_t end = text.size() <= room ? text.size() : std::min(text.rfind(' ', room), text.size());
    lines += fmt::format("{:{}}{}\n", "", indent, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string setting_help(const Setting& setting) {
  constexpr std::size_t kIndent = 6;
  const bool both = !setting.flag.empty() && !setting.variable.empty();
  std::string text =
      fmt::format("  {:{}}{}\n", setting.synopsis(), both ? 28 : 0, setting.variable_synopsis());
  text += wrapped(setting.meaning, kIndent);
  if (setting.implied.empty()) {
    text += wrapped(fmt::format("({}; default: {})", setting.reader.range, setting.default_text()), kIndent);
  }
  return text;
}

}  // namespace

std::string help_text(std::optional<Verb> verb) {
  std::string text = "Usage:\n";
  for (const Verb each : kAllVerbs) {
    if (verb.value_or(each) == each)
      text += wrapped(help_of(each).usage, 2) + wrapped(help_of(each).purpose, 6);
  }
  text += verb ? fmt::format("\nExample:\n  {}\n", help_of(*verb).example)
               : "  symcc-mpid [COMMAND] --help\n  symcc-mpid --version\n";
  for (const SettingGroup& group : settings_table()) {
    if (verb && !group.serves(*verb)) continue;
    text += fmt::format("\n{}{}:\n", group.title, verb ? "" : " (" + group.verbs_text() + ")");
    for (const Setting& setting : group.settings) text += setting_help(setting);
  }
  if (verb != Verb::kStatus) {
    text += "\n" +
            wrapped(
                "A flag beats its variable. TIME is seconds, or carries ms, s, m or h. A size is bytes, or "
                "carries K, M, G or T.",
                0);
  }
  return text + "\nExit status:\n" + wrapped(verb ? help_of(*verb).exits : kJobExits, 2);
}

}  // namespace mpid

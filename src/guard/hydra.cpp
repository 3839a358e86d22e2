#include "guard/hydra.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace mpid::guard {
namespace {

/// Hydra puts the words of this variable between its own options for srun and the proxy's command. A planned
/// launch has a mark there, then the site's own words, then "--".
constexpr std::string_view kExtraArguments = "HYDRA_LAUNCHER_EXTRA_ARGS";
constexpr std::string_view kOnNodes = "--proxies-on-nodes";
constexpr std::string_view kHereAndOnNodes = "--proxies-here-and-on-nodes";

/// A proxy takes SLURM_NODEID for its place in Hydra's list of hosts, but each step counts from 0.
constexpr const char* kNumberProxy = R"(export SLURM_NODEID=$(($1 + ${SLURM_NODEID:-0})); shift; exec "$@")";

/// One task on each of `hosts`. The step claims no memory and no GPU, which Slurm before 22.05 cannot share.
Words srun_words(const Words& hosts, const Environment& environment) {
  const std::string_view srun = value_of(environment, "HYDRA_LAUNCHER_EXEC");
  return {std::string(srun.empty() ? "srun" : srun),
          fmt::format("--nodelist={}", fmt::join(hosts, ",")),
          fmt::format("--nodes={}", hosts.size()),
          fmt::format("--ntasks={}", hosts.size()),
          "--input=none",
          "--mem=0",
          "--gres=none"};
}

}  // namespace

bool Hydra::is_told_hosts(const Environment& environment) const {
  const std::string_view batch_system = value_of(environment, "HYDRA_RMK");
  return !value_of(environment, "HYDRA_HOST_FILE").empty() ||
         (!batch_system.empty() && batch_system != "slurm");
}

bool Hydra::uses_srun(const Environment& environment) const {
  std::string_view launcher = value_of(environment, "HYDRA_LAUNCHER");
  if (launcher.empty()) launcher = value_of(environment, "HYDRA_BOOTSTRAP");
  return launcher.empty() || launcher == "slurm";
}

// A file, since -hosts takes 999 names at most.
Result<std::size_t, std::string> Hydra::cover(const Allocation& allocation, const Site& site,
                                              Launch& launch) const {
  const Words hosts = site.hosts_to_cover(allocation);
  launch.arguments.insert(launch.arguments.end(), {"-f", site.host_file(hosts)});
  if (uses_srun(site.environment)) {
    launch.arguments.insert(launch.arguments.end(), {"-launcher", "slurm", "-launcher-exec", site.program});
    prepare_for_srun(launch.environment, allocation.groups.size() > 1);
    set_variable(launch.environment, kExtraArguments,
                 fmt::format("{} {} --", allocation.contains(hosts.front()) ? kOnNodes : kHereAndOnNodes,
                             value_of(site.environment, kExtraArguments)));
  }
  return std::size_t{0};
}

std::string Hydra::host_file_advice(std::string_view command) const {
  return fmt::format("run `{}; export HYDRA_HOST_FILE=hosts` before guard", command);
}

std::vector<Words> proxy_commands(const Words& arguments, const Environment& environment) {
  if (arguments.empty() || arguments.front() != "--nodelist") return {};
  const auto mark = std::ranges::find_if(
      arguments, [](const std::string& word) { return word == kOnNodes || word == kHereAndOnNodes; });
  const auto dashes = std::find(mark, arguments.end(), "--");
  const std::optional<Allocation> allocation = Allocation::read(environment);
  if (dashes == arguments.end() || !allocation) return {};

  std::vector<Words> commands;
  if (*mark == kHereAndOnNodes) commands.push_back({"env", "SLURM_NODEID=0"});
  std::size_t first_proxy = commands.size();
  for (std::size_t group = 0; group < allocation->groups.size(); ++group) {
    const Words& hosts = allocation->groups[group];
    if (hosts.empty()) continue;
    Words& words = commands.emplace_back(srun_words(hosts, environment));
    if (allocation->groups.size() > 1) words.push_back(fmt::format("--het-group={}", group));
    words.insert(words.end(), mark + 1, dashes);
    words.insert(words.end(), {"/bin/sh", "-c", kNumberProxy, "sh", std::to_string(first_proxy)});
    first_proxy += hosts.size();
  }
  for (Words& words : commands) words.insert(words.end(), dashes + 1, arguments.end());
  return commands;
}

}  // namespace mpid::guard

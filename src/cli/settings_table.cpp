#include "cli/settings_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/value_readers.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

using readers::kUnbounded;

constexpr double kDay = 86400;
constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20U;
constexpr std::uint64_t kTebibyte = std::uint64_t{1} << 40U;

template <typename Field>
auto into(Field Settings::*field) {
  return [=](Request& request, const auto& value) { request.settings.*field = value; };
}

template <typename Field>
auto into(Field CampaignSettings::*field) {
  return [=](Request& request, const auto& value) { request.settings.campaign.*field = value; };
}

std::vector<Setting> folder_settings() {
  return {
      {.flag = kDirectoryFlag,
       .letter = "-o",
       .variable = "SYMCC_SHARED_STATE_DIR",
       .value = "DIR",
       .unset = "required",
       .meaning = "The shared folder, also accepted as a plain argument. `run` creates it; otherwise it must "
                  "exist. `audit` takes up to 64.",
       .reader = readers::path([](Request& request, std::string path) {
         Settings& settings = request.settings;
         const bool further = request.verb == Verb::kAudit && !settings.directory.empty();
         (further ? settings.further_directories.emplace_back() : settings.directory) = std::move(path);
       })},
  };
}

std::vector<Setting> proof_settings() {
  return {
      {.flag = kLocksFlag,
       .variable = "SYMCC_SHARED_STATE_LOCK_KINDS",
       .value = "KINDS",
       .default_value = "flock,posix",
       .meaning = "The kinds of lock that must exclude. With --for, the default is the kinds that its "
                  "applications use, if any.",
       .reader = readers::lock_kinds()},
      {.flag = "--require",
       .variable = "SYMCC_SHARED_STATE_REQUIRE",
       .value = "LIST",
       .default_value = "none",
       .meaning = "The guarantees that must hold beyond the locks. Each but fresh-data implies cross-host.",
       .reader = readers::requirements()},
      {.flag = "--guarantee-timeout",
       .variable = "SYMCC_SHARED_STATE_GUARANTEE_TIMEOUT",
       .value = "TIME",
       .default_value = "10",
       .meaning =
           "The deadline of the first test of each guarantee. In a later proof they share --probe-timeout.",
       .reader = readers::duration(0.001, 3600, into(&Settings::guarantee_timeout))},
      {.flag = "--probe-timeout",
       .variable = "SYMCC_SHARED_STATE_CLUSTER_PROBE_TIMEOUT",
       .value = "TIME",
       .default_value = "30",
       .meaning = "The deadline of one whole proof across the hosts.",
       .reader = readers::duration(0.001, 3600, into(&Settings::probe_timeout))},
      {.flag = "--local-probe-timeout",
       .variable = "SYMCC_SHARED_STATE_FS_PROBE_TIMEOUT",
       .value = "TIME",
       .default_value = "5",
       .meaning = "The deadline of each host's own probe of DIR.",
       .reader = readers::duration(0.001, 60, into(&Settings::local_probe_timeout))},
      {.flag = "--max-contenders",
       .variable = "SYMCC_SHARED_STATE_CLUSTER_MAX_CONTENDERS",
       .value = "N",
       .default_value = "32",
       .meaning = "How many other hosts, or masters, try each lock in one proof.",
       .reader = readers::count(1, kUnbounded, into(&Settings::max_contenders))},
      {.flag = "--no-probe",
       .variable = "SYMCC_SHARED_STATE_FS_PROBE",
       .implied = "off",
       .default_value = "on",
       .meaning = "Make no proof at all. Only `run` allows it.",
       .reader = readers::on_off(into(&Settings::probe))},
      {.flag = "--rehearse",
       .value = "N",
       .unset = "off",
       .meaning = "Deal the ranks out to N pretend hosts, for a try on one machine. It proves nothing.",
       .reader = readers::count(1, 65536,
                                [](Request& request, std::uint64_t hosts) {
                                  request.settings.rehearse = static_cast<std::uint32_t>(hosts);
                                })},
  };
}

std::vector<Setting> application_settings() {
  return {
      {.flag = "--for",
       .variable = "SYMCC_SHARED_STATE_FOR",
       .value = "APPS",
       .default_value = "none",
       .meaning = "Require the locks and the guarantees that these applications rely on, across real hosts.",
       .reader = readers::applications()},
  };
}

std::vector<Setting> witness_settings() {
  return {
      {.flag = kTrustFlag,
       .variable = "SYMCC_SHARED_STATE_TRUST_WITNESS",
       .value = "USERS",
       .unset = "only root's and your own",
       .meaning =
           "On one host, also prove against the witnesses of these users. With `none`, use no witness.",
       .reader = readers::trusted_witnesses()},
  };
}

std::vector<Setting> scratch_settings() {
  return {
      {.flag = kScratchFlag,
       .variable = "SYMCC_SHARED_STATE_SCRATCH",
       .value = "FOLDER",
       .unset = "DIR",
       .meaning =
           "Keep the proof's hidden files in this folder, so that DIR may be empty, cleaned or remade. It "
           "must exist, and be on the mount of DIR on every host.",
       .reader = readers::scratch_folder()},
  };
}

std::vector<Setting> record_settings() {
  return {
      {.flag = kMetricsFlag,
       .variable = "SYMCC_METRICS_FILE",
       .value = "FILE",
       .unset = "standard output",
       .meaning = "Append the records to FILE. `guard` keeps no records without it.",
       .reader = readers::metrics_file()},
  };
}

std::vector<Setting> renewal_settings() {
  return {
      {.flag = "--interval",
       .variable = "SYMCC_SHARED_STATE_CLUSTER_REQUALIFY_INTERVAL",
       .value = "TIME",
       .default_value = "60",
       .meaning = "The shortest pause between two proofs; with 0 a job proves only at its start and its end.",
       .reader = readers::duration(0, kDay, into(&Settings::interval))},
      {.flag = "--jitter",
       .variable = "SYMCC_SHARED_STATE_CLUSTER_REQUALIFY_JITTER",
       .value = "FRACTION",
       .default_value = "0.1",
       .meaning = "Lengthen each pause by up to this fraction, so that jobs drift apart.",
       .reader = readers::number(0, 0.5, into(&Settings::jitter))},
      {.flag = "--epoch",
       .variable = "SYMCC_STANDALONE_WORK_EPOCH",
       .value = "HEX",
       .unset = "random",
       .meaning = "An id for the job, from which its jitter follows.",
       .reader = readers::epoch()},
      {.flag = "--generations",
       .variable = "SYMCC_MAX_GENERATIONS",
       .value = "N",
       .unset = "none",
       .meaning = "Stop after N proofs beyond the first, or at once with --interval 0. `schedule` shows 12 "
                  "without it.",
       .reader = readers::count(0, kUnbounded, into(&Settings::max_generations))},
  };
}

std::vector<Setting> log_settings() {
  return {
      {.flag = "--log-level",
       .variable = "SYMCC_LOG_LEVEL",
       .value = "LEVEL",
       .default_value = "info",
       .meaning = "How much goes to standard error.",
       .reader = readers::log_level()},
  };
}

std::vector<Setting> job_settings() {
  return {
      {.flag = "--wall-timeout",
       .variable = "SYMCC_WALL_TIMEOUT",
       .value = "TIME",
       .default_value = "0",
       .meaning = "Stop this long after launch; 0 for never.",
       .reader = readers::duration(0, 3650 * kDay, into(&Settings::wall_timeout))},
      {.flag = "--shutdown-grace",
       .variable = "SYMCC_SHUTDOWN_GRACE_SEC",
       .value = "TIME",
       .default_value = "10",
       .meaning = "How long workers have to acknowledge a stop, a guarded command has before KILL, and the "
                  "closing proof may take (5 s at least).",
       .reader = readers::duration(0.1, 3600, into(&Settings::shutdown_grace))},
      {.flag = "--workers-per-master",
       .variable = "SYMCC_WORKERS_PER_MASTER",
       .value = "N",
       .default_value = "90",
       .meaning = "The first rank of a host is its master, and the others are workers. A host with more "
                  "workers than this gets more masters.",
       .reader = readers::count(1, kUnbounded, into(&Settings::workers_per_master))},
      {.flag = "--lease-ttl",
       .variable = "SYMCC_STANDALONE_WORK_LEASE_TTL",
       .value = "TIME",
       .unset = "max(120, 4 x --timeout)",
       .meaning = "Under `run`, how long a master may work after its last heartbeat. A third of it caps "
                  "--probe-timeout.",
       .reader = readers::duration(1, kDay, into(&CampaignSettings::lease_ttl))},
  };
}

std::vector<Setting> campaign_settings() {
  return {
      {.flag = "--input-dir",
       .letter = "-i",
       .value = "SEEDS",
       .unset = "required without --afl-sync",
       .meaning = "A folder of seeds, or the output folder of AFL++. Give it again for more folders. They "
                  "are rescanned while the job runs.",
       .reader = readers::path([](Request& request, std::string path) {
         request.settings.campaign.input_directories.push_back(std::move(path));
       })},
      {.flag = "--extension",
       .value = "ENDING",
       .unset = "none",
       .meaning = "The ending of the file that @@ names, for a target that goes by it.",
       .reader = readers::extension()},
      {.flag = "--failed-dir",
       .letter = "-f",
       .value = "FOLDER",
       .unset = "DIR",
       .meaning = "Where crashes/ and hangs/ go.",
       .reader = readers::path(into(&CampaignSettings::failed_directory))},
      {.flag = "--timeout",
       .letter = "-t",
       .value = "TIME",
       .default_value = "90",
       .meaning = "A run that takes longer is killed. It is a hang if it does so without the solver too.",
       .reader = readers::duration(0.001, kDay, into(&CampaignSettings::run_timeout))},
      {.flag = kMaxIdleFlag,
       .value = "TIME",
       .default_value = "60",
       .meaning = "Stop once there has been no work for this long. With --afl-sync the default is never.",
       .reader = readers::duration(0, 365 * kDay, into(&CampaignSettings::max_idle))},
      {.flag = "--max-runs",
       .value = "N",
       .unset = "none",
       .meaning = "Stop once the campaign has made N runs, over all its starts.",
       .reader = readers::count(1, kUnbounded, into(&CampaignSettings::max_runs))},
      {.flag = "--max-corpus",
       .value = "N",
       .unset = "none",
       .meaning = "Stop once the corpus has N inputs. Runs under way may add more.",
       .reader = readers::count(1, kUnbounded, into(&CampaignSettings::max_corpus))},
      {.flag = "--memory-limit",
       .value = "SIZE",
       .unset = "none",
       .meaning = "The address space of each process of a run.",
       .reader = readers::size(kMebibyte, 128 * kTebibyte, into(&CampaignSettings::memory_limit))},
      {.flag = "--no-solver-map",
       .implied = "off",
       .meaning = "Give the target no map of branches tried, so that it solves each one in every run.",
       .reader = readers::on_off(into(&CampaignSettings::solver_map))},
      {.variable = "SYMCC_STANDALONE_INPUT_MAX_BYTES",
       .default_value = "256MiB",
       .meaning = "A larger input is set aside.",
       .reader = readers::size(1, 512 * kMebibyte, into(&CampaignSettings::input_max_bytes))},
      {.variable = "SYMCC_STANDALONE_RESULT_MAX_BYTES",
       .default_value = "256MiB",
       .meaning = "An input whose outputs are larger in sum is set aside.",
       .reader = readers::size(1, 1024 * kMebibyte, into(&CampaignSettings::result_max_bytes))},
      {.variable = "SYMCC_STANDALONE_RESULT_MAX_OBJECTS",
       .default_value = "4096",
       .meaning = "An input with more outputs is set aside.",
       .reader = readers::count(1, 1000000, into(&CampaignSettings::result_max_objects))},
  };
}

std::vector<Setting> guidance_settings() {
  return {
      {.flag = "--coverage-target",
       .value = "PROGRAM",
       .unset = "none",
       .meaning =
           "A build of the target by AFL++, which gets the same arguments. Outputs are then kept and run "
           "by the coverage that they add.",
       .reader = readers::program(into(&CampaignSettings::coverage_target))},
      {.flag = kSolveCapFlag,
       .value = "TIME",
       .default_value = "0.5",
       .meaning = "With --coverage-target: the CPU time after which a run is ended, to be retried for longer "
                  "once better work has run out; 0 for none.",
       .reader = readers::duration(0, kDay, into(&CampaignSettings::solve_cap))},
      {.flag = kReplayTimeoutFlag,
       .value = "TIME",
       .default_value = "1",
       .meaning = "With --coverage-target: an input on which that takes longer is kept, and runs last.",
       .reader = readers::duration(0.001, kDay, into(&CampaignSettings::replay_timeout))},
      {.flag = "--afl-sync",
       .value = "SYNC",
       .unset = "none",
       .meaning =
           "The folder given to afl-fuzz with -o. The campaign takes the test cases of all its instances, "
           "and gives them its own.",
       .reader = readers::path(into(&CampaignSettings::afl_sync))},
  };
}

std::vector<Setting> guard_settings() {
  return {
      {.flag = "--launcher",
       .value = "'WORDS'",
       .unset = "the MPI library's mpiexec, one rank a host",
       .meaning = "How to launch the daemon. Its path and arguments are appended to WORDS.",
       .reader = readers::launcher()},
      {.flag = "--stop-signal",
       .value = "SIGNAL",
       .default_value = "TERM",
       .meaning = "What COMMAND gets when the proof is lost. KILL follows after --shutdown-grace.",
       .reader = readers::stop_signal()},
      {.flag = "--on-failure",
       .value = "ACTION",
       .default_value = "stop",
       .meaning =
           "With `warn`, a failed proof is only reported: COMMAND runs all the same, and its status counts.",
       .reader = readers::on_failure()},
  };
}

std::vector<Setting> daemon_settings() {
  return {
      {.flag = kGuardLinkFlag,
       .value = "TEXT",
       .unset = "none",
       .meaning = "`guard` gives this to the daemon that it launches. It is of no other use.",
       .reader = readers::guard_link()},
  };
}

std::vector<Setting> status_settings() {
  return {
      {.flag = "--all",
       .implied = "on",
       .meaning = "List every job, as for several files, even if there is only one file.",
       .reader = readers::on_off([](Request& request, bool on) { request.status.all = on; })},
      {.flag = "--follow",
       .implied = "on",
       .meaning = "Keep reading until the job ends or falls silent.",
       .reader = readers::on_off([](Request& request, bool on) { request.status.follow = on; })},
      {.flag = "--prometheus",
       .implied = "on",
       .meaning = "Print metrics for node_exporter's textfile collector.",
       .reader = readers::on_off([](Request& request, bool on) { request.status.prometheus = on; })},
  };
}

std::vector<Setting> cohort_settings() {
  return {
      {.flag = "--cohort",
       .value = "JOBS",
       .unset = "one job",
       .meaning = "Draw the load of JOBS jobs that start together, with and without jitter.",
       .reader = readers::count(1, 1000000, [](Request& request, auto jobs) { request.cohort.jobs = jobs; })},
      {.flag = "--cohort-prefix",
       .value = "TEXT",
       .default_value = "symcc-f331-job-",
       .meaning = "Job K of the cohort, from 0, has the SHA-256 of TEXT and K as its epoch.",
       .reader = readers::cohort_prefix()},
      {.flag = "--bucket",
       .value = "TIME",
       .default_value = "0.1",
       .meaning = "Proofs within one bucket count as simultaneous.",
       .reader = readers::duration(0.001, kDay,
                                   [](Request& request, auto width) { request.cohort.bucket = width; })},
  };
}

std::vector<Setting> output_settings() {
  return {
      {.flag = "--json",
       .implied = "on",
       .meaning = "Print JSON on one line.",
       .reader = readers::on_off([](Request& request, bool on) { request.json = on; })},
  };
}

}  // namespace

std::string Setting::synopsis() const {
  return fmt::format("{}{}{}{}{}", letter, letter.empty() ? "" : ", ", flag, value.empty() ? "" : " ", value);
}

std::string Setting::variable_synopsis() const {
  return variable.empty() || implied.empty() ? std::string(variable)
                                             : fmt::format("{}={}", variable, implied);
}

std::string SettingGroup::verbs_text() const {
  std::vector<std::string> names;
  names.reserve(verbs.size());
  for (const Verb verb : verbs) names.emplace_back(name(verb));
  return listed(names);
}

bool SettingGroup::serves(Verb verb) const {
  return std::find(verbs.begin(), verbs.end(), verb) != verbs.end();
}

const std::vector<SettingGroup>& settings_table() {
  using enum Verb;
  static const std::vector<SettingGroup> table{
      {"Folder", {kWatch, kCheck, kAudit, kRun, kGuard, kWitness}, folder_settings()},
      {"Proof", {kWatch, kCheck, kAudit, kRun, kGuard}, proof_settings()},
      {"Applications", {kWatch, kCheck, kAudit, kGuard}, application_settings()},
      {"Witnesses", {kWatch, kCheck, kGuard}, witness_settings()},
      {"Later proofs", {kWatch, kCheck, kRun, kGuard, kSchedule}, renewal_settings()},
      {"Scratch files", {kWatch, kCheck, kRun, kGuard}, scratch_settings()},
      {"Records", {kWatch, kCheck, kRun, kGuard}, record_settings()},
      {"Log", {kWatch, kCheck, kAudit, kRun, kGuard, kWitness}, log_settings()},
      {"Job", {kWatch, kCheck, kAudit, kRun, kGuard}, job_settings()},
      {"Campaign", {kRun}, campaign_settings()},
      {"Guidance", {kRun}, guidance_settings()},
      {"Guard", {kGuard}, guard_settings()},
      {"Daemon", {kWatch}, daemon_settings()},
      {"Status", {kStatus}, status_settings()},
      {"Cohort", {kSchedule}, cohort_settings()},
      {"Output", {kAudit, kStatus, kSchedule}, output_settings()},
  };
  return table;
}

}  // namespace mpid

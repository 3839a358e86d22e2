#include "cli/command_line.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/arguments.hpp"
#include "cli/settings_table.hpp"
#include "cli/values.hpp"
#include "os/entropy.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

/// Each folder of an audit has threads of its own on every host.
constexpr std::size_t kMostAuditedFolders = 64;

std::string_view variable_name(std::string_view entry) { return entry.substr(0, entry.find('=')); }

std::vector<std::string_view> known_variables() {
  std::vector<std::string_view> names;
  for (const SettingGroup& group : settings_table()) {
    for (const Setting& setting : group.settings) {
      if (!setting.variable.empty()) names.push_back(setting.variable);
    }
  }
  return names;
}

/// Other SYMCC_ names belong to SymCC itself.
bool in_our_namespace(std::string_view variable) {
  return variable.starts_with("SYMCC_SHARED_STATE_") || variable.starts_with("SYMCC_STANDALONE_");
}

std::optional<Verb> verb_named(std::string_view word) {
  for (const Verb verb : kAllVerbs) {
    if (normalized(word) == name(verb)) return verb;
  }
  return std::nullopt;
}

/// A shell leaves the CR of a script's CRLF line on the last word, or as a word of its own.
std::vector<std::string> without_line_end(std::vector<std::string> words) {
  if (words.empty() || !words.back().ends_with('\r')) return words;
  words.back().pop_back();
  if (words.back().empty()) words.pop_back();
  return words;
}

class RequestReader {
 public:
  RequestReader(Arguments arguments, const std::vector<std::string>& environment)
      : arguments_(std::move(arguments)), environment_(environment) {}

  Request read() && {
    request_.problem = arguments_.problem;
    request_.version = arguments_.version;
    request_.settings.epoch = random_digest();
    request_.settings.trusted_witnesses = {0, ::geteuid()};
    take_verb();
    take_operands();
    for (const SettingGroup& group : settings_table()) {
      for (const Setting& setting : group.settings) take(group, setting);
    }
    if (verb() == Verb::kStatus) {
      if (request_.json && request_.status.prometheus)
        request_.refuse("choose one of --json and --prometheus");
      if (request_.status.follow && request_.status.prometheus) {
        request_.refuse("--prometheus prints one snapshot, so it cannot --follow; call it from a timer");
      }
      if (request_.status.follow && request_.status.lists_jobs())
        request_.refuse(
            "--follow shows one job, so it takes one FILE and no --all; repeat a list with watch(1)");
      return std::move(request_);
    }
    warn_of_unknown_variables();
    if (verb() != Verb::kSchedule) complete_job();
    return std::move(request_);
  }

 private:
  [[nodiscard]] Verb verb() const { return request_.verb.value_or(Verb::kWatch); }

  void take_verb() {
    std::vector<std::string>& operands = arguments_.operands;
    const bool help_command = !operands.empty() && normalized(operands.front()) == "help";
    if (help_command) operands.erase(operands.begin());
    request_.help = arguments_.help || help_command;
    if (operands.empty()) return;
    request_.verb = verb_named(operands.front());
    if (request_.verb) {
      operands.erase(operands.begin());
    } else if (operands.size() > 1 || arguments_.tail) {
      std::vector<std::string_view> names;
      names.reserve(kAllVerbs.size());
      for (const Verb each : kAllVerbs) names.push_back(name(each));
      if (const auto likely = closest_match(normalized(operands.front()), names)) {
        request_.refuse(fmt::format("unknown command '{}'; did you mean {}?", operands.front(), *likely));
      }
    }
  }

  void take_operands() {
    std::vector<std::string>& operands = arguments_.operands;
    const std::vector<std::string> tail = arguments_.tail.value_or(std::vector<std::string>());
    const std::size_t most = verb() == Verb::kSchedule || arguments_.flags.contains(kDirectoryFlag) ? 0 : 1;
    if (verb() == Verb::kRun || verb() == Verb::kGuard) {
      (verb() == Verb::kRun ? request_.settings.campaign.target : request_.guard.command) = tail;
      if (tail.empty() || tail.front().empty()) {
        // Without "--" the program's own flags are taken for ours, so this is the cause of any other problem.
        request_.problem = fmt::format(
            "{0} needs a program after --: symcc-mpid {0} ... -- PROGRAM [ARGS...]", name(verb()));
        // A --help or --version was meant for the program. Obeying it would exit 0 as if the program had run.
        if (operands.size() > most) request_.help = request_.version = false;
      }
    } else {
      operands.insert(operands.end(), tail.begin(), tail.end());
    }
    if (verb() == Verb::kAudit) {
      for (const std::string& folder : operands) arguments_.flags[kDirectoryFlag].push_back(folder);
    } else if (verb() == Verb::kStatus) {
      if (operands.empty())
        request_.refuse("status needs FILE: the job's --metrics file, or its batch log; or a campaign's DIR");
      request_.status.files = operands;
    } else if (operands.size() > most) {
      request_.refuse(fmt::format("unexpected argument '{}' for {}", operands[most], name(verb())));
    } else if (!operands.empty()) {
      arguments_.flags[kDirectoryFlag] = operands;
    }
  }

  [[nodiscard]] std::string_view variable(std::string_view wanted) const {
    for (const std::string_view entry : environment_) {
      if (!wanted.empty() && variable_name(entry) == wanted && entry.size() > wanted.size()) {
        return trimmed(entry.substr(wanted.size() + 1));
      }
    }
    return {};
  }

  void take(const SettingGroup& group, const Setting& setting) {
    if (!setting.default_value.empty()) setting.reader.read(setting.default_value, request_);
    const auto given = arguments_.flags.find(setting.flag);
    if (given == arguments_.flags.end()) {
      const std::string_view text = variable(setting.variable);
      if (group.serves(verb()) && !text.empty()) apply(group, setting, setting.variable, text);
    } else if (!group.serves(verb())) {
      request_.refuse(
          fmt::format("{} is for {}, not for {}", setting.flag, group.verbs_text(), name(verb())));
    } else if (setting.value.empty()) {
      apply(group, setting, setting.flag, setting.implied);
    } else if (setting.reader.is_list) {
      apply(group, setting, setting.flag, fmt::to_string(fmt::join(given->second, ",")));
    } else {
      for (const std::string& text : given->second) apply(group, setting, setting.flag, text);
    }
  }

  void apply(const SettingGroup& group, const Setting& setting, std::string_view origin,
             std::string_view text) {
    locks_given_ = locks_given_ || setting.flag == kLocksFlag;
    if (!setting.reader.read(text, request_)) {
      const std::string_view alias = origin == setting.flag ? setting.variable : setting.flag;
      request_.refuse(fmt::format("{}{} is '{}', but must be {}", origin,
                                  alias.empty() ? "" : fmt::format(" ({})", alias), text,
                                  setting.reader.range));
    } else if (setting.flag == kScratchFlag) {
      // As DIR, it goes to guard's daemon absolute, and with all its blanks.
      request_.guard.daemon_flags.push_back(fmt::format("{}={}", kScratchFlag, request_.settings.scratch));
    } else if (setting.flag == kTrustFlag) {
      const std::vector<UserId>& users = request_.settings.trusted_witnesses;
      request_.guard.daemon_flags.push_back(
          fmt::format("{}={}", kTrustFlag, users.empty() ? "none" : fmt::to_string(fmt::join(users, ","))));
    } else if (group.serves(Verb::kWatch) && !setting.value.empty() && setting.flag != kMetricsFlag &&
               setting.flag != kDirectoryFlag) {
      // Guard passes this flag on to its daemon. Blanks are removed, since a launcher may use a shell.
      request_.guard.daemon_flags.push_back(
          fmt::format("{}={}", setting.flag, fmt::join(list_items(text), setting.reader.is_list ? "," : "")));
    }
  }

  void warn_of_unknown_variables() {
    const std::vector<std::string_view> known = known_variables();
    for (const std::string& entry : environment_) {
      const std::string_view unknown = variable_name(entry);
      if (!in_our_namespace(unknown) || std::find(known.begin(), known.end(), unknown) != known.end())
        continue;
      if (variable(unknown).empty()) continue;
      const auto likely = closest_match(unknown, known);
      request_.warnings.push_back(fmt::format("{} is not a setting and is ignored{}", printable(unknown),
                                              likely ? fmt::format("; did you mean {}?", *likely) : ""));
    }
  }

  void complete_job() {
    Settings& settings = request_.settings;
    if (settings.directory.empty()) {
      request_.refuse(fmt::format("DIR is required: name the shared folder{}, or set SYMCC_SHARED_STATE_DIR",
                                  verb() == Verb::kRun ? " with -o" : ""));
    }
    if (!settings.probe && verb() != Verb::kRun) {
      request_.refuse(
          fmt::format("--no-probe (SYMCC_SHARED_STATE_FS_PROBE=off) is for run only: without the probe, "
                      "{} has nothing to do",
                      name(verb())));
    }
    if (verb() == Verb::kCheck) settings.command = Command::kCheck;
    if (verb() == Verb::kAudit) settings.command = Command::kAudit;
    if (verb() == Verb::kRun) complete_campaign();
    if (settings.folders().size() > kMostAuditedFolders)
      request_.refuse(fmt::format("audit takes at most {} folders, not {}", kMostAuditedFolders,
                                  settings.folders().size()));
    complete_requirements();
  }

  void complete_requirements() {
    Settings& settings = request_.settings;
    std::set<LockKind> kinds;
    for (const Application application : settings.applications) {
      for (const Claim& claim : claims_of(application)) {
        if (claim.kind) kinds.insert(*claim.kind);
      }
    }
    if (locks_given_ || kinds.empty()) kinds.insert(settings.locks.begin(), settings.locks.end());
    for (const Guarantee guarantee : settings.guarantees) {
      for (const Claim& claim : claims_of(guarantee, {kinds.begin(), kinds.end()})) {
        if (claim.kind) kinds.insert(*claim.kind);
      }
    }
    settings.locks.assign(kinds.begin(), kinds.end());
    // A job on one host may require fresh-data alone, which then has nothing to test.
    const bool needs_hosts = settings.proves_once() || !settings.applications.empty() ||
                             std::ranges::any_of(settings.guarantees, [](Guarantee each) {
                               return each != Guarantee::kFreshData;
                             });
    settings.require_cross_host |= needs_hosts && settings.rehearse == 0;
  }

  void complete_campaign() {
    request_.settings.command = Command::kRun;
    CampaignSettings& campaign = request_.settings.campaign;
    const bool beside_afl = !campaign.afl_sync.empty();
    if (campaign.input_directories.empty() && !beside_afl)
      request_.refuse("run needs a folder of seeds: -i SEEDS");
    if (beside_afl && !arguments_.flags.contains(kMaxIdleFlag)) campaign.max_idle = kNever.time_since_epoch();
    for (const std::string_view flag : {kSolveCapFlag, kReplayTimeoutFlag}) {
      if (arguments_.flags.contains(flag) && !campaign.guided())
        request_.refuse(fmt::format("{} needs --coverage-target", flag));
    }
    if (campaign.failed_directory.empty()) campaign.failed_directory = request_.settings.directory;
    if (campaign.lease_ttl == Seconds::zero())
      campaign.lease_ttl = std::max(Seconds(120), 4 * campaign.run_timeout);
    std::error_code error;
    campaign.working_directory = std::filesystem::current_path(error);
    if (error) request_.refuse("the working folder is unknown: " + error.message());
  }

  Arguments arguments_;
  const std::vector<std::string>& environment_;
  Request request_;
  bool locks_given_ = false;
};

}  // namespace

Request read_request(const std::vector<std::string>& words, const std::vector<std::string>& environment) {
  return RequestReader(split_arguments(without_line_end(words)), environment).read();
}

std::vector<std::string> without_settings(std::vector<std::string> environment) {
  const std::vector<std::string_view> known = known_variables();
  std::erase_if(environment, [&](const std::string& entry) {
    const std::string_view variable = variable_name(entry);
    return in_our_namespace(variable) || std::find(known.begin(), known.end(), variable) != known.end();
  });
  return environment;
}

}  // namespace mpid

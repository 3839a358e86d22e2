#include "report/campaign_view.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "campaign/target.hpp"
#include "report/json_parts.hpp"
#include "report/record_json.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

using campaign::Finding;
using campaign::FindingKind;

/// Of each kind. The JSON has all.
constexpr std::size_t kGroupsShown = 20;

struct Group {
  const Finding* smallest = nullptr;
  std::vector<std::string> inputs{};

  [[nodiscard]] FindingKind kind() const { return smallest->symptom.kind; }
};

/// By kind, and the largest first.
std::vector<Group> groups_of(const CampaignState& state) {
  std::map<std::pair<FindingKind, std::string_view>, Group> by_cause;
  for (const Finding& finding : state.findings) {
    Group& group = by_cause[{finding.symptom.kind, finding.symptom.cause}];
    group.inputs.push_back(finding.input.hex());
    if (group.smallest == nullptr || finding.symptom.input_bytes < group.smallest->symptom.input_bytes)
      group.smallest = &finding;
  }
  std::vector<Group> groups;
  for (auto& [cause, group] : by_cause) groups.push_back(std::move(group));
  std::ranges::stable_sort(
      groups, {}, [](const Group& each) { return std::pair(each.kind(), -std::ssize(each.inputs)); });
  return groups;
}

std::string path_of(const Finding& finding, const CampaignState& state) {
  return fmt::format("{}/{}", state.directory, finding.input.hex());
}

/// An argument for the shell, in which `path` stands for each @@.
std::string with_path(std::string_view word, std::string_view path) {
  const std::size_t at = word.find(campaign::kPlaceholder);
  if (at == std::string_view::npos) return shell_word(word);
  const std::string_view rest = word.substr(at + campaign::kPlaceholder.size());
  return fmt::format("{}{}{}", at == 0 ? "" : shell_word(word.substr(0, at)), path,
                     rest.empty() ? "" : with_path(rest, path));
}

/// For bash. It runs on a copy, since a target may change its input. Empty if there is no record.
std::string repeat_command(const Finding& finding, const CampaignState& state) {
  if (!finding.has_record()) return {};
  const std::string copy = "\"$t\"/" + shell_word(campaign::input_name(finding.extension));
  std::vector<std::string> steps{"cd " + shell_word(finding.working_directory), "t=$(mktemp -d)",
                                 fmt::format("cp {} {}", shell_word(path_of(finding, state)), copy)};
  if (finding.memory_limit) steps.push_back(fmt::format("ulimit -v {}", *finding.memory_limit >> 10U));

  const bool takes_file = campaign::takes_file(finding.target);
  std::vector<std::string> words{"SYMCC_OUTPUT_DIR=\"$t\""};
  if (finding.symptom.kind == FindingKind::kCrash || finding.symptom.kind == FindingKind::kHang) {
    words.emplace_back("SYMCC_NO_SYMBOLIC_INPUT=1");
  } else {
    words.emplace_back("SYMCC_ENABLE_LINEARIZATION=1");
  }
  if (takes_file) words.push_back("SYMCC_INPUT_FILE=" + copy);
  words.push_back(shell_word(finding.target.front()));
  for (auto word = finding.target.begin() + 1; word != finding.target.end(); ++word)
    words.push_back(with_path(*word, copy));
  words.push_back("<" + (takes_file ? "/dev/null" : copy));
  return fmt::format("({} && {})", fmt::join(steps, " && "), fmt::join(words, " "));
}

std::string group_text(const Group& group, const CampaignState& state, bool colour) {
  const Finding& finding = *group.smallest;
  const Tone tone = bucket_for(group.kind()) == campaign::Bucket::kCorpus ? Tone::kDoubtful : Tone::kBad;
  std::vector<std::vector<Styled>> rows{{{"smallest"},
                                         {fmt::format("{} ({})", printable(path_of(finding, state)),
                                                      counted(finding.symptom.input_bytes, "byte"))}}};
  if (finding.has_record()) rows.push_back({{"repeat"}, {repeat_command(finding, state)}});
  return fmt::format(
      "\n{}: {}\n{}", paint({counted(group.inputs.size(), type_of(group.kind()).noun), tone}, colour),
      finding.has_record() ? printable(finding.symptom.cause) : "found by a release that kept no record",
      columns(rows, colour, "  "));
}

}  // namespace

std::string campaign_text(const CampaignState& state, Seconds now, bool colour) {
  std::string text = fmt::format("campaign in {}: {}, {}, corpus {}, {}\n", printable(state.directory),
                                 counted(state.starts, "start"), counted(state.counts.runs, "run"),
                                 state.counts.corpus, findings_text(state.counts));
  if (!state.coverage.empty()) {
    const Seconds first = state.coverage.front().time;
    const auto [last, edges] = state.coverage.back();
    text += fmt::format("coverage: {}\n  {}\n", coverage_text(edges, now - last),
                        coverage_plot(edges_over_time(state.coverage, first, last), last - first));
  }
  std::map<FindingKind, std::size_t> shown;
  std::size_t hidden = 0;
  for (const Group& group : groups_of(state)) {
    if (++shown[group.kind()] <= kGroupsShown) {
      text += group_text(group, state, colour);
    } else {
      ++hidden;
    }
  }
  if (hidden > 0) text += fmt::format("\n--json shows {}.\n", counted(hidden, "more group"));
  if (std::ranges::any_of(state.findings, &Finding::has_record)) {
    text += fmt::format(
        "\nEach finding's standard error, parent, host and time: {}/.symcc/v1/start-*/findings-*.jsonl\n",
        shell_word(state.directory));
  }
  return text;
}

std::string campaign_json(const CampaignState& state) {
  OrderedJson counts;
  for (const auto& [field, count] : kWorkFields) counts[field] = state.counts.*count;
  counts.erase("busy_workers");
  for (const auto& [field, count] : kFurtherFindingFields) counts[field] = state.counts.*count;
  OrderedJson groups = OrderedJson::array();
  for (const Group& group : groups_of(state)) {
    const Finding& finding = *group.smallest;
    groups.push_back({{"kind", type_of(group.kind()).name},
                      {"cause", text_or_null(finding.symptom.cause)},
                      {"count", group.inputs.size()},
                      {"smallest", path_of(finding, state)},
                      {"smallest_bytes", finding.symptom.input_bytes},
                      {"command", text_or_null(repeat_command(finding, state))},
                      {"inputs", group.inputs}});
  }
  OrderedJson json({{"schema", "symcc-campaign-status-v1"},
                    {"directory", state.directory},
                    {"starts", state.starts},
                    {"counts", counts},
                    {"groups", groups}});
  if (!state.coverage.empty())
    json["coverage"] = {{"edges", state.coverage.back().edges},
                        {"last_find_at", state.coverage.back().time.count()}};
  return json_line(json) + '\n';
}

}  // namespace mpid

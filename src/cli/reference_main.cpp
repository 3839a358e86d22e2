// settings-reference FILE...: writes the table of settings, guarantees or applications into the marked part
// of each page, and of the shell completion. It is not installed.
#include <fmt/ranges.h>

#include <fstream>
#include <set>

#include "cli/console.hpp"
#include "cli/settings_table.hpp"
#include "os/file.hpp"
#include "proof/assessment.hpp"

namespace mpid {
namespace {

std::string code_cell(const std::string& text) { return text.empty() ? "" : "`" + text + "`"; }

std::string markdown_reference(const SettingGroup& group) {
  std::string text = fmt::format(
      "\n## {}\n\nFor {}.\n\n| flag | variable | default | range | meaning |\n|---|---|---|---|---|\n",
      group.title, group.verbs_text());
  for (const Setting& setting : group.settings) {
    const bool bare = setting.variable.empty() && setting.value.empty();
    text += fmt::format("| {} | {} | {} | {} | {} |\n", code_cell(setting.synopsis()),
                        code_cell(std::string(setting.variable)), setting.default_text(),
                        bare ? "" : setting.reader.range, setting.meaning);
  }
  return text;
}

std::string roff(std::string_view text) {
  std::string escaped;
  bool bold = false;
  for (const char letter : text) {
    if (letter == '`') {
      escaped += (bold = !bold) ? "\\fB" : "\\fR";
    } else {
      escaped += letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string(1, letter);
    }
  }
  return escaped;
}

std::string manual_reference(const SettingGroup& group) {
  std::string text = fmt::format(".SS {} ({})\n", group.title, group.verbs_text());
  for (const Setting& setting : group.settings) {
    std::vector<std::string> names{code_cell(setting.synopsis()), code_cell(setting.variable_synopsis())};
    std::erase(names, "");
    text += fmt::format(".TP\n{}\n{}\n", roff(fmt::to_string(fmt::join(names, ", "))), roff(setting.meaning));
    if (setting.implied.empty()) {
      text += roff(fmt::format("Range: {}. Default: {}.\n", setting.reader.range, setting.default_text()));
    }
  }
  return text;
}

std::string shell_reference(const SettingGroup& group) {
  std::string text;
  for (const Setting& setting : group.settings) {
    if (setting.variable.empty()) continue;
    text +=
        fmt::format("\n# {}\n# Range: {}. Default: {}.\n#export {}={}\n", setting.meaning,
                    setting.reader.range, setting.default_text(), setting.variable, setting.default_value);
  }
  return text.empty() ? text : fmt::format("\n### {}\n{}", group.title, text);
}

/// A shell array of each command's flags, and a list of those that take no value.
std::string completion_reference() {
  std::string text = "  local -A flags=(\n";
  std::set<std::string_view> switches;
  for (const Verb verb : kAllVerbs) {
    std::vector<std::string_view> flags;
    for (const SettingGroup& group : settings_table()) {
      for (const Setting& setting : group.settings) {
        if (!group.serves(verb) || setting.flag.empty() || setting.flag == kGuardLinkFlag) continue;
        flags.push_back(setting.flag);
        if (setting.value.empty()) switches.insert(setting.flag);
      }
    }
    text += fmt::format("    [{}]='{}'\n", name(verb), fmt::join(flags, " "));
  }
  std::vector<std::string_view> applications;
  applications.reserve(application_table().size());
  for (const ApplicationEntry& entry : application_table()) applications.push_back(entry.name);
  std::vector<std::string_view> guarantees;
  guarantees.reserve(kGuarantees.size());
  for (const auto& [guarantee, word, locks, meaning] : kGuarantees) {
    if (guarantee != Guarantee::kExclusion) guarantees.push_back(word);
  }
  return text + fmt::format("  )\n  local switches='{}'\n  local applications='{}'\n  local guarantees='{}'",
                            fmt::join(switches, " "), fmt::join(applications, " "),
                            fmt::join(guarantees, " "));
}

std::string settings_reference(const std::string& path) {
  const auto form = path.ends_with(".md")  ? markdown_reference
                    : path.ends_with(".1") ? manual_reference
                                           : shell_reference;
  std::string text;
  for (const SettingGroup& group : settings_table()) text += form(group);
  return text;
}

std::string guarantees_reference() {
  constexpr std::array kKinds{"", "each in `--locks`", "posix, ofd"};
  std::string text =
      "\n| guarantee | meaning | kinds of lock | tested again while the job runs |\n|---|---|---|---|\n";
  for (const auto& [guarantee, word, locks, meaning] : kGuarantees) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", word, meaning,
                        kKinds.at(static_cast<std::size_t>(locks)), is_renewed(guarantee) ? "yes" : "no");
  }
  return text;
}

std::string applications_reference() {
  std::string text = "\n| `--for` | stands for | lock | guarantees | why |\n|---|---|---|---|---|\n";
  for (const ApplicationEntry& entry : application_table()) {
    std::vector<std::string_view> needs;
    needs.reserve(entry.guarantees.size());
    for (const Guarantee guarantee : entry.guarantees) needs.push_back(name(guarantee));
    text += fmt::format("| `{}` | {} | {} | {} | {} |\n", entry.name, entry.use,
                        entry.lock ? name(*entry.lock) : "none", fmt::join(needs, ", "), entry.reason);
  }
  return text;
}

/// Replaces the lines between the BEGIN and END marks. Returns whether it succeeded.
bool write_reference(const std::string& path) {
  const Io<std::string> page = read_file(path);
  if (!page) return false;
  for (const auto& [mark, text] :
       {std::pair<std::string, std::string>{"settings-reference", settings_reference(path)},
        {"guarantees-reference", guarantees_reference()},
        {"applications-reference", applications_reference()},
        {"completion-reference", completion_reference()}}) {
    const std::size_t opening = page->find('\n', page->find("BEGIN " + mark));
    const std::size_t closing = page->find("END " + mark);
    if (opening == std::string::npos || closing == std::string::npos) continue;
    std::ofstream file(path);
    file << page->substr(0, opening + 1) << text
         << page->substr(page->rfind('\n', closing) + (path.ends_with(".1") ? 1 : 0));
    return file.flush().good();
  }
  return false;
}

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    if (mpid::write_reference(path)) continue;
    mpid::print_error(path + " cannot be read or written, or lacks its two marks");
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

// settings-reference FILE...: writes the settings table into the marked part of each page. It is not
// installed.
#include <fmt/core.h>

#include <fstream>

#include "cli/console.hpp"
#include "cli/settings_table.hpp"
#include "report/wording.hpp"
#include "storage/file.hpp"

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
    text += fmt::format(".TP\n{}\n{}\n", roff(joined(names, ", ")), roff(setting.meaning));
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
    text += fmt::format("\n# {}\n# Range: {}. Default: {}.\n#export {}={}\n", setting.meaning,
                        setting.reader.range, setting.default_text(), setting.variable, setting.preset);
  }
  return text.empty() ? text : fmt::format("\n### {}\n{}", group.title, text);
}

/// Replaces the lines between the two that have the marks.
bool write_reference(const std::string& path) {
  const Io<std::string> page = read_file(path);
  if (!page) return false;
  const std::size_t opening = page->find('\n', page->find("BEGIN settings-reference"));
  const std::size_t mark = page->find("END settings-reference");
  if (opening == std::string::npos || mark == std::string::npos) return false;
  const auto form = path.ends_with(".md")  ? markdown_reference
                    : path.ends_with(".1") ? manual_reference
                                           : shell_reference;
  std::ofstream file(path);
  file << page->substr(0, opening + 1);
  for (const SettingGroup& group : settings_table()) file << form(group);
  file << page->substr(page->rfind('\n', mark) + (form == manual_reference ? 1 : 0));
  return file.flush().good();
}

}  // namespace
}  // namespace mpid

int main(int argc, char** argv) {
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    if (mpid::write_reference(path)) continue;
    mpid::complain(path + " cannot be read or written, or lacks its two marks");
    return EXIT_FAILURE;
  }
  return EXIT_SUCCESS;
}

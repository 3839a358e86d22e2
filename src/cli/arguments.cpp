#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/settings_table.hpp"
#include "cli/values.hpp"

namespace mpid {
namespace {

std::string unknown_flag(const std::string& word, const std::map<std::string_view, CLI::Option*>& options) {
  std::vector<std::string_view> known{"--help", "--version"};
  for (const auto& [flag, option] : options) known.push_back(flag);
  const std::string flag = word.substr(0, word.find('='));
  const auto likely = closest_match(flag, known);
  return fmt::format("unknown flag {}{}", flag, likely ? fmt::format("; did you mean {}?", *likely) : "");
}

/// The parser knows the flags of all commands, so that they may also stand before the command's name.
std::map<std::string_view, CLI::Option*> declare_flags(CLI::App& parser) {
  std::map<std::string_view, CLI::Option*> options;
  for (const SettingGroup& group : settings_table()) {
    for (const Setting& setting : group.settings) {
      if (setting.flag.empty()) continue;
      const std::string names =
          fmt::format("{}{}{}", setting.letter, setting.letter.empty() ? "" : ",", setting.flag);
      options[setting.flag] =
          setting.value.empty() ? parser.add_flag(names)->disable_flag_override()
                                : parser.add_option(names)->type_name(std::string(setting.value))->take_all();
    }
  }
  return options;
}

/// The words in reverse order, which is how CLI11 takes them.
template <typename Iterator>
std::vector<std::string> parser_input(Iterator word, Iterator end) {
  std::vector<std::string> input;
  for (; word != end; ++word) {
    // CLI11 would give "--flag=" the next word as its value.
    if (word->starts_with("--") && word->find('=') == word->size() - 1) {
      input.insert(input.end(), {word->substr(0, word->size() - 1), ""});
    } else {
      input.push_back(*word);
    }
  }
  std::reverse(input.begin(), input.end());
  return input;
}

}  // namespace

Arguments split_arguments(const std::vector<std::string>& words) {
  Arguments sorted;
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (dashes != words.end()) sorted.tail.emplace(dashes + 1, words.end());

  CLI::App parser;
  parser.allow_extras()->set_help_flag();
  const CLI::Option* help = parser.add_flag("-h,--help");
  const CLI::Option* version = parser.add_flag("-V,--version");
  const auto options = declare_flags(parser);
  try {
    parser.parse(parser_input(words.begin(), dashes));
  } catch (const CLI::ParseError& error) {
    sorted.problem = error.what();
  }

  sorted.help = help->count() > 0;
  sorted.version = version->count() > 0;
  for (const auto& [flag, option] : options) {
    if (option->count() > 0) sorted.flags[flag] = option->results();
  }
  for (const std::string& word : parser.remaining()) {
    if (word.size() < 2 || word.front() != '-') {
      sorted.operands.push_back(word);
    } else if (!sorted.problem) {
      sorted.problem = unknown_flag(word, options);
    }
  }
  return sorted;
}

}  // namespace mpid

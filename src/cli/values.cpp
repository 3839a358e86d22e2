#include "cli/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace mpid {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

template <typename Number>
std::optional<Number> parse_exactly(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return exact_number<Number>(text);
}

/// Cuts "1.5 ms" into its number and its unit.
std::pair<std::optional<double>, std::string> number_and_unit(std::string_view text) {
  const std::string word = normalized(text);
  const std::size_t unit = word.find_last_not_of("abcdefghijklmnopqrstuvwxyz") + 1;
  return {parse_number(word.substr(0, unit)), word.substr(unit)};
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string normalized(std::string_view text) {
  std::string word(trimmed(text));
  for (char& letter : word) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return word;
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_exactly<double>(text);
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return *number + 0.0;  // Turns -0 into 0.
}

std::optional<std::uint64_t> parse_count(std::string_view text) { return parse_exactly<std::uint64_t>(text); }

std::optional<Seconds> parse_duration(std::string_view text) {
  const auto [number, unit] = number_and_unit(text);
  if (!number) return std::nullopt;
  if (unit.empty() || unit == "s") return Seconds(*number);
  if (unit == "ms") return Seconds(*number / 1000);  // A division, so that 120ms is the same double as 0.12.
  if (unit == "m") return Seconds(*number * 60);
  if (unit == "h") return Seconds(*number * 3600);
  return std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto [number, unit] = number_and_unit(text);
  if (!number || *number < 0) return std::nullopt;
  if (unit.empty() || unit == "b") {
    const std::string word = normalized(text);
    return parse_count(word.substr(0, word.size() - unit.size()));
  }
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) return std::nullopt;
  const double bytes = std::ldexp(*number, 10 * static_cast<int>(power + 1));
  if (bytes >= 0x1p64) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = normalized(text);
  if (word == "on" || word == "1" || word == "yes" || word == "true") return true;
  if (word == "off" || word == "0" || word == "no" || word == "false") return false;
  return std::nullopt;
}

std::optional<int> parse_signal(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, int>, 7> kSignals{{{"term", SIGTERM},
                                                                      {"int", SIGINT},
                                                                      {"hup", SIGHUP},
                                                                      {"quit", SIGQUIT},
                                                                      {"usr1", SIGUSR1},
                                                                      {"usr2", SIGUSR2},
                                                                      {"kill", SIGKILL}}};
  std::string word = normalized(text);
  if (word.starts_with("sig")) word.erase(0, 3);
  for (const auto& [name, number] : kSignals) {
    if (word == name || word == std::to_string(number)) return number;
  }
  return std::nullopt;
}

std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(", \t\r\n"), text.size());
    if (end > 0) items.push_back(normalized(text.substr(0, end)));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

std::optional<std::vector<std::string>> shell_words(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == 0 && kBlanks.find(letter) != std::string_view::npos) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote == 0 && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else if (letter == quote) {
      quote = 0;
    } else {
      words.back() += quote == 0 && letter == '\\' && at + 1 < text.size() ? text[++at] : letter;
    }
  }
  if (quote != 0) return std::nullopt;
  return words;
}

std::optional<std::string_view> closest_match(std::string_view word,
                                              const std::vector<std::string_view>& candidates) {
  std::optional<std::string_view> best;
  std::size_t bound = 3;
  for (const std::string_view candidate : candidates) {
    const bool cut_short = word.size() > 3 && candidate.starts_with(word);
    const std::size_t distance = cut_short ? 1 : edit_distance(word, candidate);
    if (distance < bound && 2 * distance < word.size())
      std::tie(best, bound) = std::pair(candidate, distance);
  }
  return best;
}

}  // namespace mpid

// The one table of settings. Flags, variables, defaults, ranges, --help and the reference pages all come from
// it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/request.hpp"

namespace mpid {

/// How the text of a setting becomes part of a request.
struct ValueReader {
  std::string range;  ///< What it accepts, in words that can follow "must be".
  /// Returns false, and changes nothing, for a text that it does not accept.
  std::function<bool(std::string_view text, Request& request)> read;
  bool is_list = false;  ///< Repeating the flag adds to its value.
};

struct Setting {
  std::string_view flag{};  ///< `flag`, `letter` and `variable` may each be empty.
  std::string_view letter{};
  std::string_view variable{};
  std::string_view value{};          ///< The name of the flag's value; empty for a flag that takes none.
  std::string_view implied{};        ///< What a flag without a value stands for.
  std::string_view default_value{};  ///< The default, which `reader` reads like any other text.
  std::string_view unset{};          ///< Describes the default, if there is no `default_value`.
  std::string_view meaning{};
  ValueReader reader;

  [[nodiscard]] std::string_view default_text() const {
    return default_value.empty() ? unset : default_value;
  }
  /// "-t, --timeout TIME"
  [[nodiscard]] std::string synopsis() const;
  /// "NAME", or "NAME=value" with the implied value if the flag takes none.
  [[nodiscard]] std::string variable_synopsis() const;
};

struct SettingGroup {
  std::string_view title;
  std::vector<Verb> verbs;
  std::vector<Setting> settings;

  [[nodiscard]] bool serves(Verb verb) const;
  /// "status and schedule"
  [[nodiscard]] std::string verbs_text() const;
};

const std::vector<SettingGroup>& settings_table();

/// The rows that other code must know by name.
inline constexpr std::string_view kDirectoryFlag = "--output-dir";
inline constexpr std::string_view kLocksFlag = "--locks";
inline constexpr std::string_view kMaxIdleFlag = "--max-idle";
inline constexpr std::string_view kMetricsFlag = "--metrics";
inline constexpr std::string_view kReplayTimeoutFlag = "--replay-timeout";
inline constexpr std::string_view kScratchFlag = "--scratch";
inline constexpr std::string_view kSolveCapFlag = "--solve-cap";
inline constexpr std::string_view kTrustFlag = "--trust-witness";

}  // namespace mpid

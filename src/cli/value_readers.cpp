#include "cli/value_readers.hpp"

#include <fmt/ranges.h>
#include <pwd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "cli/values.hpp"

namespace mpid::readers {
namespace {

template <typename Value>
ValueReader bounded(std::string range, std::optional<Value> (*parse)(std::string_view), Value least,
                    Value most, const Setter<Value>& set) {
  return {std::move(range), [=](std::string_view text, Request& request) {
            const std::optional<Value> value = parse(text);
            if (!value || *value < least || *value > most) return false;
            set(request, *value);
            return true;
          }};
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> kUnits{"", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes % 1024 == 0 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, kUnits.at(unit));
}

/// Reads a list of the names of `choices`, and keeps their order. "_" may stand for "-".
template <typename Choice>
ValueReader any_of(const std::vector<Choice>& choices, bool allows_none,
                   const Setter<std::vector<Choice>>& set) {
  const auto read = [=](std::string_view text, Request& request) {
    std::set<std::string> items;
    for (std::string& item : list_items(text)) {
      std::ranges::replace(item, '_', '-');
      items.insert(item);
    }
    if (items.empty()) return false;
    if (allows_none && items.size() == 1) items.erase("none");
    std::vector<Choice> chosen;
    for (const Choice choice : choices) {
      if (items.erase(std::string(name(choice))) > 0) chosen.push_back(choice);
    }
    if (items.empty()) set(request, chosen);
    return items.empty();
  };
  std::vector<std::string_view> names;
  names.reserve(choices.size());
  for (const Choice choice : choices) names.push_back(name(choice));
  return {fmt::format("any of {}{}", fmt::join(names, ", "), allows_none ? "; or none" : ""), read, true};
}

std::optional<UserId> find_user(const std::string& word) {
  if (const std::optional<std::uint64_t> number = parse_count(word))
    return std::in_range<UserId>(*number) ? std::optional(static_cast<UserId>(*number)) : std::nullopt;
  const passwd* const entry = ::getpwnam(word.c_str());
  return entry != nullptr ? std::optional(entry->pw_uid) : std::nullopt;
}

}  // namespace

ValueReader duration(double least, double most, const Setter<Seconds>& set) {
  return bounded(fmt::format("{}..{} seconds", least, most), parse_duration, Seconds(least), Seconds(most),
                 set);
}

ValueReader number(double least, double most, const Setter<double>& set) {
  return bounded(fmt::format("{}..{}", least, most), parse_number, least, most, set);
}

ValueReader count(std::uint64_t least, std::uint64_t most, const Setter<std::uint64_t>& set) {
  return bounded(most == kUnbounded ? fmt::format("a whole number, {} or more", least)
                                    : fmt::format("a whole number, {}..{}", least, most),
                 parse_count, least, most, set);
}

ValueReader size(std::uint64_t least, std::uint64_t most, const Setter<std::uint64_t>& set) {
  return bounded(fmt::format("a size, {}..{}", size_text(least), size_text(most)), parse_size, least, most,
                 set);
}

ValueReader on_off(const Setter<bool>& set) { return bounded("on or off", parse_switch, false, true, set); }

ValueReader path(const Setter<std::string>& set) {
  const auto read = [=](std::string_view text, Request& request) {
    if (text.empty()) return false;
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(text, error);
    if (error) {
      request.refuse(
          fmt::format("'{}' is relative, and the working folder is unknown: {}", text, error.message()));
      return false;
    }
    set(request, absolute.string());
    return true;
  };
  return {"a path", read};
}

ValueReader program(const Setter<std::string>& set) {
  return {"a program", [=](std::string_view text, Request& request) {
            if (!text.empty()) set(request, std::string(text));
            return !text.empty();
          }};
}

ValueReader lock_kinds() {
  return any_of<LockKind>({kAllLockKinds.begin(), kAllLockKinds.end()}, false,
                          [](Request& request, auto kinds) { request.settings.locks = std::move(kinds); });
}

ValueReader requirements() {
  std::vector<Guarantee> words;
  for (const GuaranteeEntry& entry : kGuarantees) {
    if (entry.guarantee != Guarantee::kExclusion) words.push_back(entry.guarantee);  // That is --locks.
  }
  return any_of<Guarantee>(words, true, [](Request& request, std::vector<Guarantee> chosen) {
    request.settings.require_cross_host = std::erase(chosen, Guarantee::kCrossHost) > 0;
    request.settings.guarantees = std::move(chosen);
  });
}

ValueReader applications() {
  return any_of<Application>(all_applications(), true, [](Request& request, auto chosen) {
    request.settings.applications = std::move(chosen);
  });
}

// The case of a user's name matters, so `list_items` will not do.
ValueReader trusted_witnesses() {
  const auto read = [](std::string_view text, Request& request) {
    std::vector<UserId>& trusted = request.settings.trusted_witnesses;
    if (normalized(text) == "none") return trusted.clear(), true;
    std::string spaced(trimmed(text));
    std::ranges::replace(spaced, ',', ' ');
    std::vector<UserId> users;
    for (const std::string& word : shell_words(spaced).value_or(std::vector<std::string>{})) {
      const std::optional<UserId> user = find_user(word);
      if (!user) return false;
      users.push_back(*user);
    }
    trusted.insert(trusted.end(), users.begin(), users.end());
    return !users.empty();
  };
  return {"names or ids of users; or none", read, true};
}

ValueReader epoch() {
  return {"64 hex digits", [](std::string_view text, Request& request) {
            const std::optional<Epoch> value = Digest::from_hex(trimmed(text));
            if (value) request.settings.epoch = *value;
            return value.has_value();
          }};
}

ValueReader log_level() {
  return {"one of trace, debug, info, warn, error, critical, off",
          [](std::string_view text, Request& request) {
            constexpr std::array<std::string_view, 7> kNames{"trace", "debug",    "info", "warn",
                                                             "error", "critical", "off"};
            std::string word = normalized(text);
            if (word == "warning") word = "warn";  // spdlog has two names for each of these.
            if (word == "err") word = "error";
            const auto* const found = std::find(kNames.begin(), kNames.end(), word);
            if (found != kNames.end())
              request.settings.log_level = static_cast<LogLevel>(found - kNames.begin());
            return found != kNames.end();
          }};
}

ValueReader metrics_file() {
  const ValueReader file = path([](Request& request, auto value) { request.settings.metrics_file = value; });
  const auto read = [=](std::string_view text, Request& request) {
    if (text != "-") return file.read(text, request);
    request.settings.metrics_file.clear();
    return true;
  };
  return {"a path, or - for the default", read};
}

// The working folder may be DIR, which the job's command may remove. So "../scratch" must not lead through
// it. Only a leading ".." can be resolved here, since any other may follow a symbolic link.
ValueReader scratch_folder() {
  const ValueReader folder = path([](Request& request, auto value) { request.settings.scratch = value; });
  const auto read = [=](std::string_view text, Request& request) {
    std::error_code unknown;
    std::filesystem::path start = std::filesystem::current_path(unknown);
    if (unknown || text.empty()) return folder.read(text, request);
    const std::filesystem::path given(text);
    auto part = given.begin();
    for (; part != given.end() && (*part == ".." || *part == "."); ++part) {
      if (*part == "..") start = start.parent_path();
    }
    for (; part != given.end(); ++part) start /= *part;
    return folder.read(start.string(), request);
  };
  return {folder.range, read};
}

ValueReader launcher() {
  return {"words, with any quotes closed", [](std::string_view text, Request& request) {
            const auto words = shell_words(text);
            if (!words || words->empty()) return false;
            request.guard.launcher = *words;
            return true;
          }};
}

ValueReader stop_signal() {
  return bounded<int>("one of TERM, INT, HUP, QUIT, USR1, USR2, KILL", parse_signal, 1, NSIG,
                      [](Request& request, int value) { request.guard.stop_signal = value; });
}

ValueReader on_failure() {
  return {"stop or warn", [](std::string_view text, Request& request) {
            const std::string word = normalized(text);
            if (word != "stop" && word != "warn") return false;
            request.guard.on_failure = word == "warn" ? OnFailure::kWarn : OnFailure::kStop;
            return true;
          }};
}

ValueReader guard_link() {
  return {"a mark and a signal", [](std::string_view text, Request& request) {
            const std::vector<std::string> items = list_items(text);
            if (items.size() != 2) return false;
            const std::optional<int> signal = items[1] == "0" ? 0 : parse_signal(items[1]);
            if (signal) request.settings.guard = GuardLink{items[0], *signal};
            return signal.has_value();
          }};
}

ValueReader extension() {
  const auto read = [](std::string_view text, Request& request) {
    constexpr std::size_t kLongest = 32;
    text = trimmed(text);
    if (text.starts_with("*.")) text.remove_prefix(1);
    if (text.starts_with('.')) text.remove_prefix(1);
    if (text.empty() || text.size() > kLongest || text.find('/') != std::string_view::npos) return false;
    request.settings.campaign.extension = text;
    return true;
  };
  return {"an ending such as png or tar.gz, of up to 32 bytes", read};
}

ValueReader cohort_prefix() {
  const auto read = [](std::string_view text, Request& request) {
    request.cohort.prefix = text;
    return true;
  };
  return {"any text", read};
}

}  // namespace mpid::readers

#include "cli/value_readers.hpp"

#include <fmt/core.h>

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
                    Value most, const Store<Value>& store) {
  return {std::move(range), [=](std::string_view text, Request& request) {
            const std::optional<Value> value = parse(text);
            if (!value || *value < least || *value > most) return false;
            store(request, *value);
            return true;
          }};
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array<std::string_view, 5> kUnits{"", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes % 1024 == 0 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return fmt::format("{}{}", bytes, kUnits.at(unit));
}

std::set<std::string> distinct_items(std::string_view text) {
  const std::vector<std::string> items = list_items(text);
  return {items.begin(), items.end()};
}

}  // namespace

ValueReader duration(double least, double most, const Store<Seconds>& store) {
  return bounded(fmt::format("{}..{} seconds", least, most), parse_duration, Seconds(least), Seconds(most),
                 store);
}

ValueReader number(double least, double most, const Store<double>& store) {
  return bounded(fmt::format("{}..{}", least, most), parse_number, least, most, store);
}

ValueReader count(std::uint64_t least, std::uint64_t most, const Store<std::uint64_t>& store) {
  return bounded(most == kUnbounded ? fmt::format("a whole number, {} or more", least)
                                    : fmt::format("a whole number, {}..{}", least, most),
                 parse_count, least, most, store);
}

ValueReader size(std::uint64_t least, std::uint64_t most, const Store<std::uint64_t>& store) {
  return bounded(fmt::format("a size, {}..{}", size_text(least), size_text(most)), parse_size, least, most,
                 store);
}

ValueReader on_off(const Store<bool>& store) {
  return bounded("on or off", parse_switch, false, true, store);
}

ValueReader path(const Store<std::string>& store) {
  const auto read = [=](std::string_view text, Request& request) {
    if (text.empty()) return false;
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(text, error);
    if (error) {
      request.refuse(
          fmt::format("'{}' is relative, and the working folder is unknown: {}", text, error.message()));
      return false;
    }
    store(request, absolute.string());
    return true;
  };
  return {"a path", read};
}

ValueReader lock_kinds() {
  const auto read = [](std::string_view text, Request& request) {
    std::set<std::string> items = distinct_items(text);
    std::vector<LockKind> kinds;
    for (const LockKind kind : kAllLockKinds) {
      if (items.erase(std::string(name(kind))) > 0) kinds.push_back(kind);
    }
    if (kinds.empty() || !items.empty()) return false;
    request.settings.locks = kinds;
    return true;
  };
  return {"any of flock, posix, ofd", read, true};
}

ValueReader requirements() {
  const auto read = [](std::string_view text, Request& request) {
    std::set<std::string> items = distinct_items(text);
    if (items.empty()) return false;
    if (items.size() == 1) items.erase("none");
    const bool cross_host = items.erase("cross-host") > 0;
    const bool fresh_data = items.erase("fresh-data") > 0;
    if (!items.empty()) return false;
    request.settings.require_cross_host = cross_host;
    request.settings.require_fresh_data = fresh_data;
    return true;
  };
  return {"any of cross-host, fresh-data; or none", read, true};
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
            std::string word = folded(text);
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

ValueReader cohort_prefix() {
  const auto read = [](std::string_view text, Request& request) {
    request.cohort.prefix = text;
    return true;
  };
  return {"any text", read};
}

}  // namespace mpid::readers

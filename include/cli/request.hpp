// What a command line and its environment ask for, checked and complete.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "guard/settings.hpp"
#include "job/settings.hpp"
#include "report/schedule_view.hpp"

namespace mpid {

enum class Verb : std::uint8_t { kWatch, kCheck, kAudit, kRun, kGuard, kWitness, kStatus, kSchedule };

inline constexpr std::array kAllVerbs{Verb::kWatch, Verb::kCheck,   Verb::kAudit,  Verb::kRun,
                                      Verb::kGuard, Verb::kWitness, Verb::kStatus, Verb::kSchedule};

constexpr std::string_view name(Verb verb) {
  constexpr std::array<std::string_view, kAllVerbs.size()> kNames{"watch", "check",   "audit",  "run",
                                                                  "guard", "witness", "status", "schedule"};
  return kNames.at(static_cast<std::size_t>(verb));
}

struct StatusSettings {
  std::vector<std::string> files{};  ///< "-" for standard input.
  bool all = false;
  bool follow = false;
  bool prometheus = false;

  [[nodiscard]] bool lists_jobs() const { return all || files.size() > 1; }
};

struct Request {
  std::optional<Verb> verb{};  ///< None if no command is named, which means `watch`.
  bool help = false;
  bool version = false;
  bool json = false;
  Settings settings{};  ///< Incomplete if there is a `problem`.
  GuardSettings guard{};
  StatusSettings status{};
  Cohort cohort{};                       ///< Without jobs, `schedule` shows one epoch.
  std::optional<std::string> problem{};  ///< The first reason to exit 64.
  std::vector<std::string> warnings{};

  void refuse(const std::string& reason) {
    if (!problem) problem = reason;
  }
};

}  // namespace mpid

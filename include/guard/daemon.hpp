// The `watch` job that guard launches, and what its output and its exit say about the proof.
#pragma once

#include "guard/launch.hpp"
#include "proof/records.hpp"
#include "report/record_reader.hpp"

namespace mpid::guard {

/// Such as "exited with status 3".
std::string describe(const ProcessExit& exit);

class DaemonMonitor {
 public:
  DaemonMonitor(const Settings& settings, const GuardSettings& guard, Instant now);

  /// Takes the next bytes of output. Returns the records among the lines that they complete.
  std::string read(std::string_view bytes, Instant now);

  /// Whether the start-up proof has passed, and is as strong as the settings require.
  [[nodiscard]] bool proved() const;
  /// Why the command may not run any longer, in words.
  [[nodiscard]] std::optional<std::string> lapse(Instant now) const;
  /// The same, but only if the records report a failure.
  [[nodiscard]] std::optional<std::string> failure() const;
  /// Whether the daemon is on its way out by itself, or gone.
  [[nodiscard]] bool ending() const { return failure() || news_.ending || start_.ending || exit; }
  /// Why it is, if it has not failed.
  [[nodiscard]] std::string ending_text() const;
  [[nodiscard]] bool has_verdict() const { return start_.ending.has_value(); }
  [[nodiscard]] bool stopped_by_signal() const {
    return start_.ending && start_.ending->stop_reason == "signal";
  }
  /// Whether a setting or the launcher is wrong.
  [[nodiscard]] bool misused() const {
    return exit_code() == kExitUsage || (exit && exit->kind == ProcessExit::Kind::kNotStarted);
  }
  [[nodiscard]] const GuardNews& news() const { return news_; }
  /// Such as "unproved since 2026-03-01 17:04:09 UTC".
  [[nodiscard]] std::string unproved_since() const;
  [[nodiscard]] bool covers_this_host() const { return start_.on_own_host || settings_.rehearse > 0; }
  [[nodiscard]] bool only_on_this_host() const {
    return settings_.rehearse > 0 || (start_.on_own_host && start_.hosts == 1);
  }
  /// That of the verdict, if there is one.
  [[nodiscard]] int exit_code() const { return start_.ending ? start_.ending->exit_code : kExitOk; }
  /// When the daemon counts as silent, by this host's clock alone.
  [[nodiscard]] Instant silent_at() const;

  std::optional<ProcessExit> exit;  ///< Of its launcher.

 private:
  const Settings& settings_;
  std::string launcher_;
  std::size_t planned_hosts_;
  std::string unfinished_line_;
  RecordReader reader_;
  StartSummary start_;
  GuardNews news_;
  Instant heard_at_;
  Instant proved_at_;
};

}  // namespace mpid::guard

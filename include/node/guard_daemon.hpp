// The `watch` job that a guard launches, and what its records say.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "node/guard_settings.hpp"
#include "node/settings.hpp"
#include "process/supervisor.hpp"
#include "report/history.hpp"
#include "storage/file.hpp"

namespace mpid {

/// What the daemon may take to leave, on top of the grace time that it gives its workers.
inline constexpr Seconds kDaemonExitAllowance{5};

class GuardDaemon {
 public:
  /// Launches it. No other thread may be at work, since the standard streams are swapped for a moment.
  static Result<GuardDaemon, std::string> launch(const Settings& settings, const GuardSettings& guard,
                                                 std::vector<std::string> environment, Instant now);

  /// Takes in what has happened, without waiting. Returns the whole lines of output that are records.
  std::string listen(Instant now);
  void stop() const { supervisor_->stop(); }
  void remind() const { supervisor_->signal(SIGTERM); }

  [[nodiscard]] int output_descriptor() const { return output_.get(); }
  [[nodiscard]] int outcome_descriptor() const { return outcome_ ? -1 : supervisor_->descriptor(); }
  [[nodiscard]] const std::string& launcher() const { return launcher_; }
  [[nodiscard]] const std::optional<Start>& start() const { return start_; }
  [[nodiscard]] const std::optional<Outcome>& outcome() const { return outcome_; }

  /// When the daemon counts as silent, by this host's clock.
  [[nodiscard]] Instant silent_at() const;
  [[nodiscard]] Instant heard_at() const { return heard_at_; }

 private:
  GuardDaemon() = default;

  std::unique_ptr<Supervisor> supervisor_;
  Descriptor output_;
  std::string launcher_;
  Seconds start_up_allowance_{};
  std::string unfinished_line_;
  History history_;
  std::optional<Start> start_;
  std::optional<Outcome> outcome_;
  Instant heard_at_;
  Instant proved_at_;
};

}  // namespace mpid

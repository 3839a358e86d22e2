// Runs the target on one input after another, and judges each run. It blocks, so it lives on a lane.
#pragma once

#include <atomic>
#include <memory>

#include "base/ending.hpp"
#include "campaign/messages.hpp"
#include "campaign/target.hpp"
#include "node/settings.hpp"
#include "process/supervisor.hpp"
#include "storage/workspace.hpp"

namespace mpid {

class CampaignRunner {
 public:
  /// Once `stopping` is true, a run ends at once and its input is returned.
  static Result<std::unique_ptr<CampaignRunner>, Error> start(const CampaignSettings& settings,
                                                              const std::atomic<bool>& stopping);

  /// A Report or a Returned.
  Result<campaign::Message, Error> run(campaign::Input input);

 private:
  struct Execution {
    Outcome outcome;
    bool timed_out = false;
    bool cut_short = false;
    std::optional<std::string> excess{};  ///< The limit on outputs that it was killed for.

    [[nodiscard]] bool died() const { return outcome.end == Outcome::End::kSignalled && !outcome.stopped; }
  };

  CampaignRunner(const CampaignSettings& settings, const std::atomic<bool>& stopping, Workspace workspace,
                 std::unique_ptr<Supervisor> supervisor);

  Result<Execution, Error> execute(const campaign::Input& input, bool concrete);
  [[nodiscard]] Execution follow() const;
  [[nodiscard]] bool stop_follows(const Outcome& outcome) const;
  [[nodiscard]] campaign::SilentRun as_silent(const Execution& execution) const;

  const CampaignSettings& settings_;
  const std::atomic<bool>& stopping_;
  bool file_mode_;
  std::vector<std::string> environment_ = environment_without_mpi();
  Workspace workspace_;
  std::unique_ptr<Supervisor> supervisor_;
};

}  // namespace mpid

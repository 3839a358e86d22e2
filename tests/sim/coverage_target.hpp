// A model of a coverage target, whose fork server speaks either handshake of AFL++.
#pragma once

#include "campaign/worker_actions.hpp"
#include "sim/process.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

class ModelCoverageTarget {
 public:
  ModelCoverageTarget(World& world, Process& process, std::uint32_t host, std::function<void()> wake)
      : world_(world), process_(process), host_(host), wake_(std::move(wake)) {}

  void start();
  void stop();
  void prepare(std::string_view input);
  void tell(std::uint32_t word);
  [[nodiscard]] campaign::Traced read_trace(campaign::ReadTrace request) const;
  /// The next event that waits, as in a pipe.
  std::optional<campaign::RunEvent> take_event();

 private:
  void run_child();
  void say(const std::vector<std::uint32_t>& words);
  void die(const ProcessExit& exit);
  /// Does nothing if this server is gone by then.
  void soon(const std::function<void()>& event);

  World& world_;
  Process& process_;
  std::uint32_t host_;
  std::function<void()> wake_;
  std::optional<Target::CoverageDefect> defect_;
  std::uint64_t server_ = 0;
  bool alive_ = false;
  bool awaits_reply_ = false;
  bool was_suspended_ = false;
  std::optional<int> node_;  // None for an empty input.
  std::string map_;
  std::deque<campaign::RunEvent> events_;
};

}  // namespace mpid::sim

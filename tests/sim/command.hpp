// A guarded command, with one task on each host, and the wardens that end it: the real Warden, with a model
// of its host's processes.
#pragma once

#include "guard/warden.hpp"
#include "sim/history.hpp"
#include "sim/process.hpp"

namespace mpid::sim {

class GuardedTasks final : public Process {
 public:
  /// `on_exit` tells guard of the task on its own host, which is the command's first process.
  GuardedTasks(World& world, const Scenario& scenario, GuardHistory& history,
               std::function<void(ProcessExit)> on_exit);

  void start();
  void signal(std::uint32_t host, int number);
  [[nodiscard]] bool running_on(std::uint32_t host) const;
  [[nodiscard]] bool over() const;
  /// Returns whether the caller is the first warden of the host to ask.
  bool claim(std::uint32_t host) { return claimed_.insert(host).second; }
  void note_stop(std::uint32_t host, int number);

 private:
  Instant tick() override { return kNever; }
  void end(std::uint32_t host, const ProcessExit& exit);

  GuardHistory& history_;
  std::function<void(ProcessExit)> on_exit_;
  std::set<std::uint32_t> claimed_;
};

class WardenProcess final : public Process {
 public:
  WardenProcess(GuardedTasks& tasks, std::uint32_t host, bool beside_guard,
                std::function<void(CommandGone)> report);

  void send(const WardenOrder& order);
  void owner_gone();

 private:
  Instant tick() override;
  void handle(const guard::Warden::Event& event);

  GuardedTasks& tasks_;
  std::uint32_t host_;
  std::function<void(CommandGone)> report_;
  guard::Warden core_;
  std::optional<bool> first_on_host_;
};

}  // namespace mpid::sim

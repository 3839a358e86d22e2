// A warden process, as its owner sees it. One that is killed is replaced.
#pragma once

#include "guard/warden.hpp"
#include "os/command_keeper.hpp"

namespace mpid {

class WardenLink {
 public:
  using Report = std::variant<CommandGone, SignalSeen>;

  WardenLink(std::string mark, guard::WardenSetup setup);

  /// Never blocks.
  void send(const WardenOrder& order);
  /// Does not wait.
  std::vector<Report> take_reports();
  /// Readable when there is a report.
  [[nodiscard]] int descriptor() const { return process_ ? process_->socket.get() : -1; }
  /// Fails once there is no warden, and none can be started.
  [[nodiscard]] Io<Done> health() const { return process_ ? Io<Done>(Done{}) : process_.error(); }

 private:
  Io<HelperProcess> start();

  std::string mark_;
  guard::WardenSetup setup_;
  int starts_ = 0;
  Io<HelperProcess> process_;
  std::optional<Instant> lease_ends_at_;
  std::optional<WardenOrder> last_order_;  // Other than a lease.
};

/// In a process that was started as a warden it does not return.
void serve_if_warden(int argc, char** argv);

}  // namespace mpid

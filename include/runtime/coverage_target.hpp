// A worker's coverage target: the process of its fork server, the pipes to it, its map and its input.
#pragma once

#include "os/supervisor.hpp"
#include "store/workspace.hpp"

namespace mpid {

class CoverageTarget {
 public:
  /// `settings` must outlive it. It takes a folder and a keeper of its own, since a run ends all of a
  /// keeper's children.
  CoverageTarget(const CampaignSettings& settings, Workspace workspace,
                 std::unique_ptr<Supervisor> supervisor)
      : settings_(settings), workspace_(std::move(workspace)), supervisor_(std::move(supervisor)) {}

  Io<Done> start(const std::vector<std::string>& environment);
  void stop() const { supervisor_->stop(); }
  Io<Done> prepare(const campaign::PrepareReplay& replay);
  void tell(std::uint32_t word) const;
  campaign::Traced read_trace(campaign::ReadTrace request);

  /// A ServerSaid or a ServerGone, unless `timeout` passes first.
  std::optional<campaign::RunEvent> wait(Seconds timeout);

 private:
  /// We keep both ends, so a server that is gone neither ends nor breaks a pipe.
  struct Pipe {
    Descriptor reading;
    Descriptor writing;
  };
  struct Detach {
    void operator()(char* map) const;
  };

  Io<Done> create_map();
  Io<Done> create_pipes();
  ProcessExit with_errors(ProcessExit exit);

  const CampaignSettings& settings_;
  Workspace workspace_;
  std::unique_ptr<Supervisor> supervisor_;
  bool deferred_ = false;
  int map_id_ = -1;
  std::unique_ptr<char, Detach> map_;
  Descriptor standard_input_;  ///< The server's children share its position with us.
  Pipe orders_;
  Pipe answers_;
  Pipe errors_;
  ProcessExit errors_so_far_;
};

}  // namespace mpid

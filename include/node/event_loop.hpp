// The real machine under a Node, and the loop of the control thread. That thread makes the MPI calls and
// keeps the deadlines, so it never touches a file system.
#pragma once

#include <optional>
#include <string>

#include "mpi/transport.hpp"
#include "node/inbox.hpp"
#include "node/lane.hpp"
#include "node/log.hpp"
#include "node/node.hpp"
#include "node/recorder.hpp"
#include "storage/scratch_disk.hpp"

namespace mpid {

/// Makes TERM and INT wait for the loop, and USR1 and PIPE do nothing. Call it before any thread exists.
void hold_signals();

class EventLoop final : public Machine {
 public:
  /// `recorder` is null except on the root. All must outlive the loop.
  EventLoop(const Settings& settings, const std::string& start_id, Transport& transport, Log& log,
            Recorder* recorder);

  /// Ends in the exit of the process, past any thread that is stuck.
  [[noreturn]] void run(Node& node);
  Inbox& inbox() { return inbox_; }

  void send(Rank to, std::string bytes) override { transport_.send(Channel::kJob, to, std::move(bytes)); }
  void on_disk(DiskJob job) override;
  [[nodiscard]] std::string current_call() const override { return lane_.current_call(); }
  Identity read_processor() override;
  void log(LogLine line) override { log_.write(std::move(line)); }
  void emit(const Record& record) override { recorder_->emit(record); }
  int pronounce(Verdict verdict) override { return recorder_->pronounce(std::move(verdict)); }

 private:
  Instant read_clock(Node& node);
  /// Says whether more messages may be waiting.
  bool feed(Node& node);
  [[nodiscard]] Seconds nap_length(const Node& node, Instant at) const;
  void nap(Node& node, Seconds length);

  const Settings& settings_;
  Transport& transport_;
  Log& log_;
  Recorder* recorder_;
  Descriptor signals_;
  Inbox inbox_;
  bool inbox_ready_ = false;
  int disk_jobs_ = 0;
  Instant last_reading_ = std::chrono::steady_clock::now();
  ScratchDisk disk_;  // The lane's alone.
  Lane lane_;
};

}  // namespace mpid

// Owns MPI from MPI_Init to the exit of the process: non-blocking messages, finalize and abort.
//
// There are no collectives, since one silent rank would hang them all. Only the thread that made it may use
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/core.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "mpi/launcher.hpp"
#include "mpi/launcher_link.hpp"

namespace mpid {

/// One MPI tag for each stage of a rank's life, so that an early message waits for its stage.
enum class Channel : std::uint8_t { kBootstrap, kJob, kFinalize, kAbort };

class Transport {
 public:
  Transport();
  ~Transport();
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  [[nodiscard]] Rank rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Launcher& launcher() const { return launcher_; }
  /// Throws if MPI cannot tell.
  static std::string processor_name();

  void send(Channel channel, Rank to, std::string bytes);
  /// In order for each sender and channel.
  std::optional<Incoming> receive(Channel channel);
  /// Whether a message is on its way that moves only while this rank polls.
  [[nodiscard]] bool transferring() const;
  /// Waits, for `limit` at most, until no more than `count` messages are on their way out.
  void wait_for_sends(std::size_t count, Seconds limit);
  /// Fails if an MPI call has failed since the last check. The error names the peer, if the call had one.
  Result<Done> check();

  /// Every rank calls it with the same code, once the root's output has drained.
  [[noreturn]] void finalize_and_exit(int exit_code);
  /// Ends all ranks.
  [[noreturn]] void abort(int exit_code);

 private:
  struct Transfer;
  struct Transfers;

  /// Whether it has finished or failed.
  bool over(Transfer& transfer);
  bool succeeded(int result, const char* call, std::optional<Rank> peer = std::nullopt);
  std::optional<Incoming> poll(Channel channel);
  /// Returns whether every peer has answered.
  bool prepare_to_finalize(Seconds limit);
  /// Returns whether every rank has answered.
  bool announce_abort(int exit_code);
  void obey_abort();
  [[noreturn]] void leave_without_mpi(int exit_code) const;
  [[noreturn]] void leave_step(int exit_code) const;

  Launcher launcher_ = Launcher::detect();
  LauncherLink link_;
  Rank rank_ = kRoot;
  int size_ = 1;
  std::unique_ptr<Transfers> transfers_;
  Instant look_for_abort_at_{};
  Result<Done> health_ = Done{};
};

}  // namespace mpid

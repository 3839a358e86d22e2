// MPI, from its start to the exit of the process: messages of bytes that never block, and two ways out.
//
// There are no collectives, since one silent rank would hang them all. Only the thread that made it may use
// it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/ids.hpp"
#include "mpi/launcher.hpp"

namespace mpid {

/// Messages wait on their channel until the rank is ready for that part of its life.
enum class Channel : std::uint8_t { kMuster, kJob, kGoodbye };

struct Incoming {
  Rank from = kRoot;
  std::string bytes;
};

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
  /// The first MPI call that failed since the last time this was asked.
  std::optional<std::string> take_failure();

  /// Every rank calls it with the same code, once the root's output has drained.
  [[noreturn]] void leave_together(int exit_code);
  /// Ends all ranks.
  [[noreturn]] void abort(int exit_code) const;

 private:
  struct Traffic;

  bool succeeded(int result, const char* call);
  void say_goodbye();

  Launcher launcher_ = Launcher::detect();
  Rank rank_ = kRoot;
  int size_ = 1;
  std::unique_ptr<Traffic> traffic_;
  std::optional<std::string> failure_;
};

}  // namespace mpid

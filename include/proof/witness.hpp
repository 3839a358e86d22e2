// A witness holds exclusive locks in DIR, against which a job on one other host can test its own.
//
// A job that is granted a shared lock on one of these files keeps it, and asks a question. The witness then
// unlocks its files and locks them anew, and answers only if that works. So an answer shows that two hosts
// had conflicting locks at one time. If it is refused instead, it had merely lost its locks, and starts over
// in a new folder, as it does after any other failure.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/log_line.hpp"
#include "proof/topology.hpp"
#include "proof/witness_disk.hpp"

namespace mpid {

class Witness {
 public:
  static constexpr Seconds kPauseBetweenTurns{0.5};

  /// `disk` must outlive it.
  Witness(WitnessDisk& disk, const Identity& identity, UserId user)
      : disk_(disk), card_{identity.name, identity.boot_id}, user_(user) {}

  /// Takes the locks, and removes what earlier witnesses of this user and host have left.
  Io<Done> start(std::vector<LogLine>& out);
  /// Answers the questions that have come. Whatever fails is tried again in the next turn.
  void turn(std::vector<LogLine>& out);
  /// Removes its own files. The shared folder stays, and tells jobs to wait for a witness that restarts.
  void stop();

 private:
  struct Answer {
    std::string path;
    std::uint64_t turn;
  };

  Io<Done> serve();
  Io<Done> lock_anew();
  Io<Done> check_files();
  void answer(const std::vector<std::string>& questions);
  Io<Done> start_over(std::vector<LogLine>& out);
  Io<Done> make_files(std::vector<LogLine>& out);
  void remove_predecessors();
  void remove(const WitnessPaths& witness);

  WitnessDisk& disk_;
  WitnessCard card_;
  UserId user_;
  UserId owner_ = 0;  // Of its files, as the mount shows it.
  std::string directory_;
  std::optional<std::string> mount_type_;  // At its start.
  std::set<LockKind> ever_held_;

  WitnessPaths paths_;
  std::map<LockKind, std::string> held_;   // The identity of each file. Empty while it has no locks.
  std::optional<WitnessPaths> abandoned_;  // Until its successor stands, when the mount is known to work.
  std::deque<Answer> answers_;
  std::uint64_t turns_ = 0;
  bool reported_failure_ = false;
};

}  // namespace mpid

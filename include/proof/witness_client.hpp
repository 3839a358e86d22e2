// How a job on one host tests its locks against those of witnesses. It tries only shared locks, so that a
// refusal cannot come from another job.
#pragma once

#include <map>
#include <set>

#include "proof/double_grants.hpp"

namespace mpid {

/// Asks a disk's thread for WitnessClient::look.
struct LookForWitnesses {
  std::string host{};
  std::string boot_id{};
  std::vector<LockKind> kinds{};
  std::vector<UserId> trusted{};
};

struct WitnessReport {
  std::optional<Testimony> testimony{};
  /// It is a double grant with a witness that has never refused this job, and so may have local locks itself.
  bool in_doubt = false;
  std::vector<std::string> obstacles{};  ///< Why each witness has given no pass, if none has.
  bool expected = false;                 ///< DIR or a parent has a folder of witnesses.
  bool awaits_answer = false;
  bool mount_changed = false;  ///< Since the last pass.

  [[nodiscard]] bool shows_double_grant() const { return testimony && !testimony->granted_twice.empty(); }
};

class WitnessClient {
 public:
  /// `disk` must outlive it.
  explicit WitnessClient(WitnessDisk& disk) : disk_(disk) {}

  /// Tries each witness that it does not wait for yet, and then looks for answers. It never sleeps.
  WitnessReport look(const LookForWitnesses& request);
  /// Takes its questions back, and releases the locks that they were about.
  void withdraw();

 private:
  /// A witness whose locks were granted to this job, which keeps them.
  struct Question {
    Testimony if_answered;
    std::set<LockKind> retried{};  ///< The kinds whose earlier double grants an answer overrules.
    std::string name{};            ///< Empty until it is asked.
  };

  std::optional<Testimony> find_refusal(const LookForWitnesses& request, const Surroundings& around,
                                        WitnessReport& report);
  void collect_answers(const LookForWitnesses& request, bool refused, WitnessReport& report);
  void weigh(const std::optional<Testimony>& refusal, WitnessReport& report) const;
  /// These fail with the obstacle, in words.
  Result<Testimony, std::string> read_card(const WitnessPaths& witness, const LookForWitnesses& request);
  Result<Testimony, std::string> try_locks(Testimony testimony, const LookForWitnesses& request);
  Io<bool> is_answered(Question& question, const LookForWitnesses& request);
  void drop(const Question& question);

  WitnessDisk& disk_;
  std::set<WitnessCard> sound_mounts_;         // Whose witnesses have ever refused this job.
  std::map<std::string, Question> questions_;  // By the witness's folder.
  DoubleGrants double_grants_;  // They outlast a generation, since a look may return too late for its own.
};

}  // namespace mpid

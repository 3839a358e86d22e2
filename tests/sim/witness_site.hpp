// A simulated site: witnesses on several hosts that come and go, and many jobs on one host.
#pragma once

#include "sim/history.hpp"
#include "sim/witness_mount.hpp"

namespace mpid::sim {

enum class Mishap : std::uint8_t {
  kKilled,
  kHostCrashes,  ///< The server keeps its locks.
  kStopped,
  kFrozen,
  kLosesLocks,
  kFilesPurged,
};

struct WitnessPlan {
  enum class Place : std::uint8_t {
    kOtherHost,
    kJobsHost,
    kContainerOnJobsHost,  ///< It has a name of its own, and the jobs' mount.
    kLiesOnJobsHost,       ///< It claims to be on another machine.
  };
  struct Event {
    Mishap mishap;
    Seconds at;
    Seconds length;  ///< Until it restarts or thaws, which may be for ever.
  };

  Place place = Place::kOtherHost;
  UserId user = 0;
  std::string directory = kJobFolder;
  std::set<LockKind> local{};
  std::vector<Event> events{};

  [[nodiscard]] bool trusted() const { return user == 0 || user == kJobUser; }
  /// Whether jobs are to go by what it shows.
  [[nodiscard]] bool counts() const { return place == Place::kOtherHost && trusted(); }
};

/// What happens to the mount of the jobs' host.
struct MountPlan {
  Seconds changes_at = kForever;
  Seconds heals_at = kForever;      ///< From then on its new locks reach the server again.
  Seconds respite_from = kForever;  ///< Before it heals, its locks may be sound for a while.
  Seconds respite_until = kForever;
  bool remounted = false;  ///< Otherwise nothing but its locks shows the change.
  std::set<LockKind> local{};
  bool refuses_all = false;
  Seconds stall{};
};

struct Site {
  std::vector<WitnessPlan> witnesses{};
  MountPlan mount{};
  Seconds cache_time{};
  Seconds call_time{};
  std::vector<std::pair<Seconds, Scenario>> jobs{};  ///< With the times at which they start.
};

Site random_site(std::uint64_t seed);

struct SiteSimulation {
  std::vector<JobHistory> jobs;
  std::vector<std::string> broken;  ///< A sentence for each promise that was not kept.
  std::string trace;
};
SiteSimulation simulate(const Site& site, std::uint64_t seed, bool traced = false);

void check_job_by_witness(World& world, const Site& site, const Scenario& job, const JobHistory& history);

}  // namespace mpid::sim

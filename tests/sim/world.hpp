// The time, the chance and the campaign folder that all simulated processes share. Everything runs in one
// thread.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "campaign/finding.hpp"
#include "sim/scenario.hpp"

namespace mpid::sim {

/// A campaign's target, as a graph. Its inputs are the numbers of the nodes, in decimal.
struct Target {
  /// What the coverage target does with an input.
  enum class Replayed : std::uint8_t { kExits, kCrashes, kIsSlow, kKillsServer };
  struct Node {
    std::vector<int> outputs{};
    std::optional<campaign::FindingKind> finding{};  ///< How a worker should judge its run.

    // These matter only under guidance.
    std::optional<int> solves_like{};  ///< A map in which that node is solved hides this one's outputs too.
    Seconds solve_time{};              ///< Of its last output.
    int edge = 0;
    std::uint8_t hits = 1;
    Replayed replayed = Replayed::kExits;
  };
  /// How it is broken on one host, whatever the input.
  enum class Defect : std::uint8_t {
    kSilent,  ///< It writes nothing and exits, as when it is not instrumented.
    kMissingBehindWrapper,
    kUnexecutable,
    kDies,
    kHangs,
    kDiesAfterWriting,
    kEngineDiesAfterWriting,
    kEngineDiesLate,  ///< Two seconds after writing. Under a shorter -t it passes for a slow solve.
  };
  enum class CoverageDefect : std::uint8_t {
    kNotInstrumented,
    kNeverGreets,
    kNeverForks,
    kIgnoresInput,
    kAlwaysDies
  };
  std::vector<Node> nodes{};
  std::map<std::uint32_t, Defect> defects{};  ///< By host.
  std::map<std::uint32_t, CoverageDefect> coverage_defects{};
  bool newer_handshake = false;
  bool persistent = false;
  bool flaky_server = false;  ///< Now and then it dies or hangs.

  static campaign::Input input(int node) { return campaign::Input::of(std::to_string(node)); }
  static Target random(Dice& dice, int most_nodes);
  /// Gives the nodes coverage, of which some is alike, and some of them slow branches and fatal replays.
  void instrument(Dice& dice);
  [[nodiscard]] bool healthy() const { return defects.empty() && coverage_defects.empty(); }
  [[nodiscard]] std::set<Digest> reachable(std::vector<int> from) const;
};

/// What outlives a job.
struct CampaignFolder {
  std::vector<int> seeds{0};
  int steps_per_scan = 1;  ///< Even of one that finds nothing new.
  std::map<campaign::Bucket, std::set<Digest>> buckets{};
  std::map<Digest, int> nodes{};  ///< The content of every file.
  std::vector<std::pair<campaign::Fence, campaign::DoneRecord>> journals{};
  std::map<campaign::Fence, std::vector<campaign::Finding>> findings{};
  std::vector<campaign::Descent> lineage{};
  std::map<campaign::Fence, std::vector<campaign::Finding>> replay_findings{};
  std::map<campaign::Fence, std::vector<campaign::SolverRecord>> solver_logs{};
  std::vector<int> peers_queue{};
  std::map<std::uint32_t, int> our_queue{};  ///< By id.
  campaign::Fence fence = 0;
  const void* lock_holder = nullptr;
  bool guided = false;     ///< Some start was.
  bool overtaken = false;  ///< Two starts have run at once.

  [[nodiscard]] std::set<Digest> done() const;
};

struct WitnessMount;

class World {
 public:
  World(std::uint64_t seed, bool with_trace) : dice(~seed), traced(with_trace) {}

  [[nodiscard]] Seconds now() const { return now_; }
  Seconds delay(Seconds limit, Pace pace);
  /// Events at equal times keep their order.
  void at(Seconds when, std::function<void()> event) {
    agenda_.emplace(std::max(when, now_), std::move(event));
  }
  /// Returns false if nothing is left to happen, or if hours go by, before `done`.
  bool run_until(const std::function<bool()>& done);
  /// Lets the rest of the world go on, while the caller is in the middle of a blocking call.
  void run_for(Seconds length);

  /// Whether the corpus has that node or, if its replay exits, another with the same coverage.
  [[nodiscard]] bool corpus_covers(int node) const;

  void note(std::string_view who, const std::string& what);
  void require(bool holds, std::string_view promise);

  Dice dice;
  const bool traced;
  std::string trace;
  std::vector<std::string> broken;  ///< The promises that were not kept.
  Target target;
  CampaignFolder folder;
  WitnessMount* witness_mount = nullptr;

 private:
  Seconds now_{};
  std::multimap<Seconds, std::function<void()>> agenda_;
};

}  // namespace mpid::sim

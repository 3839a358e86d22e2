// A model of a file server and its locks, with the faults that real ones have shown.
#pragma once

#include <memory>

#include "sim/history.hpp"
#include "sim/world.hpp"

namespace mpid::sim {

class Server {
 public:
  /// A lock on the bytes from `first` to just before `end`.
  struct Holding {
    int owner = 0;
    std::uint32_t host = 0;
    std::uint32_t domain = 0;  ///< Locks conflict only within one.
    std::uint64_t first = 0;
    std::uint64_t end = ~std::uint64_t{0};
    bool shared = false;
    Seconds free_at = kForever;

    [[nodiscard]] bool overlaps(const Holding& other) const {
      return domain == other.domain && first < other.end && other.first < end;
    }
  };
  struct Inode {
    ScratchFile file;
    std::uint64_t number = 0;
    Seconds made_at{};
    int predecessors = 0;  ///< How many files its name has had before.
    bool has_second_name = false;
    bool is_folder = false;
    std::string content{};
    std::vector<Holding> holdings{};
    std::map<int, std::size_t> dropped{};  ///< Indexes the history's dropped locks, by owner.
  };
  /// A folder of the job, and 0 for the shared one of that name. A host with a private folder has a number of
  /// its own.
  using Volume = std::pair<std::uint32_t, std::uint32_t>;
  using Name = std::pair<Volume, ScratchFile>;

  Server(const Scenario& its_scenario, const World& its_world, JobHistory& its_history)
      : scenario(its_scenario), world(its_world), history(its_history) {}

  /// The first fault of this kind that has begun on this host.
  [[nodiscard]] const Fault* active(FaultKind kind, std::uint32_t host, const LockKind* lock = nullptr,
                                    const SystemCall* call = nullptr) const;
  [[nodiscard]] const Fault* breaks(Guarantee guarantee, std::uint32_t host, LockKind lock) const;
  /// Carries out kLocksDropped or kFilesReplaced.
  void drop_locks(const Fault& fault);
  std::shared_ptr<Inode> new_inode(const ScratchFile& file) {
    return std::make_shared<Inode>(Inode{file, ++inodes_, world.now()});
  }

  [[nodiscard]] bool conflicts(const Inode& inode, const Holding& wanted) const;
  /// The owner's locks on `range` end after `delay`.
  void release(Inode& inode, const Holding& range, Seconds delay) const;

  const Scenario& scenario;
  const World& world;
  JobHistory& history;
  std::set<Volume> scratch_folders;
  std::map<Name, std::shared_ptr<Inode>> files;
  std::set<std::pair<std::uint32_t, Name>> remembered_misses;  ///< By host.

 private:
  std::uint64_t inodes_ = 0;
};

}  // namespace mpid::sim

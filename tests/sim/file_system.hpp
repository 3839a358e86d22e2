// A model of a shared file system and its lock server, with the faults that real ones have shown.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "proof/disk.hpp"
#include "sim/scenario.hpp"

namespace mpid::sim {

/// A time in which a holder believed that it had a lock which the server had dropped.
struct Robbery {
  Seconds from{};
  Seconds until = kNever.time_since_epoch();
};

class Server {
 public:
  struct Holding {
    int owner = 0;
    std::uint32_t host = 0;
    Seconds free_at = kNever.time_since_epoch();
  };
  struct Inode {
    LockFile file;
    std::string content{};
    std::string stale_content{};
    std::map<std::uint32_t, Holding> holdings{};  ///< By lock domain.
    std::map<int, std::size_t> robbed{};          ///< Indexes `robberies`, by owner.
  };
  /// Store 0 is the shared one. A host with a private folder has one of its own.
  using Name = std::pair<std::uint32_t, LockFile>;

  /// `now` is the world's clock.
  Server(const Scenario& scenario, const Seconds& now) : scenario_(scenario), now_(now) {}

  /// The first fault of this sort that has begun on this host.
  [[nodiscard]] const Fault* active(Trouble trouble, std::uint32_t host, const LockKind* kind = nullptr,
                                    const Call* call = nullptr) const;
  /// Carries out a fault that happens once.
  void strike(const Fault& fault);

  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  [[nodiscard]] Seconds now() const { return now_; }

  std::set<std::uint32_t> scratch_folders;
  std::map<Name, std::shared_ptr<Inode>> files;
  std::set<std::pair<std::uint32_t, LockFile>> remembered_misses;  ///< By host.
  std::vector<Robbery> robberies;
  std::uint64_t calls = 0;

 private:
  const Scenario& scenario_;
  const Seconds& now_;
};

/// One process's view of the server.
class Client final : public Disk {
 public:
  Client(Server& server, Rank rank, std::uint32_t host) : server_(server), rank_(rank), host_(host) {}

  /// The call that will never return, if any. The rest of its job then has no effect.
  [[nodiscard]] const std::string& stuck_in() const { return stuck_in_; }

  ProbeReport probe() override;
  CallStatus make_scratch() override;
  CallStatus remove_scratch() override;
  CallStatus create(const LockFile& file) override { return open(file, true); }
  CallStatus open(const LockFile& file) override { return open(file, false); }
  void close(const LockFile& file) override;
  void close_all() override;
  CallStatus try_lock(const LockFile& file) override;
  CallStatus unlock(const LockFile& file) override;
  CallStatus write(const LockFile& file, std::string_view content) override;
  CallStatus read(const LockFile& file, std::string& content) override;
  CallStatus compare_with_path(const LockFile& file, bool& same) override;
  CallStatus lock_in_child(const LockFile& file) override;
  void kill_child(const LockFile& file) override;

 private:
  /// The domain is fixed when the file is opened, so only fresh opens see a remount.
  struct Handle {
    std::shared_ptr<Server::Inode> inode;
    std::uint32_t domain = 0;
  };

  CallStatus enter(Call call, const LockFile& file);
  CallStatus enter_io(Call call, const LockFile& file);
  CallStatus open(const LockFile& file, bool creating);
  void release(const Handle& handle);
  [[nodiscard]] const Server::Holding* rival(const Handle& handle) const;
  [[nodiscard]] std::uint32_t store() const;

  Server& server_;
  Rank rank_;
  std::uint32_t host_;
  std::map<LockFile, Handle> open_;
  std::string stuck_in_;
  std::map<LockFile, std::unique_ptr<Client>> children_;
};

}  // namespace mpid::sim

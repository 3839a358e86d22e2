// A model of the folders of witnesses, as processes see them through clients that cache names, and whose
// locks may stay local or get lost.
#pragma once

#include <deque>

#include "proof/witness_client.hpp"
#include "sim/process.hpp"

namespace mpid::sim {

inline constexpr const char* kParentFolder = "/shared";
inline constexpr const char* kJobFolder = "/shared/job";
inline constexpr UserId kJobUser = 1000;

struct WitnessMount {
  /// One mount on one machine.
  struct Client {
    std::uint64_t device = 0;
    std::set<LockKind> local{};
    bool refuses_all = false;
    Seconds cache_time{};
    Seconds stalled_until{};
    std::map<std::string, std::pair<Seconds, Listing>> listings{};  ///< With their expiry.
    std::set<std::string> missed_names{};                           ///< For ever.
  };
  struct Holding {
    const Process* owner;
    const Client* client;
    LockKind kind;
    bool shared;
    bool at_server;               ///< Otherwise only its own client knows of it.
    bool outlives_owner = false;  ///< Its host has crashed.
    bool ignored = false;         ///< The server, not knowing of it, has granted an exclusive lock.
  };
  struct Node {
    UserId owner = 0;
    std::uint64_t number = 0;
    bool everyone_writes = false;
    std::string content{};
    std::vector<Holding> holdings{};
  };

  /// Mounts it on that host, in place of any earlier mount.
  Client& mount(std::uint32_t host);
  void for_each_holding(const Process& owner, const std::function<void(Holding&)>& change);

  Seconds call_time{};
  std::deque<Client> clients{};
  std::map<std::uint32_t, Client*> client_of_host{};
  std::map<std::string, std::shared_ptr<Node>> nodes{};
  std::uint64_t last_number = 0;
  /// When each job has first seen an answer that was given only because its own lock was local.
  std::map<std::string, Seconds> saw_own_fault_at{};
};

/// Each call sleeps first, so it must be made in a Fiber.
class ModelWitnessDisk final : public WitnessDisk {
 public:
  ModelWitnessDisk(Process& process, std::string name, std::uint32_t host, UserId user, std::string directory)
      : process_(process),
        name_(std::move(name)),
        host_(host),
        user_(user),
        directory_(std::move(directory)) {}

  Io<Surroundings> look_around() override;
  void hold_mount() override { held_ = std::exchange(found_, nullptr); }
  std::string new_name() override { return std::to_string(++mount_.last_number); }
  Io<Listing> list(const std::string& path, std::size_t most) override;
  Io<FileFacts> stat(const std::string& path) override;
  Io<Done> make_folder(const std::string& path, Writers writers) override;
  Io<Done> rename(const std::string& from, const std::string& to) override;
  Io<Done> remove(const std::string& path) override;
  Io<FileFacts> create(const std::string& path, const std::string& content) override;
  Io<FileFacts> open(const std::string& path) override;
  Io<std::string> read(const std::string& path) override;
  Io<Done> lock(const std::string& path, LockKind kind, LockMode mode) override;
  Io<Done> close(const std::string& path) override;

 private:
  using NodePointer = std::shared_ptr<WitnessMount::Node>;
  struct OpenFile {
    NodePointer node;
    WitnessMount::Client* client;
  };

  [[nodiscard]] WitnessMount::Client& client() const { return *mount_.client_of_host.at(host_); }
  Io<Done> enter(const std::string& call, const std::string& path);
  Io<NodePointer> find(const std::string& call, const std::string& path);
  Io<NodePointer> make(const std::string& call, const std::string& path);
  [[nodiscard]] FileFacts facts(const WitnessMount::Node& node) const;
  [[nodiscard]] std::vector<std::string> names_in(const std::string& path) const;
  [[nodiscard]] bool has_ignored_lock_in(const std::string& folder) const;
  void release(WitnessMount::Node& node, std::optional<LockKind> kind) const;

  Process& process_;
  WitnessMount& mount_ = *process_.world.witness_mount;
  std::string name_;
  std::uint32_t host_;
  UserId user_;
  std::string directory_;
  const WitnessMount::Client* found_ = nullptr;
  const WitnessMount::Client* held_ = nullptr;
  std::map<std::string, OpenFile> open_;
  std::map<std::string, std::string> last_name_made_in_;  // By the folder.
};

/// A job's side.
struct ModelWitnessClient {
  ModelWitnessDisk disk;
  WitnessClient client{disk};

  ModelWitnessClient(Process& process, const std::string& name, std::uint32_t host)
      : disk(process, name, host, kJobUser, kJobFolder) {}
};

}  // namespace mpid::sim

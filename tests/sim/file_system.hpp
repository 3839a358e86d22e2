// One disk of one process: its view of the Server, through a client with caches that may break a guarantee.
#pragma once

#include "sim/file_server.hpp"
#include "sim/witness_mount.hpp"

namespace mpid::sim {

class Client final : public Disk {
 public:
  Client(Server& server, Rank rank, std::uint32_t host, std::uint32_t folder)
      : server_(server), rank_(rank), host_(host), folder_(folder) {}

  /// The call that will never return, if any. The rest of its job then has no effect.
  [[nodiscard]] const std::string& stuck_in() const { return stuck_in_; }
  /// A line for each file that has had calls since the last time, if the world is traced.
  std::vector<std::string> take_trace() { return std::exchange(trace_, {}); }

  ProbeReport probe() override;
  Io<std::string> perform(const ScratchFile& file, const Op& op) override;
  WitnessReport look(const LookForWitnesses& request) override { return witnesses->client.look(request); }

  std::unique_ptr<ModelWitnessClient> witnesses;  ///< Only in a world that has any.

 private:
  using InodePointer = std::shared_ptr<Server::Inode>;

  /// What a client remembers, for one second.
  template <typename Value>
  struct Cached {
    Value value{};
    Seconds until{};

    const Value& get(const Value& fresh, Seconds now) {
      if (now >= until) *this = {fresh, now + Seconds{1}};
      return value;
    }
  };

  /// The domain is fixed when the file is opened, so only fresh opens see a remount.
  struct Handle {
    InodePointer inode;
    std::uint32_t domain = 0;
    bool locked = false;
    Cached<std::string> content{};
    Cached<std::size_t> size{};
    std::optional<std::size_t> end_of_last_append{};
    bool overwrote = false;
    std::optional<std::string> page{};  ///< As read or mapped without a lock, and with the writes since.
    bool page_is_dirty = false;
  };

  Io<std::string> dispatch(const ScratchFile& file, const Op& op);
  /// Counts the call, and applies the faults that may hit any call.
  Io<std::string> enter(SystemCall call, const ScratchFile& file);
  [[nodiscard]] static IoError failed(SystemCall call, const ScratchFile& file, int number);
  [[nodiscard]] const Fault* breaks(Guarantee guarantee, const ScratchFile& file) const {
    return server_.breaks(guarantee, host_, file.kind);
  }
  [[nodiscard]] Server::Volume volume() const;
  [[nodiscard]] Mount mount() const;

  // Names, in file_names.cpp.
  Io<std::string> by_path(const ScratchFile& file, const Op& op);
  Io<InodePointer> create(const ScratchFile& file);
  Io<InodePointer> find(const ScratchFile& file);
  Io<std::string> open(const ScratchFile& file, const Io<InodePointer>& inode);
  Io<std::string> read_by_path(const ScratchFile& file);
  Io<std::string> stat_path(const ScratchFile& file);

  // Content, in file_content.cpp.
  Io<std::string> read_or_write(const ScratchFile& file, const Op& op);
  std::string read(Handle& handle, const Op& op);
  void write(Handle& handle, const Op& op);

  Io<std::string> close(const ScratchFile& file);
  void close_all();
  [[nodiscard]] Server::Holding holding(const Handle& handle, const Op& op) const;
  Io<std::string> lock(const ScratchFile& file, const Op& op);
  void release(Handle& handle, const Op& op);
  Io<std::string> lock_in_child(const ScratchFile& file);

  Server& server_;
  Rank rank_;
  std::uint32_t host_;
  std::uint32_t folder_;
  std::map<ScratchFile, Handle> open_;
  std::map<ScratchFile, Cached<InodePointer>> names_;
  std::map<std::uint64_t, Cached<std::string>> closed_files_;  // By inode.
  std::map<std::string, Seconds> last_creation_;               // By label.
  std::string stuck_in_;
  std::map<ScratchFile, std::unique_ptr<Client>> children_;
  std::vector<std::string> trace_;
};

}  // namespace mpid::sim

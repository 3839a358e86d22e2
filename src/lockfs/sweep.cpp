#include "lockfs/sweep.hpp"

#include <fcntl.h>

#include <csignal>
#include <filesystem>
#include <tuple>

#include "lockfs/fork_server.hpp"
#include "lockfs/mount_table.hpp"
#include "os/host.hpp"
#include "os/parcel.hpp"
#include "proof/scratch_names.hpp"

namespace mpid {
namespace {

/// A scratch folder has files, and folders of files.
constexpr int kScratchDepth = 2;

/// A process that is stopped, or is another user's, exists. So does one that has got a dead owner's id.
bool process_is_gone(int pid) { return ::kill(pid, 0) != 0 && errno == ESRCH; }

std::vector<std::string> first_names(const Descriptor& folder) {
  std::vector<std::string> names;
  std::ignore = visit_folder(
      folder, [&](std::string_view name) { names.emplace_back(name); }, kMostSweptNames);
  return names;
}

void remove_tree(const Descriptor& parent, const std::string& name, int depth) {
  if (unlink(parent, name) || depth == 0) return;
  if (const auto folder = open_file(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)) {
    if (const Io<bool> same = on_one_mount(parent, *folder); !same || !*same) return;
    for (const std::string& entry : first_names(*folder)) remove_tree(*folder, entry, depth - 1);
  }
  std::ignore = remove_folder(parent, name);
}

void sweep_on_request(int socket) {
  if (const auto request = receive_parcel(socket)) sweep(request->file, request->bytes);
}

}  // namespace

std::string own_process_table(const std::string& boot_id) {
  std::error_code unknown;
  return process_table(read_host_name(), boot_id,
                       std::filesystem::read_symlink("/proc/self/ns/pid", unknown).string());
}

void sweep(const Descriptor& parent, const std::string& table) {
  for (const std::string& name : first_names(parent)) {
    const std::optional<int> owner = scratch_owner(name, table);
    if (owner && process_is_gone(*owner)) remove_tree(parent, name, kScratchDepth);
  }
}

void start_sweep(const std::string& parent, const std::string& table) {
  if (table.empty()) return;
  const Io<Descriptor> folder = open_file(parent, O_PATH | O_DIRECTORY);
  if (!folder) return;
  if (const auto child = fork_server::spawn(sweep_on_request, fork_server::Reaper::kServer, parent))
    std::ignore = send_parcel(child->socket, table, folder->get());
}

}  // namespace mpid

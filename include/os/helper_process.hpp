// A second process of this executable, such as a keeper or a warden, and the stream socket to it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "os/file.hpp"

namespace mpid {

struct HelperProcess {
  pid_t pid = 0;
  Descriptor socket{};
};

/// Its arguments are `name`, its end of the socket, and `detail`. It starts with every signal blocked, so
/// that only SIGKILL can end it early. With `own_group` it outlives a rank, which a launcher kills by its
/// group.
Io<HelperProcess> start_helper(std::string_view name, const std::string& detail,
                               const std::vector<std::string>& environment, bool own_group);

/// In a helper: closes all that it has inherited, since mpiexec waits for any process that holds its pipes.
/// Returns the socket's new descriptor.
int drop_descriptors(int socket);

/// Sending to a peer that is gone does nothing: the next receive reports it.
void send_frame(int socket, const std::string& payload);
/// Blocks for a whole frame. Returns an empty one, which fails to decode, once the peer is gone.
std::string receive_frame(int socket);
/// Whether `receive_frame` has something to return.
bool frame_waiting(int socket);

/// The null-terminated array that exec takes. It points into `words`.
std::vector<char*> word_pointers(const std::vector<std::string>& words);

}  // namespace mpid

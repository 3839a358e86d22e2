// A message on a local socket that carries an open file. The receiver shares that file, and its position.
#pragma once

#include <climits>
#include <optional>

#include "os/file.hpp"

namespace mpid {

struct Parcel {
  std::string bytes;
  Descriptor file;
};

/// `bytes` must not be empty.
Io<Done> send_parcel(const Descriptor& socket, std::string_view bytes, int file);
/// Nothing once the other end is closed. On a stream, `most` must be the exact number of bytes.
std::optional<Parcel> receive_parcel(int socket, std::size_t most = NAME_MAX);

}  // namespace mpid

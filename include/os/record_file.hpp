// The file or pipe that records go to.
#pragma once

#include <string>

#include "base/time.hpp"
#include "os/file.hpp"

namespace mpid {

/// Opens `path` for appending, and ends a line that a killed job left torn, so that it spoils no other.
Io<Descriptor> open_record_file(const std::string& path);

/// If `descriptor` is a pipe, waits until its reader has taken everything. An abort loses what is still in
/// it.
void wait_until_read(int descriptor, Seconds limit);
/// Whether it is a pipe with unread bytes, and has a reader.
bool awaits_reader(int descriptor);

}  // namespace mpid

// Which of a process's mapped files would make it hang on a page fault if their server froze.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace mpid::guard {

/// From the texts of /proc/self/maps and /proc/self/mountinfo: for each file system that is not local, by its
/// device as "major:minor" in decimal, the first file that is mapped from it.
std::map<std::string, std::string> remote_mapped_files(std::string_view maps, std::string_view mounts);

}  // namespace mpid::guard

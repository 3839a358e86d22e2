#include "guard/mapped_files.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "report/situation.hpp"

namespace mpid::guard {
namespace {

// id parent major:minor root point options [optional fields...] - type source superblock-options
std::set<std::string> remote_devices(std::string_view mounts) {
  std::set<std::string> devices;
  std::istringstream lines{std::string(mounts)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string word;
    std::string device;
    fields >> word >> word >> device;
    while (fields >> word && word != "-") continue;
    if (fields >> word && !is_local_file_system(word)) devices.insert(device);
  }
  return devices;
}

}  // namespace

// addresses rights offset major:minor inode path, with the device in hexadecimal
std::map<std::string, std::string> remote_mapped_files(std::string_view maps, std::string_view mounts) {
  const std::set<std::string> remote = remote_devices(mounts);
  std::map<std::string, std::string> files;
  std::istringstream lines{std::string(maps)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    std::string word;
    unsigned high = 0;
    unsigned low = 0;
    char colon = 0;
    fields >> word >> word >> word >> std::hex >> high >> colon >> low >> word >> std::ws;
    const std::string device = fmt::format("{}:{}", high, low);
    if (std::string path; std::getline(fields, path) && remote.contains(device)) files.emplace(device, path);
  }
  return files;
}

}  // namespace mpid::guard

#include "os/host.hpp"

#include <unistd.h>

#include <array>
#include <climits>

#include "os/file.hpp"

namespace mpid {

Io<std::string> read_boot_id() {
  const auto text = read_file("/proc/sys/kernel/random/boot_id");
  if (!text) return text.error();
  return text->substr(0, text->find('\n'));
}

std::string read_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), name.size());
  return name.data();
}

}  // namespace mpid

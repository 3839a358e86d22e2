#include "proof/scratch_names.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/digest.hpp"
#include "base/wire.hpp"

namespace mpid {

// Virtual machines that were started from one snapshot of memory have the same boot id, hence the name.
std::string process_table(std::string_view host_name, std::string_view boot_id,
                          std::string_view pid_namespace) {
  if (host_name.empty() || boot_id.empty() || pid_namespace.empty()) return {};
  const std::string parts =
      wire::encode(std::string(host_name), std::string(boot_id), std::string(pid_namespace));
  return sha256(parts).hex().substr(0, 16);
}

std::string owner_mark(std::string_view table, int pid) {
  return table.empty() ? "" : fmt::format(".{}.{}", table, pid);
}

std::optional<int> scratch_owner(std::string_view name, std::string_view table) {
  if (table.empty() || !(name.starts_with(kLitmusPrefix) || name.starts_with(kProbePrefix)))
    return std::nullopt;
  if (name.ends_with(kPublishedSuffix)) name.remove_suffix(kPublishedSuffix.size());
  int pid = 0;
  std::from_chars(name.data() + name.rfind('.') + 1, name.data() + name.size(), pid);
  return pid > 0 && name.ends_with(owner_mark(table, pid)) ? std::optional(pid) : std::nullopt;
}

}  // namespace mpid

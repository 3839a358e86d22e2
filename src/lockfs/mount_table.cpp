#include "lockfs/mount_table.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/text.hpp"

namespace mpid {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = 0; end != std::string_view::npos;
       text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

/// The kernel writes blanks, line breaks and backslashes as three octal digits after a backslash.
std::string unescaped(std::string_view field) {
  std::string text;
  while (!field.empty()) {
    unsigned char byte = 0;
    bool escape = field.size() >= 4 && field[0] == '\\';
    if (escape) {
      const auto [end, error] = std::from_chars(field.data() + 1, field.data() + 4, byte, 8);
      escape = error == std::errc{} && end == field.data() + 4;
    }
    text.push_back(escape ? static_cast<char>(byte) : field[0]);
    field.remove_prefix(escape ? 4 : 1);
  }
  return one_line(text, kMaxMountCharacters);
}

std::optional<std::string> mount_id(const Descriptor& folder) {
  constexpr std::string_view kKey = "mnt_id:\t";
  const auto about = read_file(fmt::format("/proc/self/fdinfo/{}", folder.get()));
  if (!about) return std::nullopt;
  for (const std::string_view line : split(*about, '\n')) {
    if (line.starts_with(kKey)) return std::string(line.substr(kKey.size()));
  }
  return std::nullopt;
}

}  // namespace

// id parent major:minor root point options [optional fields...] - type source superblock-options
std::optional<Mount> find_mount(std::string_view table, std::string_view id) {
  constexpr std::size_t kPoint = 4;
  constexpr std::size_t kOptions = 5;
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() <= kOptions || fields[0] != id) continue;
    const auto dash = std::find(fields.begin() + kOptions + 1, fields.end(), "-");
    if (fields.end() - dash < 4) continue;
    return Mount{.type = unescaped(dash[1]),
                 .source = unescaped(dash[2]),
                 .options = unescaped(fmt::format("{},{}", fields[kOptions], dash[3])),
                 .point = unescaped(fields[kPoint])};
  }
  return std::nullopt;
}

std::uint32_t file_system_magic(const Descriptor& folder) {
  struct statfs found {};
  if (!system_action("statfs", folder.name(), [&] { return ::fstatfs(folder.get(), &found); })) return 0;
  return static_cast<std::uint32_t>(found.f_type);
}

Io<Mount> mount_of(const Descriptor& folder) {
  const auto found = status(folder);
  if (!found) return found.error();
  // A sandbox that hides the table must not fail the job.
  const std::optional<std::string> id = mount_id(folder);
  const auto table = read_file("/proc/self/mountinfo");
  Mount mount = id && table ? find_mount(*table, *id).value_or(Mount{}) : Mount{};
  if (mount.type.empty() && file_system_magic(folder) == NFS_SUPER_MAGIC) mount.type = "nfs";
  mount.device = found->st_dev;
  return mount;
}

Io<bool> on_one_mount(const Descriptor& one, const Descriptor& other) {
  if (const auto first = mount_id(one), second = mount_id(other); first && second) return first == second;
  const auto first = status(one);
  const auto second = first ? status(other) : first;
  if (!second) return second.error();
  return first->st_dev == second->st_dev;
}

}  // namespace mpid

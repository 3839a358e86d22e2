#include "proof/capability.hpp"

#include <algorithm>
#include <charconv>

namespace mpid {

// MooseFS often mounts as plain "fuse", and then only its source identifies it.
std::string_view Mount::kind() const {
  if (source.starts_with("mfs#")) return "fuse.mfs";
  return type == "smb3" ? std::string_view("cifs") : type;
}

std::optional<std::string_view> Mount::option_value(std::string_view name) const {
  for (std::string_view rest = options; !rest.empty();) {
    const std::string_view option = rest.substr(0, rest.find(','));
    const std::string_view its_name = option.substr(0, option.find('='));
    if (its_name == name) return option.substr(std::min(name.size() + 1, option.size()));
    rest.remove_prefix(std::min(option.size() + 1, rest.size()));
  }
  return std::nullopt;
}

bool Mount::has_option(std::string_view option) const {
  const std::string_view name = option.substr(0, option.find('='));
  return option_value(name) == option.substr(std::min(name.size() + 1, option.size()));
}

bool Mount::caches_nfs_names() const { return type.starts_with("nfs") && !has_option("lookupcache=none"); }

bool Mount::may_be_nfs3() const {
  return type == "nfs" && !option_value("vers").value_or("").starts_with('4');
}

Seconds Mount::close_deferral() const {
  if (kind() != "cifs") return Seconds{0};
  unsigned seconds = 1;
  // Kernels that are too old for `closetimeo` wait as long as they cache a file's attributes.
  for (const std::string_view option : {"closetimeo", "acregmax", "actimeo"}) {
    if (const std::optional<std::string_view> value = option_value(option)) {
      std::from_chars(value->data(), value->data() + value->size(), seconds);
      break;
    }
  }
  return Seconds(seconds);
}

}  // namespace mpid

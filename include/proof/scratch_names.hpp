// The names of scratch folders. Each ends in the mark of the process that owns it, by which a later job can
// tell that it is dead. A lock could not tell: the owner's may be local to its host, in another lock domain,
// or between two holders. Nor could an age, since a job may be suspended for days.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mpid {

inline constexpr std::string_view kLitmusPrefix = ".symcc-litmus-";
inline constexpr std::string_view kProbePrefix = ".symcc-probe-";
/// Of the one file that the local probe puts beside its folder.
inline constexpr std::string_view kPublishedSuffix = ".published";

/// Names the one table in which a process id has its meaning: that of one PID namespace, in one boot of one
/// host. Empty if a part is.
std::string process_table(std::string_view host_name, std::string_view boot_id,
                          std::string_view pid_namespace);

/// Such as ".5f1c0e7a9b3d2c48.4711". Empty if `table` is.
std::string owner_mark(std::string_view table, int pid);

/// The id of the owner, if `name` is a scratch folder or file whose owner is or was in `table`.
std::optional<int> scratch_owner(std::string_view name, std::string_view table);

}  // namespace mpid

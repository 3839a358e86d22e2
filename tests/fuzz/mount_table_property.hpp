// What must hold for any text that is read as a mount table. The fuzzer and a seeded test share it.
#pragma once

#include <string>
#include <string_view>

#include "lockfs/mount_table.hpp"
#include "proof/observation.hpp"

namespace mpid {

/// Whatever is found fits into a membership record, and no text hides a sound line after it.
inline bool mount_table_is_read_faithfully(std::string_view text) {
  const std::optional<Mount> found = find_mount(text, "7");
  if (found && !Observation{Capability{*found}, "host"}.valid()) return false;
  const Mount sound{"nfs", "server:/home", "rw,vers=3", "/home"};
  return find_mount(std::string(text) + "\n7 1 0:9 / /home rw - nfs server:/home vers=3\n", "7") ==
         found.value_or(sound);
}

}  // namespace mpid

// DIR/.symcc: the version of a campaign's state, its job lock, and one folder for each start.
//
// Versions and fences are names of folders, never contents of files: mkdir is atomic on every file system,
// and no host has to see a rewritten file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/values.hpp"
#include "os/file.hpp"

namespace mpid {

/// Makes a folder unless it exists, and opens it. The mkdir comes first, because NFS caches a failed lookup.
Io<Descriptor> make_and_open_folder(const Descriptor& parent, const std::string& name);

/// The name of a state in DIR that this release cannot read, if there is one. It changes nothing.
Io<std::optional<std::string>> foreign_state(const Descriptor& directory);

class StateFolder {
 public:
  static Io<StateFolder> create(const Descriptor& directory);
  /// Call it only after the root has announced that the folder exists.
  static Io<StateFolder> open(const Descriptor& directory);

  /// Holds the job lock of one kind for as long as this object lives.
  Io<Done> lock(LockKind kind);

  /// In ascending order.
  [[nodiscard]] Io<std::vector<campaign::Fence>> fences() const;
  /// Makes the folder of a new start, whose fence is higher than all before it.
  [[nodiscard]] Io<campaign::Fence> acquire_fence() const;
  [[nodiscard]] Io<Descriptor> open_start(campaign::Fence fence) const;

  [[nodiscard]] const Descriptor& folder() const { return folder_; }

 private:
  explicit StateFolder(Descriptor folder) : folder_(std::move(folder)) {}

  Descriptor folder_;
  std::vector<Descriptor> locks_;
};

}  // namespace mpid

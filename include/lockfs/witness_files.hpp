// The real WitnessDisk.
#pragma once

#include <filesystem>
#include <map>

#include "os/file.hpp"
#include "proof/witness_disk.hpp"

namespace mpid {

class WitnessFiles final : public WitnessDisk {
 public:
  explicit WitnessFiles(std::string directory) : directory_(std::move(directory)) {}

  Io<Surroundings> look_around() override;
  void hold_mount() override { held_ = std::move(nearest_); }
  std::string new_name() override;
  /// Lets go of the mount that was found last, which could not be unmounted otherwise.
  void end_request() { nearest_ = {}; }

  Io<Listing> list(const std::string& path, std::size_t most) override;
  Io<FileFacts> stat(const std::string& path) override;
  Io<Done> make_folder(const std::string& path, Writers writers) override;
  Io<Done> rename(const std::string& from, const std::string& to) override;
  Io<Done> remove(const std::string& path) override;

  Io<FileFacts> create(const std::string& path, const std::string& content) override;
  Io<FileFacts> open(const std::string& path) override;
  Io<std::string> read(const std::string& path) override;
  Io<Done> lock(const std::string& path, LockKind kind, LockMode mode) override;
  Io<Done> close(const std::string& path) override;

 private:
  Io<FileFacts> keep(const std::string& path, Descriptor file);

  std::string directory_;
  std::filesystem::path real_directory_;  // Without links, as it was last found.
  Descriptor nearest_;                    // DIR, or the nearest parent that exists.
  Descriptor held_;                       // While it is open, no other mount gets its mount's id.
  std::map<std::string, Descriptor> open_;
};

}  // namespace mpid

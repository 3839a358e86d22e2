// The seed folder, scanned again and again for files that are new or have changed.
#pragma once

#include <filesystem>
#include <unordered_set>

#include "campaign/actions.hpp"
#include "os/file.hpp"

namespace mpid {

class SeedScanner {
 public:
  SeedScanner(std::string folder, std::string output_directory, std::uint64_t max_bytes);

  /// Fails if the folder itself cannot be used.
  Result<Done> check_folder() const;

  /// Resumes where the last call ended. It warns once about each file or folder that it skips.
  campaign::SeedsFound scan();

 private:
  void enter(const std::filesystem::path& folder, campaign::SeedsFound& found);
  void take(const std::string& path, campaign::SeedsFound& found);
  [[nodiscard]] bool is_ours(const std::filesystem::path& folder) const;
  /// Returns whether `fingerprint` is new.
  bool mark_seen(const std::string& fingerprint);

  std::string folder_;
  std::string output_directory_;
  std::uint64_t max_bytes_;
  std::vector<std::filesystem::directory_iterator> open_folders_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace mpid

// The seed folders, scanned again and again for files that are new or have changed.
#pragma once

#include <filesystem>
#include <unordered_set>

#include "campaign/actions.hpp"
#include "os/file.hpp"

namespace mpid {

class SeedScanner {
 public:
  SeedScanner(std::vector<std::string> folders, std::string output_directory, std::uint64_t max_bytes);

  /// Fails if one of the folders themselves cannot be used.
  Result<Done> check_folders() const;

  /// Resumes where the last call ended. It warns once about each file or folder that it skips.
  campaign::SeedsFound scan();

 private:
  struct OpenFolder {
    std::filesystem::directory_iterator next;
    bool of_fuzzer = false;  ///< It has a fuzzer's test cases, among other files.
  };

  void enter(const std::filesystem::path& folder, campaign::SeedsFound& found);
  void take(const std::string& path, campaign::SeedsFound& found);
  [[nodiscard]] bool is_ours(const std::filesystem::path& folder) const;
  /// Returns whether `fingerprint` is new.
  bool mark_seen(const std::string& fingerprint);

  std::vector<std::string> folders_;
  std::string output_directory_;
  std::uint64_t max_bytes_;
  std::vector<OpenFolder> open_folders_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace mpid

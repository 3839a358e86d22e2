// The seed folder, scanned again and again for files that are new or have changed.
#pragma once

#include <filesystem>
#include <unordered_set>

#include "campaign/actions.hpp"
#include "storage/file.hpp"

namespace mpid {

class SeedScanner {
 public:
  SeedScanner(std::string folder, std::string output_directory, std::uint64_t max_bytes);

  /// What is wrong with the folder itself, if anything.
  [[nodiscard]] std::optional<std::string> problem() const;

  /// Goes on where the last call ended. Adds a line to `problems`, once, for whatever it has to skip.
  campaign::SeedsFound scan(std::vector<std::string>& problems);

 private:
  void enter(const std::filesystem::path& folder, std::vector<std::string>& problems);
  void take(const std::string& path, campaign::SeedsFound& found, std::vector<std::string>& problems);
  [[nodiscard]] bool is_ours(const std::filesystem::path& folder) const;
  bool first_sight(const std::string& fingerprint);

  std::string folder_;
  std::string output_directory_;
  std::uint64_t max_bytes_;
  std::vector<std::filesystem::directory_iterator> open_folders_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace mpid

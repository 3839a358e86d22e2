// The seed folders and the queues of AFL++, scanned again and again for files that are new or have changed.
#pragma once

#include <filesystem>
#include <unordered_set>

#include "campaign/actions.hpp"
#include "os/file.hpp"

namespace mpid {

class SeedScanner {
 public:
  SeedScanner(std::vector<std::string> folders, std::string output_directory, std::uint64_t max_bytes,
              std::string afl_sync = {});

  /// Fails if one of the folders themselves cannot be used.
  Result<Done> check_folders() const;

  /// Resumes where the last call ended. It warns once about each file or folder that it skips.
  campaign::SeedsFound scan();

 private:
  enum class Holds : std::uint8_t {
    kSeeds,
    kFuzzersSeeds,  ///< A fuzzer's test cases among other files, under -i.
    kPeers,         ///< It is the folder of --afl-sync.
    kPeersTestCases,
  };
  struct OpenFolder {
    std::filesystem::directory_iterator next;
    Holds holds = Holds::kSeeds;
  };

  void visit(const std::filesystem::directory_entry& entry, Holds holds, campaign::SeedsFound& found);
  void enter(const std::filesystem::path& folder, campaign::SeedsFound& found);
  void open(const std::filesystem::path& folder, Holds holds, campaign::SeedsFound& found);
  std::optional<campaign::Input> read_if_new(const std::string& path, campaign::SeedsFound& found);
  [[nodiscard]] bool is_ours(const std::filesystem::path& folder) const;
  /// Returns whether `fingerprint` is new.
  bool mark_seen(const std::string& fingerprint);

  std::vector<std::string> folders_;
  std::string output_directory_;
  std::uint64_t max_bytes_;
  std::string afl_sync_;
  bool peer_seen_ = false;
  std::uint64_t complete_scans_ = 0;
  std::vector<OpenFolder> open_folders_;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace mpid

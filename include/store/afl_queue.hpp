// Our queue in the folder that the instances of AFL++ share. To them it is one more peer.
#pragma once

#include "campaign/config.hpp"
#include "campaign/store.hpp"
#include "os/file.hpp"

namespace mpid {

/// How the name of a test case begins.
inline constexpr std::string_view kTestCasePrefix = "id:";

class AflQueue {
 public:
  /// Makes the folders, and removes what earlier starts of the campaign in `directory` have left half
  /// written. Other campaigns may write to the same queue.
  static Io<AflQueue> create(const std::string& sync, const std::string& directory);

  [[nodiscard]] Io<std::vector<campaign::TestCaseId>> ids() const;
  /// Fails with EEXIST if the id is taken. It syncs nothing: what a crash of the host loses is exported
  /// again.
  [[nodiscard]] Io<Done> add(campaign::TestCaseId id, std::string_view content) const;

 private:
  AflQueue(Descriptor folder, std::string part_name)
      : folder_(std::move(folder)), part_name_(std::move(part_name)) {}

  Descriptor folder_;
  std::string part_name_;
};

}  // namespace mpid

// Our queue in the folder that the instances of AFL++ share. To them it is one more peer.
#pragma once

#include "campaign/store.hpp"
#include "os/file.hpp"

namespace mpid {

/// How the name of a test case begins.
inline constexpr std::string_view kTestCasePrefix = "id:";

class AflQueue {
 public:
  /// Makes the folders, and removes what earlier starts have left half written.
  static Io<AflQueue> create(const std::string& sync);

  [[nodiscard]] Io<std::vector<campaign::TestCaseId>> ids() const;
  /// Fails with EEXIST if the id is taken. It syncs nothing: what a crash of the host loses is exported
  /// again.
  [[nodiscard]] Io<Done> add(campaign::TestCaseId id, std::string_view content) const;

 private:
  explicit AflQueue(Descriptor folder);

  Descriptor folder_;
  std::string part_name_;
};

}  // namespace mpid

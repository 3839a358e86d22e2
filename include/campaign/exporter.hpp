// Decides on the root what goes to AFL++: every input of the corpus that no queue under --afl-sync has.
//
// It stores nothing of its own. Our queue is scanned like any peer's, so after a resume or a kill the first
// scan shows what is left to do.
#pragma once

#include <deque>
#include <unordered_set>

#include "campaign/actions.hpp"

namespace mpid::campaign {

class Exporter {
 public:
  void add(const Digest& hash);
  void add(const Inventory& inventory);
  void scanned(const SeedsFound& found);

  void advance(Actions& out);
  void exported(const Exported& batch, Actions& out);

  [[nodiscard]] bool writing() const { return writing_; }
  [[nodiscard]] bool busy() const { return writing_ || (scanned_ && !waiting_.empty()); }
  /// By this start.
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  std::deque<Digest> waiting_;                   ///< A batch that is being written is at the front.
  std::unordered_set<std::uint64_t> in_queues_;  ///< By the prefixes of their hashes.
  bool scanned_ = false;
  bool writing_ = false;
  bool out_of_ids_ = false;
  std::uint64_t count_ = 0;
};

}  // namespace mpid::campaign

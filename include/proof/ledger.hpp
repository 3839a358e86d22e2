// The root's account of why the job ends. The first failure is the root cause, and outranks any planned stop.
#pragma once

#include <optional>
#include <vector>

#include "proof/actions.hpp"

namespace mpid {

class Ledger {
 public:
  /// `proved` says whether start-up is over. Before that, even a planned stop is a failure.
  void add(End end, bool proved);

  [[nodiscard]] bool ending() const { return reason_.has_value(); }
  [[nodiscard]] std::optional<Error> cause() const;
  /// Has the reason, the errors and the exit code.
  [[nodiscard]] Verdict verdict() const;

 private:
  std::optional<StopReason> reason_;
  std::vector<Error> errors_;
};

}  // namespace mpid

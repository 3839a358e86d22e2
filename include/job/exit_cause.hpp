// Why the job ends, as the root knows it. The first failure is the root cause, and outranks any planned stop.
#pragma once

#include "proof/records.hpp"

namespace mpid {

class ExitCause {
 public:
  /// `proved` says whether start-up is over. Before that, even a planned stop is a failure.
  void add(StopRequest request, bool proved);

  [[nodiscard]] bool ending() const { return reason_.has_value(); }
  [[nodiscard]] std::optional<Error> failure() const;
  /// Has the reason, the errors and the exit code.
  [[nodiscard]] Verdict verdict() const;

 private:
  std::optional<StopReason> reason_;
  std::vector<Error> errors_;
};

}  // namespace mpid

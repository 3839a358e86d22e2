#include "job/exit_cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mpid {
namespace {

/// A broken mount under thousands of hosts has thousands of symptoms. The qualification record has them all.
constexpr std::size_t kMaxErrors = 64;

}  // namespace

void ExitCause::add(StopRequest request, bool proved) {
  if (!request.errors.empty() && errors_.empty()) reason_ = StopReason::kFailure;
  if (!reason_) {
    reason_ = request.reason;
    if (!proved) {
      request.errors.push_back(
          {.category = Category::kInterrupted,
           .generation = 0,
           .detail = fmt::format("stopped ({}) before the proof had ended", name(request.reason))});
    }
  }
  for (Error& error : request.errors) {
    if (!proved && error.stage == Stage::kRunning) error.stage = Stage::kStartup;
    const bool known = std::find(errors_.begin(), errors_.end(), error) != errors_.end();
    if (!known && errors_.size() < kMaxErrors) errors_.push_back(std::move(error));
  }
}

std::optional<Error> ExitCause::failure() const {
  if (errors_.empty()) return std::nullopt;
  return errors_.front();
}

Verdict ExitCause::verdict() const {
  return {.exit_code = errors_.empty() ? kExitOk : exit_code(errors_.front()),
          .stop_reason = reason_.value_or(StopReason::kFailure),
          .errors = errors_};
}

}  // namespace mpid

// Members and errors for the tests of reports.
#pragma once

#include <fmt/format.h>

#include "report/hints.hpp"

namespace mpid {

inline Member member_with(Rank rank, const Mount& mount) {
  return {.rank = rank, .host = fmt::format("node{:03}", rank), .capability = Capability{.mount = mount}};
}

inline Error granted_twice(LockKind kind, Rank rank, Rank holder) {
  return {.stage = Stage::kStartup,
          .category = Category::kNotExcluded,
          .rank = rank,
          .lock_kind = kind,
          .other_rank = holder};
}

}  // namespace mpid

// An assertion that stays on in every build: a daemon with a broken invariant must not report a proof.
#pragma once

#include <string_view>

namespace mpid {

[[noreturn]] void broken_invariant(std::string_view invariant, const char* file, int line);

inline void ensure(bool holds, std::string_view invariant, const char* file = __builtin_FILE(),
                   int line = __builtin_LINE()) {
  if (!holds) broken_invariant(invariant, file, line);
}

}  // namespace mpid

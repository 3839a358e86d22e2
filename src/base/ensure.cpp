#include "base/ensure.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace mpid {

void broken_invariant(std::string_view invariant, const char* file, int line) {
  fmt::print(stderr, "symcc-mpid: internal error at {}:{}: expected that {}\n", file, line, invariant);
  std::abort();
}

}  // namespace mpid

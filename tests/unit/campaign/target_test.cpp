#include "campaign/target.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

using Words = std::vector<std::string>;

TEST_CASE("@@ stands for the input anywhere in an argument, but not in the program") {
  CHECK(with_input({"./a@@", "@@", "--in=@@,@@", "@"}, "/t@@/in") ==
        Words{"./a@@", "/t@@/in", "--in=/t@@/in,/t@@/in", "@"});
  CHECK(takes_file({"a", "--in=@@"}));
  CHECK_FALSE(takes_file({"a@@", "@"}));
}

TEST_CASE("a run's own variables replace inherited ones, and those that it lacks are unset") {
  const Words inherited{"PATH=/bin", "SYMCC_INPUT_FILE=old", "SYMCC_OUTPUT_DIR=old",
                        "SYMCC_NO_SYMBOLIC_INPUT=1", "SYMCC_AFL_COVERAGE_MAP=shared"};
  CHECK(run_environment(inherited, {.outputs = "o"}, false) ==
        Words{"PATH=/bin", "SYMCC_OUTPUT_DIR=o", "SYMCC_ENABLE_LINEARIZATION=1"});
  CHECK(run_environment({"SYMCC_ENABLE_LINEARIZATION=0"}, {"o", "i", "m"}, true) ==
        Words{"SYMCC_ENABLE_LINEARIZATION=0", "SYMCC_OUTPUT_DIR=o", "SYMCC_INPUT_FILE=i",
              "SYMCC_AFL_COVERAGE_MAP=m", "SYMCC_NO_SYMBOLIC_INPUT=1"});
}

TEST_CASE("a sanitizer gets our defaults, unless the user has said otherwise") {
  CHECK(with_sanitizer_defaults({"ASAN_OPTIONS=abort_on_error=1:detect_leaks=1"}) ==
        Words{"ASAN_OPTIONS=abort_on_error=1:detect_leaks=1", "MSAN_OPTIONS=abort_on_error=1",
              "UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1"});
  CHECK(with_sanitizer_defaults({}) == Words{"ASAN_OPTIONS=detect_leaks=0:abort_on_error=1",
                                             "MSAN_OPTIONS=abort_on_error=1",
                                             "UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1"});
  CHECK(with_sanitizer_defaults({"ASAN_OPTIONS=abort_on_error=0"}) ==
        Words{"ASAN_OPTIONS=detect_leaks=0:abort_on_error=0", "UBSAN_OPTIONS=halt_on_error=1"});
}

}  // namespace
}  // namespace mpid::campaign

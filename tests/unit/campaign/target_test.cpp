#include "campaign/target.hpp"

#include "base/text.hpp"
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

TEST_CASE("a silent run is explained by what it did") {
  const auto says = [](const SilentRun& run, const char* words) {
    return explain_no_output(run).find(words) != std::string::npos;
  };
  CHECK(says({}, "not instrumented"));
  CHECK(says({.timed_out = true}, "raise -t"));
  CHECK(says({.signal = 6}, "signal 6"));
  CHECK(says({.status = 127}, "missing"));
  CHECK(says({.error_head = "This is SymCC running"}, "add @@"));
  CHECK(says({.file_mode = true, .error_head = "This is SymCC running"}, "leave @@ out"));
}

TEST_CASE("only the loader's own failure means that a program never ran") {
  const std::string loader = "p: error while loading shared libraries: libz3.so.4";
  CHECK(failed_to_load({.status = 127, .error_tail = loader}));
  CHECK_FALSE(failed_to_load({.status = 127, .error_tail = "unknown command"}));
  CHECK_FALSE(failed_to_load({.status = 1, .error_tail = loader}));
  CHECK_FALSE(failed_to_load({.status = 127, .error_head = "This is SymCC running", .error_tail = loader}));
}

TEST_CASE("the explanation ends with whole characters of the target's last words, and fits an error") {
  std::string errors;
  for (int count = 0; count < 600; ++count) errors += "€";
  const std::string text = explain_no_output({.error_tail = errors + "\nusage: x\n\n"});
  CHECK(text.find("ended: €") != std::string::npos);
  CHECK(text.ends_with("€ usage: x"));
  CHECK(explain_no_output({.error_tail = std::string(2000, 'x')}).size() < kMaxErrorCharacters - 40);
}

}  // namespace
}  // namespace mpid::campaign

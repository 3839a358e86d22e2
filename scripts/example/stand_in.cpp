// A stand-in for a program built with SymCC, for trying `symcc-mpid run` where SymCC is not installed.
//
// It is not SymCC and has no solver, but it keeps the same contract. Its parser makes every decision through
// Trace, which answers for the input at hand and writes a new input that would have decided otherwise.
// A crash hides behind a magic word, a version, two kinds, a checksum and a tag.
//
// It also stands in for the build by AFL++ that --coverage-target takes. Each outcome of a decision is an
// edge.
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <string_view>

namespace {

constexpr std::size_t kMapSize = 65536;

/// If it was started as AFL++ starts a program, only children of this process return, with the map to fill.
std::uint8_t* serve_forks() {
  constexpr int kOrders = 198;
  constexpr int kAnswers = 199;
  const auto answer = [](int word) { return ::write(kAnswers, &word, sizeof word) > 0; };
  const char* map_id = std::getenv("__AFL_SHM_ID");
  if (map_id == nullptr || !answer(0)) return nullptr;
  void* const map = ::shmat(std::atoi(map_id), nullptr, 0);
  for (int word = 0; ::read(kOrders, &word, sizeof word) > 0;) {
    const pid_t child = ::fork();
    if (child == 0) return static_cast<std::uint8_t*>(map);
    if (child < 0 || !answer(child) || ::waitpid(child, &word, 0) < 0 || !answer(word)) break;
  }
  ::_exit(EXIT_FAILURE);
}

class Trace {
 public:
  /// Without `outputs` the input is concrete, and nothing is written.
  Trace(std::string input, const char* outputs, std::uint8_t* map)
      : input_(std::move(input)), outputs_(outputs), map_(map) {}

  [[nodiscard]] std::uint8_t byte(std::size_t offset) const {
    return offset < input_.size() ? static_cast<std::uint8_t>(input_[offset]) : 0;
  }

  /// Whether the input has `wanted` at `offset`. If not, the first byte that differs is solved for.
  bool matches(std::size_t offset, std::string_view wanted) {
    for (const char expected : wanted) {
      if (!equals(offset++, static_cast<std::uint8_t>(expected))) return false;
    }
    return true;
  }

  /// `line` tells the decisions in the parser apart.
  bool equals(std::size_t offset, std::uint8_t wanted, std::size_t line = __builtin_LINE()) {
    const bool equal = byte(offset) == wanted;
    if (map_ != nullptr) ++map_[((line * 16 + offset) * 2 + (equal ? 1 : 0)) % kMapSize];
    if (equal) return true;
    if (outputs_ == nullptr) return false;
    std::string solved = input_;
    if (solved.size() <= offset) solved.resize(offset + 1);
    solved[offset] = static_cast<char>(wanted);
    const std::string number = std::to_string(written_++);
    std::ofstream(outputs_ + ("/" + std::string(6 - number.size(), '0') + number), std::ios::binary)
        << solved;
    return false;
  }

 private:
  std::string input_;
  const char* outputs_;
  std::uint8_t* map_;
  int written_ = 0;
};

/// The format: "PACK", a version, a letter for the kind of each of two sections, a sum of those three, a tag.
bool parse(Trace& trace) {
  if (!trace.matches(0, "PACK")) return false;
  if (!trace.equals(4, '1') && !trace.equals(4, '2')) return false;
  for (const std::size_t offset : {5, 6}) {
    for (const char kind : std::string_view("aitz")) {
      if (trace.equals(offset, static_cast<std::uint8_t>(kind))) break;
    }
  }
  const auto sum = static_cast<std::uint8_t>(trace.byte(4) + trace.byte(5) + trace.byte(6));
  if (!trace.matches(4, "2zi")) return trace.equals(7, sum);
  if (trace.equals(7, sum) && trace.matches(8, "BUG")) std::abort();
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  std::uint8_t* const map = serve_forks();
  const char* concrete = std::getenv("SYMCC_NO_SYMBOLIC_INPUT");
  const char* symbolic_file = std::getenv("SYMCC_INPUT_FILE");
  const char* outputs = std::getenv("SYMCC_OUTPUT_DIR");
  const bool is_symbolic = argc > 1 ? symbolic_file != nullptr && std::string_view(symbolic_file) == argv[1]
                                    : symbolic_file == nullptr;
  if (!is_symbolic || (concrete != nullptr && std::string_view(concrete) == "1")) outputs = nullptr;
  if (outputs != nullptr && ::access(outputs, W_OK) != 0) {
    std::perror(outputs);
    return 255;
  }
  std::cerr << "This is SymCC's stand-in\n";

  std::ostringstream input;
  if (argc > 1) {
    input << std::ifstream(argv[1], std::ios::binary).rdbuf();
  } else {
    input << std::cin.rdbuf();
  }
  Trace trace(input.str(), outputs, map);
  return parse(trace) ? EXIT_SUCCESS : EXIT_FAILURE;
}

// graph NODES FAN MILLISECONDS LOG [FILE]: a target whose inputs are the numbers 0..NODES-1, in decimal.
//
// Input n yields (n * FAN + k) mod NODES for k = 1..FAN, and n / 2. So all are reached from 0, through cycles
// and duplicates. A run takes MILLISECONDS, and appends its input to LOG once it has written every output.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

void write_number(int folder, const char* name, int flags, const char* format, long number) {
  const int file = ::openat(folder, name, O_WRONLY | O_CREAT | flags, 0666);
  ::dprintf(file, format, number);
  ::close(file);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 5) return 2;
  const long nodes = std::atol(argv[1]);
  const long fan = std::atol(argv[2]);
  const char* file = argv[5];
  const char* symbolic = std::getenv("SYMCC_INPUT_FILE");
  const char* folder = std::getenv("SYMCC_OUTPUT_DIR");
  std::fputs("This is SymCC in name only\n", stderr);
  // As with SymCC, a mistake in the variables is silent.
  if (file != nullptr ? symbolic == nullptr || std::strcmp(symbolic, file) != 0 : symbolic != nullptr)
    return 0;
  const int outputs = folder != nullptr ? ::open(folder, O_RDONLY | O_DIRECTORY) : -1;
  if (outputs < 0) return 255;

  std::array<char, 32> text{};
  const int input = file != nullptr ? ::open(file, O_RDONLY) : STDIN_FILENO;
  if (::read(input, text.data(), text.size() - 1) <= 0) return 1;
  const long node = std::atol(text.data());
  if (const long pause = std::atol(argv[3])) ::usleep(static_cast<useconds_t>(pause * 1000));
  for (long k = 0; k <= fan; ++k) {
    std::snprintf(text.data(), text.size(), "%06ld", k);
    write_number(outputs, text.data(), O_EXCL, "%ld", k == 0 ? node / 2 : (node * fan + k) % nodes);
  }
  write_number(AT_FDCWD, argv[4], O_APPEND, "%ld\n", node);
  return static_cast<int>(node % 2);
}

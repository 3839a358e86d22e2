// branches [...] [FILE]: a coverage target, which the tests build with AFL++. Each letter of its input takes
// an edge of its own, and some bytes make it misbehave. It reads FILE if the last argument is a path, and
// otherwise standard input.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace {

volatile int total = 0;
int* volatile nowhere = nullptr;
void* volatile block = nullptr;

template <char kLetter>
void count_letter(char byte) {
  if (byte == kLetter) total = total + kLetter;
  if constexpr (kLetter < 'z') count_letter<kLetter + 1>(byte);
}

void overflow() {
  char* volatile bytes = new char[8];
  total = bytes[8];
  delete[] bytes;
}

void misbehave(char byte) {
  if (byte == '!') *nowhere = 1;
  if (byte == '?') *nowhere = 2;
  if (byte == '%') overflow();
  if (byte == '~' && ::open("crashed-once", O_CREAT | O_EXCL, 0666) >= 0) std::abort();
  if (byte == '#') block = std::malloc(std::size_t{1} << 50U);
  if (byte == '&' && ::fork() == 0) ::pause();
  if (byte == 'W') ::usleep(400'000);
  if (byte == 'H') ::pause();
  if (byte == 'K') ::kill(::getppid(), SIGKILL);
  if (byte == 'S') ::kill(::getppid(), SIGSTOP);
}

}  // namespace

int main(int argc, char** argv) {
  const bool has_file = argc > 1 && argv[argc - 1][0] == '/';
  std::array<char, 1024> input{};
  const ssize_t size =
      ::read(has_file ? ::open(argv[argc - 1], O_RDONLY) : STDIN_FILENO, input.data(), input.size());
  for (const char byte : std::string_view(input.data(), size < 0 ? 0 : size)) {
    // Digits tell inputs apart without adding coverage, if there are as many of them.
    if (byte >= 'a') count_letter<'a'>(byte);
    if (byte < 'a' || byte > 'z') misbehave(byte);
  }
}

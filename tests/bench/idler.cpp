// idler MILLISECONDS FILE: a target that reads a number from FILE, sleeps, and does next to nothing else.
//
// A campaign refuses a target that never writes, so one number in a hundred yields itself again.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

int main(int argc, char** argv) {
  std::array<char, 32> text{};
  const char* folder = std::getenv("SYMCC_OUTPUT_DIR");
  if (argc != 3 || folder == nullptr) return 2;
  const ssize_t size = ::read(::open(argv[2], O_RDONLY), text.data(), text.size() - 1);
  if (size <= 0) return 2;
  if (const long pause = std::atol(argv[1])) ::usleep(static_cast<useconds_t>(pause * 1000));
  if (std::atol(text.data()) % 100 != 0) return 0;
  const int output = ::openat(::open(folder, O_RDONLY), text.data(), O_WRONLY | O_CREAT, 0666);
  return ::write(output, text.data(), size) == size ? 0 : 2;
}

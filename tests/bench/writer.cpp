// writer COUNT FILE: a target that yields the numbers below COUNT, whatever FILE holds.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  const char* folder = std::getenv("SYMCC_OUTPUT_DIR");
  if (argc != 3 || folder == nullptr || ::chdir(folder) != 0) return 2;
  for (long number = std::atol(argv[1]); number-- > 0;) {
    // The names are new, so that a file costs the target as much where nobody empties the folder.
    char name[48];
    std::snprintf(name, sizeof name, "%d-%ld", ::getpid(), number);
    const int output = ::open(name, O_WRONLY | O_CREAT, 0666);
    ::dprintf(output, "%ld", number);
    ::close(output);
  }
}

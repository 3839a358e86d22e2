// plain_publish DIR FILES BATCH: writes, syncs and renames the numbers 1..FILES into DIR, one after another,
// under their hashes. It syncs DIR once for each BATCH files, and prints the seconds that it all took.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "base/digest.hpp"
#include "base/ensure.hpp"
#include "base/time.hpp"

int main(int argc, char** argv) {
  using namespace mpid;
  ensure(argc == 4, "usage: plain_publish DIR FILES BATCH");
  const int folder = ::open(argv[1], O_RDONLY | O_DIRECTORY);
  const long files = std::atol(argv[2]);
  const long batch = std::atol(argv[3]);
  const auto began = std::chrono::steady_clock::now();
  for (long number = 1; number <= files; ++number) {
    const std::string content = std::to_string(number);
    const std::string name = sha256(content).hex();
    const std::string part = name + ".part";
    const int file = ::openat(folder, part.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    ensure(::write(file, content.data(), content.size()) == std::ssize(content) && ::fsync(file) == 0 &&
               ::close(file) == 0 && ::renameat(folder, part.c_str(), folder, name.c_str()) == 0,
           "a file is published");
    if (number % batch == 0) ensure(::fsync(folder) == 0, "the folder is synced");
  }
  fmt::print("{}\n", Seconds(std::chrono::steady_clock::now() - began).count());
}

#include "os/record_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include <thread>

#include "os/clock.hpp"

namespace mpid {

Io<Descriptor> open_record_file(const std::string& path) {
  auto file = open_file(path, O_WRONLY | O_APPEND | O_CREAT);
  if (!file) return file;
  const auto found = status(*file);
  if (!found) return found.error();
  if (!S_ISREG(found->st_mode) || found->st_size == 0) return file;
  const auto reader = open_file(path, O_RDONLY);
  const auto last = reader ? read_at(*reader, found->st_size - 1, 1) : reader.error();
  if (last && *last == "\n") return file;
  if (const auto ended = write_all(file->get(), path, "\n"); !ended) return ended.error();
  return file;
}

bool awaits_reader(int descriptor) {
  // Unlike fstat, this asks no file server what kind of file it is.
  if (::fcntl(descriptor, F_GETPIPE_SZ) < 0) return false;
  pollfd closed{descriptor, 0, 0};
  int unread = 0;
  return ::poll(&closed, 1, 0) == 0 && ::ioctl(descriptor, FIONREAD, &unread) == 0 && unread > 0;
}

void wait_until_read(int descriptor, Seconds limit) {
  for (const Deadline deadline(limit); awaits_reader(descriptor) && !deadline.passed();)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace mpid

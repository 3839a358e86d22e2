#include "cli/record_source.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <utility>

namespace mpid {

// A job may have written its last records to a file that has been renamed since.
Io<Done> RecordSource::read(bool to_the_end) {
  if (regular_) std::ignore = read_on(false);
  const Io<Done> opened = open();
  return opened ? read_on(to_the_end) : opened;
}

Io<Done> RecordSource::read_on(bool to_the_end) {
  std::string buffer(std::size_t{1} << 16U, '\0');
  pollfd waiting{.fd = file_.get(), .events = POLLIN, .revents = 0};
  while (to_the_end || poll(&waiting, 1, 0) > 0) {
    const auto size =
        system_call("read", path_, [&] { return ::read(file_.get(), buffer.data(), buffer.size()); });
    if (!size) return size.error();
    if (*size == 0) {
      ended_ = to_the_end || !regular_;
      if (ended_) stream_.finish();
      break;
    }
    stream_.feed({buffer.data(), static_cast<std::size_t>(*size)});
    offset_ += *size;
  }
  return Done{};
}

// A file is opened anew each time, which also makes a network file system show another host's writes.
Io<Done> RecordSource::open() {
  if (file_.get() >= 0 && !regular_) return Done{};
  if (path_ == "-") {
    file_ = Descriptor(STDIN_FILENO);
    return Done{};
  }
  Io<Descriptor> file = open_file(path_, O_RDONLY);
  const Io<struct stat> facts = file ? status(*file) : file.error();
  if (!facts) return facts.error();
  // Until its job writes to a new file, it may be writing to the old one.
  if (regular_ && facts->st_ino != inode_ && facts->st_size == 0) return Done{};
  file_ = std::move(*file);
  regular_ = S_ISREG(facts->st_mode);
  if (std::exchange(inode_, facts->st_ino) != facts->st_ino || facts->st_size < offset_) {
    stream_.finish();
    offset_ = 0;
  }
  if (!regular_) return Done{};
  return system_action("lseek", path_, [&] { return lseek(file_.get(), offset_, SEEK_SET); });
}

}  // namespace mpid

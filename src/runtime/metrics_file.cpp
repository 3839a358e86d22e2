#include "runtime/metrics_file.hpp"

#include <fcntl.h>

#include <utility>

#include "os/record_file.hpp"

namespace mpid {
namespace {

/// It reaches past the start id of a first record.
constexpr std::size_t kHeadBytes = 128;

}  // namespace

Io<Done> MetricsFile::open() {
  Io<Descriptor> opened = open_record_file(path_);
  const Io<struct stat> found = opened ? status(*opened) : opened.error();
  if (!found) return found.error();
  file_ = std::move(*opened);
  regular_ = S_ISREG(found->st_mode);
  return Done{};
}

Io<Done> MetricsFile::append(std::string_view lines) {
  Io<Done> written = follow_rotation();
  if (written) written = write_all(file_.get(), path_, lines);
  if (!written || !regular_) return written;
  size_ += std::ssize(lines);
  if (head_.empty()) head_ = read_head();
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1))
    written_.read(lines.substr(0, end));
  return Done{};
}

Io<Done> MetricsFile::follow_rotation() {
  if (!regular_) return Done{};
  Io<struct stat> own = status(file_);
  const Io<struct stat> named = status(path_);
  const bool moved =
      own && named ? file_identity(*own) != file_identity(*named) : named || named.error().number == ENOENT;
  if (moved) own = open() ? status(file_) : IoError{};
  if (!own || !regular_ || (!moved && own->st_size == size_)) return Done{};

  const std::string head = read_head();
  const bool rotated = own->st_size < size_ || !head.starts_with(head_);
  size_ = own->st_size;
  head_ = head;
  const StartSummary* const start = written_.last_start();
  if (!rotated || start == nullptr || start->hosts == 0 || start->ending) return Done{};
  const std::string recap = recap_json(*start) + '\n';
  size_ += std::ssize(recap);
  const Io<Done> written = write_all(file_.get(), path_, recap);
  std::ignore = sync(file_);  // For a reader on another host.
  head_ = read_head();
  return written;
}

std::string MetricsFile::read_head() const {
  const Io<Descriptor> reader = open_file(path_, O_RDONLY | O_NONBLOCK);
  const Io<std::string> head = reader ? read_at(*reader, 0, kHeadBytes) : reader.error();
  return head ? *head : "";
}

}  // namespace mpid

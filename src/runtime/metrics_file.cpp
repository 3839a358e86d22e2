#include "runtime/metrics_file.hpp"

#include <fcntl.h>

#include <utility>

#include "os/record_file.hpp"
#include "report/record_json.hpp"

namespace mpid {
namespace {

/// It reaches past the start id of a first record.
constexpr std::size_t kHeadBytes = 128;
constexpr Seconds kLookPeriod{1};
/// A look that takes longer has its effect at a later call.
constexpr Seconds kWaitForLook{0.5};

}  // namespace

Io<Done> MetricsFile::open() {
  Io<Descriptor> opened = open_record_file(path_);
  const Io<struct stat> found = opened ? status(*opened) : opened.error();
  if (!found) return found.error();
  file_ = std::move(*opened);
  regular_ = S_ISREG(found->st_mode);
  shape_ = {file_identity(*found), found->st_size};
  return Done{};
}

// No later look would bring the verdict to a new file.
Io<Done> MetricsFile::append(std::string_view lines) {
  Io<Done> written = lines.find(kVerdictSchema) == std::string_view::npos ? Done{} : follow_rotation();
  if (written) written = write(lines);
  if (!regular_) return written;
  for (std::size_t end = 0; (end = lines.find('\n')) != std::string_view::npos; lines.remove_prefix(end + 1))
    written_.read(lines.substr(0, end));
  return written;
}

Io<Done> MetricsFile::write(std::string_view text) {
  written_since_ += std::ssize(text);
  return write_all(file_.get(), path_, text);
}

bool MetricsFile::look_due() {
  const Instant now = read_clock().running;
  if (now < next_look_at_) return false;
  next_look_at_ = now + kLookPeriod;
  return true;
}

Io<Done> MetricsFile::follow_rotation() {
  const StartSummary* const start = written_.last_start();
  if (!regular_ || (start != nullptr && start->ending)) return Done{};
  const bool fresh = !look_.valid();
  if (fresh) {
    shape_.size += std::exchange(written_since_, 0);
    look_ = looker_.call([this, expected = shape_] { return look(path_, expected); });
  }
  if (look_.wait_for(fresh ? kWaitForLook : Seconds{0}) != std::future_status::ready) return Done{};

  Look seen = look_.get();
  shape_ = std::move(seen.shape);
  if (seen.new_file.get() >= 0) {
    written_since_ = 0;
    looker_.submit([old = std::make_shared<Descriptor>(std::exchange(file_, std::move(seen.new_file)))] {
      std::ignore = old->close();
    });
  } else if (!fresh) {
    shape_.size -= written_since_;  // The look may have seen those bytes.
  }
  return seen.rotated && start != nullptr && start->hosts > 0 ? write(recap_json(*start) + '\n') : Done{};
}

MetricsFile::Look MetricsFile::look(const std::string& path, const Shape& expected) {
  Look seen{expected};
  Io<struct stat> found = status(path);
  if (found ? file_identity(*found) != expected.identity : found.error().number == ENOENT) {
    Io<Descriptor> opened = open_record_file(path);
    found = opened ? status(*opened) : opened.error();
    if (found) seen = {{file_identity(*found)}, true, std::move(*opened)};
  }
  if (!found) return seen;
  if (found->st_size != seen.shape.size || seen.shape.head.empty()) {
    const Io<Descriptor> reader = open_file(path, O_RDONLY | O_NONBLOCK);
    if (const Io<std::string> head = reader ? read_at(*reader, 0, kHeadBytes) : reader.error())
      seen.shape.head = *head;
  }
  seen.shape.size = found->st_size;
  seen.rotated =
      seen.rotated || found->st_size < expected.size || !seen.shape.head.starts_with(expected.head);
  return seen;
}

}  // namespace mpid

#include "locks.hpp"

#include <sys/stat.h>

#include <array>
#include <chrono>
#include <utility>

#include "real.hpp"

namespace faults {
namespace {

/// What is known of one descriptor. There is no mutex, which a forked child could inherit locked.
struct Descriptor {
  /// A lock in another domain is a real lock on a stand-in file, which only that domain opens.
  std::optional<int> stand_in;
  const Rule* domain = nullptr;
  bool holds_mandatory_lock = false;
};

Descriptor& descriptor(int fd) {
  static std::array<Descriptor, 4096> table;
  return table.at(static_cast<unsigned>(fd) % table.size());
}

/// A note about the file of `call` that all ranks see.
std::string note_path(const char* subject, const Call& call) {
  return shared_path(subject + std::to_string(std::hash<std::string>{}(call.path())));
}

std::string domain_name(const Rule& rule) {
  const Rule* host = find_rule("host", {"name"});
  return rule.text("name").value_or(host == nullptr ? "" : host->text("boot").value_or(""));
}

/// The descriptor on which the lock of `call` is really taken.
int route(const Call& call) {
  const Rule* domain = strike("domain", call);
  if (domain == nullptr) return call.fd;
  Descriptor& state = descriptor(call.fd);
  if (state.domain != domain) {
    struct stat file {};
    real<&::fstat>("fstat64")(call.fd, &file);
    const std::string path =
        shared_path("domain-" + domain_name(*domain) + '-' + std::to_string(file.st_ino));
    if (state.stand_in) real_close(*state.stand_in);
    state.stand_in = real_open(path.c_str(), O_RDWR | O_CREAT);
    state.domain = domain;
  }
  return *state.stand_in;
}

/// A late release is a note whose modification time says when the lock will seem free.
void linger(const Call& call, std::chrono::milliseconds delay) {
  const std::chrono::nanoseconds until = std::chrono::system_clock::now().time_since_epoch() + delay;
  const timespec time{until.count() / std::nano::den, until.count() % std::nano::den};
  const std::array times{time, time};
  const int note = real_open(note_path("linger-", call).c_str(), O_WRONLY | O_CREAT);
  ::futimens(note, times.data());
  real_close(note);
}

bool lingers(const Call& call) {
  struct stat note {};
  if (real<&::fstatat>("fstatat64")(AT_FDCWD, note_path("linger-", call).c_str(), &note, 0) != 0)
    return false;
  const auto until =
      std::chrono::seconds(note.st_mtim.tv_sec) + std::chrono::nanoseconds(note.st_mtim.tv_nsec);
  return std::chrono::system_clock::now().time_since_epoch() < until;
}

void end_mandatory_lock(const Call& call) {
  if (!std::exchange(descriptor(call.fd).holds_mandatory_lock, false)) return;
  real<&::unlinkat>("unlinkat")(AT_FDCWD, note_path("mandatory-", call).c_str(), 0);
}

bool is_read_only(int fd) { return (real<&::fcntl>("fcntl64")(fd, F_GETFL) & O_ACCMODE) == O_RDONLY; }

}  // namespace

int lock(const Call& call, const LockCall& apply) {
  if (const auto result = disturb(call)) return static_cast<int>(*result);
  if (is_read_only(call.fd) && strike("needs_write", call) != nullptr) return fail_with(EBADF);
  const int result = lingers(call) ? fail_with(EAGAIN) : apply(route(call));
  if (result != 0 && errno == EAGAIN && strike("mandatory", call) != nullptr) return fail_with(EACCES);
  if (result == 0 && find_rule("mandatory", call) != nullptr) {
    real_close(real_open(note_path("mandatory-", call).c_str(), O_WRONLY | O_CREAT));
    descriptor(call.fd).holds_mandatory_lock = true;
  }
  return result;
}

int unlock(const Call& call, const LockCall& apply) {
  if (const auto result = disturb(call)) return static_cast<int>(*result);
  if (const Rule* rule = strike("late_release", call)) {
    linger(call, std::chrono::milliseconds(rule->number("ms").value_or(0)));
  }
  end_mandatory_lock(call);
  if (const auto stand_in = descriptor(call.fd).stand_in) apply(*stand_in);
  return apply(call.fd);
}

bool io_denied(const Call& call) {
  return !descriptor(call.fd).holds_mandatory_lock && find_rule("mandatory", call) != nullptr &&
         ::access(note_path("mandatory-", call).c_str(), F_OK) == 0;
}

void opened(int fd) { descriptor(fd) = {}; }

void closing(int fd) {
  end_mandatory_lock({"close", fd});
  if (const auto stand_in = std::exchange(descriptor(fd), {}).stand_in) real_close(*stand_in);
}

}  // namespace faults

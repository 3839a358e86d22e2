#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "base/ending.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "os/file.hpp"
#include "report/job_state.hpp"
#include "report/record_stream.hpp"
#include "report/status_view.hpp"
#include "report/wording.hpp"
#include "store/campaign_reader.hpp"

namespace mpid {
namespace {

constexpr std::chrono::milliseconds kFollowPause{250};

/// The records of a file that may grow, be cut short or be replaced; or those of a pipe.
class RecordSource {
 public:
  explicit RecordSource(std::string path) : path_(std::move(path)) {}

  /// Reads what has come since the last call. With `to_the_end` it waits for a pipe to close.
  Io<Done> read(bool to_the_end) {
    if (const Io<Done> opened = open(); !opened) return opened;
    std::string buffer(std::size_t{1} << 16U, '\0');
    pollfd waiting{.fd = file_.get(), .events = POLLIN, .revents = 0};
    while (to_the_end || poll(&waiting, 1, 0) > 0) {
      const auto size =
          system_call("read", path_, [&] { return ::read(file_.get(), buffer.data(), buffer.size()); });
      if (!size) return size.error();
      if (*size == 0) {
        ended_ = to_the_end || !regular_;
        if (ended_) records_.finish();
        break;
      }
      records_.feed({buffer.data(), static_cast<std::size_t>(*size)});
      offset_ += *size;
    }
    return Done{};
  }

  const std::optional<StartSummary>& last_start() { return records_.last_start(); }
  [[nodiscard]] std::uint64_t damaged() const { return records_.damaged(); }
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  /// A file is opened anew each time, which also makes a network file system show another host's writes.
  Io<Done> open() {
    if (file_.get() >= 0 && !regular_) return Done{};
    if (path_ == "-") {
      file_ = Descriptor(STDIN_FILENO);
      return Done{};
    }
    Io<Descriptor> file = open_file(path_, O_RDONLY);
    if (!file) return file.error();
    file_ = std::move(*file);
    const Io<struct stat> facts = status(file_);
    if (!facts) return facts.error();
    regular_ = S_ISREG(facts->st_mode);
    if (std::exchange(inode_, facts->st_ino) != facts->st_ino || facts->st_size < offset_) {
      records_ = {};
      offset_ = 0;
    }
    if (!regular_) return Done{};
    return system_action("lseek", path_, [&] { return lseek(file_.get(), offset_, SEEK_SET); });
  }

  std::string path_;
  Descriptor file_;
  bool regular_ = false;
  bool ended_ = false;
  ino_t inode_ = 0;
  off_t offset_ = 0;
  RecordStream records_;
};

std::string status_view(const Request& request, const StartSummary& start, Seconds now) {
  if (request.json) return status_json(start, now);
  if (!request.status.prometheus) return status_text(start, now, wants_colour(STDOUT_FILENO));
  std::error_code ignored;
  const std::string& file = request.status.file;
  return status_prometheus(start, now,
                           file == "-" ? file : std::filesystem::absolute(file, ignored).string());
}

int refuse_status(const std::string& reason) {
  print_error(reason);
  return kExitUsage;
}

int show_campaign(const Request& request) {
  const Result<CampaignState, std::string> state = read_campaign(request.status.file);
  if (!state) return refuse_status(state.error());
  if (request.status.follow || request.status.prometheus)
    return refuse_status(
        "--follow and --prometheus need the job's records: its --metrics file, or its batch log");
  const Seconds now = std::chrono::system_clock::now().time_since_epoch();
  return print_output(
      request.json ? campaign_json(*state) : campaign_text(*state, now, wants_colour(STDOUT_FILENO)),
      kExitOk);
}

}  // namespace

int show_status(const Request& request) {
  const StatusSettings& settings = request.status;
  if (std::error_code missing; settings.file != "-" && std::filesystem::is_directory(settings.file, missing))
    return show_campaign(request);
  const bool redraw = settings.follow && !request.json && is_terminal(STDOUT_FILENO);
  RecordSource source(settings.file);
  std::optional<std::pair<Seconds, JobState>> shown;
  bool announced = false;
  for (;; std::this_thread::sleep_for(kFollowPause)) {
    const Io<Done> read = source.read(!settings.follow);
    // A job that waits in the queue has written no file yet.
    if (!read && !(settings.follow && read.error().number == ENOENT))
      return refuse_status(read.error().text());
    const std::optional<StartSummary>& start = source.last_start();
    if (source.ended() && source.damaged() > 0) {
      print_error(fmt::format("passed over {} in {}", counted(source.damaged(), "torn or damaged record"),
                              settings.file));
    }
    if (!start) {
      if (source.ended()) {
        return refuse_status(
            fmt::format("{} holds no whole record of a job. Records are UTF-8 JSON Lines, and go to "
                        "the job's --metrics file, or else its standard output.",
                        settings.file));
      }
      if (!std::exchange(announced, true)) print_error("waiting for records in " + settings.file);
      continue;
    }
    if (!start->unknown_schema.empty()) {
      return refuse_status(fmt::format("{} has a {} record, which needs a later release of symcc-mpid",
                                       settings.file, start->unknown_schema));
    }

    const Seconds now = std::chrono::system_clock::now().time_since_epoch();
    const JobState state = job_state(*start, now);
    const bool last = source.ended() || start->ending || state == JobState::kSilent ||
                      now > start->last_heard_at + kSilenceLimit;
    const std::pair latest(start->last_heard_at, state);
    if (!last && !redraw && shown == latest) continue;
    constexpr std::string_view kClearScreen = "\x1b[H\x1b[J";
    const std::string_view lead = redraw ? kClearScreen : shown && !request.json ? "\n" : "";
    const int code = print_output(std::string(lead) + status_view(request, *start, now), exit_code(state));
    if (last || code == kExitFailure) return code;
    shown = latest;
  }
}

}  // namespace mpid

#include "runtime/recorder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "runtime/inbox.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid {
namespace {

TEST_CASE("events of several workers all reach the inbox, each worker's in order", "[threads]") {
  constexpr std::size_t kJobs = 500;
  Inbox inbox;
  std::array<std::vector<std::size_t>, 3> seen;
  const auto take = [&] {
    for (const RankEvent& event : inbox.take())
      seen.at(std::get<TasksDone>(event).ticket).push_back(std::get<TasksDone>(event).tasks_run);
  };
  {
    std::array<BlockingWorker, 3> workers;
    for (std::size_t job = 0; job < kJobs; ++job) {
      for (std::size_t worker = 0; worker < workers.size(); ++worker) {
        workers.at(worker).submit([&, worker, job] { inbox.post(TasksDone{worker, job}); });
      }
      take();
    }
  }
  take();
  for (const std::vector<std::size_t>& jobs : seen) {
    CHECK(jobs.size() == kJobs);
    CHECK(std::is_sorted(jobs.begin(), jobs.end()));
  }
}

TEST_CASE("a metrics file that hangs is a timeout that names its call, and is reported once", "[threads]") {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/pipe";
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  Log log(LogLevel::kOff, false);
  Descriptor reader;
  Recorder recorder({}, path, Seconds{60}, log);
  CHECK(recorder.check());
  const Result<Done> flushed = recorder.flush(Seconds{1});
  reader = std::move(*open_file(path, O_RDONLY));
  REQUIRE_FALSE(flushed);
  CHECK(flushed.error().category == Category::kTimeout);
  CHECK(flushed.error().detail.ends_with("open(" + path + ")"));
  CHECK(recorder.check());
}

TEST_CASE("nothing is written after a call that failed", "[threads]") {
  const TemporaryFolder folder;
  Log log(LogLevel::kOff, false);
  Recorder recorder({}, folder.path() + "/missing/records", Seconds{60}, log);
  recorder.emit(Progress{});
  // A write to the file that never opened would have given EBADF.
  CHECK(recorder.flush(Seconds{60}).error().error_number == ENOENT);
}

}  // namespace
}  // namespace mpid

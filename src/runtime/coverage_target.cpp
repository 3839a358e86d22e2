#include "runtime/coverage_target.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>

#include "campaign/afl_protocol.hpp"
#include "campaign/coverage.hpp"

namespace mpid {
namespace {

/// What the pipe holds now, which may be nothing. It must not block.
std::string read_some(const Descriptor& pipe) {
  std::array<char, 65536> buffer;
  const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

/// Mapped, so that the workers of a host share its pages. If it cannot be read, its start will say why.
bool starts_its_server_late(const CampaignSettings& settings) {
  if (settings.coverage_target.find('/') == std::string::npos) return false;
  const auto program = std::filesystem::path(settings.working_directory) / settings.coverage_target;
  const Io<Descriptor> file = open_file(program, O_RDONLY | O_NONBLOCK);
  const Io<struct stat> found = file ? status(*file) : file.error();
  if (!found) return false;
  const auto size = static_cast<std::size_t>(found->st_size);
  void* const bytes = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file->get(), 0);
  if (bytes == MAP_FAILED) return false;
  const bool late =
      campaign::afl::defers_start({static_cast<const char*>(bytes), size}, settings.target.size() - 1);
  ::munmap(bytes, size);
  return late;
}

}  // namespace

void CoverageTarget::Detach::operator()(char* map) const { ::shmdt(map); }

// Only the pages that the program uses take memory.
Io<Done> CoverageTarget::create_map() {
  const auto id =
      system_call("shmget", "map", [] { return ::shmget(IPC_PRIVATE, campaign::kLargestMap, 0600); });
  if (!id) return id.error();
  const auto address =
      system_call("shmat", "map", [&] { return reinterpret_cast<std::intptr_t>(::shmat(*id, nullptr, 0)); });
  // Linux still lets the server attach it, and frees it even if we get SIGKILL.
  ::shmctl(*id, IPC_RMID, nullptr);
  if (!address) return address.error();
  map_id_ = *id;
  map_.reset(reinterpret_cast<char*>(*address));
  return Done{};
}

Io<Done> CoverageTarget::create_pipes() {
  for (Pipe* pipe : {&orders_, &answers_, &errors_}) {
    std::array<int, 2> ends{};
    if (auto made = system_action("pipe", "", [&] { return ::pipe2(ends.data(), O_CLOEXEC); }); !made)
      return made;
    *pipe = {Descriptor(ends[0]), Descriptor(ends[1])};
  }
  for (const Descriptor* ours : {&orders_.writing, &answers_.reading, &errors_.reading})
    ::fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  const auto input =
      system_call("memfd_create", "input", [] { return ::memfd_create("input", MFD_CLOEXEC); });
  if (!input) return input.error();
  standard_input_ = Descriptor(*input, "input");
  return Done{};
}

Io<Done> CoverageTarget::start(const std::vector<std::string>& environment) {
  if (!map_) deferred_ = starts_its_server_late(settings_);
  Io<Done> step = map_ ? Done{} : create_map();
  if (step) step = create_pipes();
  if (step) step = workspace_.prepare_replay({});
  if (!step) return step;
  errors_so_far_ = {};
  supervisor_->launch(
      {.arguments = campaign::with_input(settings_.coverage_command(), workspace_.run_paths().input_file),
       .environment = campaign::afl::server_environment(environment, map_id_, deferred_),
       .directory = settings_.working_directory,
       .descriptors = {STDIN_FILENO, STDERR_FILENO, campaign::afl::kOrdersDescriptor,
                       campaign::afl::kAnswersDescriptor}},
      {standard_input_.get(), errors_.writing.get(), orders_.reading.get(), answers_.writing.get()});
  return Done{};
}

Io<Done> CoverageTarget::prepare(const campaign::PrepareReplay& replay) {
  std::memset(map_.get(), 0, replay.map_size);
  std::ignore = with_errors({});
  if (campaign::takes_file(settings_.target)) return workspace_.prepare_replay(replay.input);
  const int input = standard_input_.get();
  ::lseek(input, 0, SEEK_SET);
  const auto size = static_cast<off_t>(replay.input.size());
  const Io<Done> resized = system_action("ftruncate", "input", [&] { return ::ftruncate(input, size); });
  return resized ? write_at(standard_input_, replay.input, 0) : resized;
}

void CoverageTarget::tell(std::uint32_t word) const {
  std::ignore = ::write(orders_.writing.get(), &word, sizeof word);
}

campaign::Traced CoverageTarget::read_trace(campaign::ReadTrace request) {
  return {campaign::features_of({map_.get(), request.map_size}), with_errors(std::move(request.exit))};
}

ProcessExit CoverageTarget::with_errors(ProcessExit exit) {
  errors_so_far_.add_errors(read_some(errors_.reading));
  exit.error_head = std::exchange(errors_so_far_.error_head, {});
  exit.error_tail = std::exchange(errors_so_far_.error_tail, {});
  return exit;
}

std::optional<campaign::RunEvent> CoverageTarget::wait(Seconds timeout) {
  std::array<pollfd, 3> watched{{{errors_.reading.get(), POLLIN, 0},
                                 {answers_.reading.get(), POLLIN, 0},
                                 {supervisor_->descriptor(), POLLIN, 0}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(std::max(0.0, std::ceil(timeout.count() * 1e3))));
  if (watched[0].revents != 0) errors_so_far_.add_errors(read_some(errors_.reading));
  if (watched[1].revents != 0) return campaign::ServerSaid{read_some(answers_.reading)};
  std::optional<ProcessExit> exit = watched[2].revents != 0 ? supervisor_->wait(Seconds{0}) : std::nullopt;
  if (!exit) return std::nullopt;
  return campaign::ServerGone{with_errors(std::move(*exit))};
}

}  // namespace mpid

#include "os/process_table.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <iterator>
#include <sstream>

#include "os/clock.hpp"
#include "os/file.hpp"

namespace mpid {
namespace {

std::optional<ProcessFacts> read_process(const std::string& folder) {
  const Io<std::string> stat = read_file(folder + "/stat");
  // The second field is a name in brackets, which may itself hold anything.
  const std::size_t name_end = stat ? stat->rfind(')') : std::string::npos;
  if (name_end == std::string::npos) return std::nullopt;
  const std::size_t name_start = stat->find('(') + 1;
  std::istringstream rest(stat->substr(name_end + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  const auto field = [&](std::size_t number) { return fields.at(number - 3); };  // As proc(5) counts them.
  // A process whose first thread has ended looks like a zombie.
  if ((field(3) == "Z" || field(3) == "X") && std::stoi(field(20)) <= 1) return std::nullopt;

  std::error_code unreadable;
  return ProcessFacts{.id = {std::stoi(*stat), std::stoull(field(22))},
                      .parent = std::stoi(field(4)),
                      .name = stat->substr(name_start, name_end - name_start),
                      .network = std::filesystem::read_symlink(folder + "/ns/net", unreadable)};
}

}  // namespace

std::vector<ProcessFacts> list_processes() {
  std::vector<ProcessFacts> table;
  const Io<Descriptor> all = open_folder("/proc");
  const auto names = all ? list_folder(*all) : all.error();
  ensure(!!names, "/proc can be listed");
  for (const std::string& name : *names) {
    if (name.front() < '1' || name.front() > '9') continue;
    if (auto process = read_process("/proc/" + name)) table.push_back(std::move(*process));
    read_clock();  // A long look must not pass for a suspension.
  }
  return table;
}

ProcessFacts own_process() { return read_process("/proc/self").value(); }

std::uint64_t start_of_parent() {
  const auto parent = read_process("/proc/" + std::to_string(own_process().parent));
  return parent ? parent->id.started_at : 0;
}

// The open folder stands for the process, so the signal cannot reach a later one with its number.
void signal_process(const ProcessId& process, int number) {
  const std::string path = "/proc/" + std::to_string(process.number);
  const Io<Descriptor> folder = open_file(path, O_RDONLY | O_DIRECTORY);
  const std::optional<ProcessFacts> found = read_process(path);
  if (!folder || !found || found->id != process) return;
  if (::syscall(SYS_pidfd_send_signal, folder->get(), number, nullptr, 0) != 0 && errno == ENOSYS)
    ::kill(process.number, number);  // Before Linux 5.1.
}

}  // namespace mpid

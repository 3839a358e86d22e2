#include "os/process_table.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "os/clock.hpp"
#include "os/file.hpp"

namespace mpid {
namespace {

/// The fields of a process's `stat`, from index 1 as proc(5) counts them. None if the process is gone.
std::vector<std::string> read_stat(const std::string& folder) {
  const Io<std::string> stat = read_file(folder + "/stat");
  // The second field is a name in brackets, which may itself hold anything.
  const std::size_t name_end = stat ? stat->rfind(')') : std::string::npos;
  if (name_end == std::string::npos) return {};
  const std::size_t name_start = stat->find('(') + 1;
  std::vector<std::string> fields{"", stat->substr(0, stat->find(' ')),
                                  stat->substr(name_start, name_end - name_start)};
  std::istringstream rest(stat->substr(name_end + 1));
  fields.insert(fields.end(), std::istream_iterator<std::string>(rest), {});
  return fields;
}

std::optional<ProcessFacts> read_process(const std::string& folder) {
  const std::vector<std::string> stat = read_stat(folder);
  if (stat.empty()) return std::nullopt;
  // A process whose first thread has ended looks like a zombie.
  if ((stat.at(3) == "Z" || stat.at(3) == "X") && std::stoi(stat.at(20)) <= 1) return std::nullopt;

  std::error_code unreadable;
  return ProcessFacts{.id = {std::stoi(stat.at(1)), std::stoull(stat.at(22))},
                      .parent = std::stoi(stat.at(4)),
                      .name = stat.at(2),
                      .network = std::filesystem::read_symlink(folder + "/ns/net", unreadable)};
}

std::vector<int> children_of(int process) {
  std::vector<int> children;
  const Io<Descriptor> threads = open_folder("/proc/" + std::to_string(process) + "/task");
  const auto names = threads ? list_folder(*threads) : threads.error();
  for (std::size_t index = 0; names && index < names->size(); ++index) {
    std::ifstream listed(threads->name() + "/" + (*names)[index] + "/children");
    children.insert(children.end(), std::istream_iterator<int>(listed), {});
  }
  return children;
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

// It follows the lists of children, since a large host has thousands of other processes.
Seconds cpu_time_below(int process) {
  constexpr std::size_t kFirstTime = 14;  // utime, stime, cutime and cstime
  constexpr std::size_t kLastTime = 17;
  const Seconds tick{1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK))};
  Seconds used{};
  for (const int child : children_of(process)) {
    const std::vector<std::string> stat = read_stat("/proc/" + std::to_string(child));
    for (std::size_t field = kFirstTime; !stat.empty() && field <= kLastTime; ++field)
      used += std::stod(stat.at(field)) * tick;
    used += cpu_time_below(child);
  }
  return used;
}

// The open folder stands for the process, so the signal cannot reach a later one with its number.
void signal_process(const ProcessId& process, int number) {
  const std::string path = "/proc/" + std::to_string(process.number);
  const Io<Descriptor> folder = open_file(path, O_RDONLY | O_DIRECTORY);
  const std::optional<ProcessFacts> found = read_process(path);
  if (!folder || !found || found->id != process) return;
  constexpr long kPidfdSendSignal = 424;  // The headers of Linux 4.18 have no name for it.
  if (::syscall(kPidfdSendSignal, folder->get(), number, nullptr, 0) != 0 && errno == ENOSYS)
    ::kill(process.number, number);  // Before Linux 5.1.
}

}  // namespace mpid

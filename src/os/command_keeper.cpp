#include "os/command_keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/wire.hpp"
#include "os/signals.hpp"
#include "os/spawn.hpp"

namespace mpid {
namespace {

constexpr std::string_view kOfACommand = "command";

struct RelaySignal {
  int number = 0;
  bool only_outside_group = false;
  auto fields() { return std::tie(number, only_outside_group); }
};

void relay(const RelaySignal& signal, pid_t command) {
  const pid_t group = ::getpgid(command);
  if (!signal.only_outside_group) {
    ::kill(command, signal.number);
  } else if (group > 0 && group != ::getpgrp()) {
    ::kill(-group, signal.number);
  }
}

void keep_command(int socket) {
  ::prctl(PR_SET_NAME, kKeeperName.data());
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  const auto report = [&](const CommandKeeper::Report& each) { send_frame(socket, wire::encode(each)); };
  const Descriptor signals = catch_all_signals();
  const auto launch = wire::decode<Launch>(receive_frame(socket));
  if (!launch) return;
  std::ignore = read_signals(signals);  // They came before the command.
  const Io<keeper::SpawnedChild> child = keeper::spawn(*launch, {}, Isolation::kShared, 0);
  if (!child)
    return report(ProcessExit{ProcessExit::Kind::kNotStarted, child.error().number, child.error().call});

  for (pid_t command = child->pid;;) {
    std::array<pollfd, 2> watched{{{socket, POLLIN, 0}, {signals.get(), POLLIN, 0}}};
    ::poll(watched.data(), watched.size(), -1);
    for (const int number : read_signals(signals)) report(SignalSeen{number});
    if (watched[0].revents != 0) {
      const auto signal = wire::decode<RelaySignal>(receive_frame(socket));
      if (!signal) socket = -1;  // Guard is gone.
      if (signal && command != 0) relay(*signal, command);
    }
    int status = 0;
    pid_t ended = 0;
    while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
      if (ended != command) continue;
      command = 0;
      report(WIFEXITED(status) ? ProcessExit{ProcessExit::Kind::kExited, WEXITSTATUS(status)}
                               : ProcessExit{ProcessExit::Kind::kSignalled, WTERMSIG(status)});
    }
    if (ended < 0) return;
  }
}

}  // namespace

Io<CommandKeeper> CommandKeeper::start(const std::vector<std::string>& environment) {
  Io<HelperProcess> helper = start_helper(kKeeperName, std::string(kOfACommand), environment, false);
  if (!helper) return helper.error();
  return CommandKeeper(std::move(helper->socket));
}

void CommandKeeper::launch(const Launch& launch) {
  ensure(!std::exchange(launched_, true), "a command is launched once");
  send_frame(socket_.get(), wire::encode(launch));
}

void CommandKeeper::signal(int number, bool only_outside_group) const {
  send_frame(socket_.get(), wire::encode(RelaySignal{number, only_outside_group}));
}

std::vector<CommandKeeper::Report> CommandKeeper::take_reports() {
  std::vector<Report> reports;
  while (frame_waiting(descriptor())) {
    const std::optional<Report> received = wire::decode<Report>(receive_frame(socket_.get()));
    if (!received) socket_ = {};
    Report report = received.value_or(ProcessExit{});
    if (std::holds_alternative<SignalSeen>(report) || !std::exchange(exited_, true))
      reports.push_back(std::move(report));
  }
  return reports;
}

void serve_if_command_keeper(int argc, char** argv) {
  if (argc != 3 || argv[0] != kKeeperName || argv[2] != kOfACommand) return;
  keep_command(std::atoi(argv[1]));
  ::_exit(EXIT_SUCCESS);
}

}  // namespace mpid

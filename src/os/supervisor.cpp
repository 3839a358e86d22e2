#include "os/supervisor.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>

#include "base/wire.hpp"
#include "os/keeper_protocol.hpp"
#include "os/parcel.hpp"

namespace mpid {

Io<std::unique_ptr<Supervisor>> Supervisor::start(Isolation isolation, const std::string& scratch) {
  Io<HelperProcess> helper =
      start_helper(kKeeperName, std::to_string(::getpgrp()), environment_without_mpi(), true);
  if (!helper) return helper.error();
  send_frame(helper->socket.get(), wire::encode(keeper::Setup{isolation, scratch}));
  return std::unique_ptr<Supervisor>(new Supervisor(std::move(*helper)));
}

Supervisor::~Supervisor() {
  keeper_.socket = {};
  while (::waitpid(keeper_.pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Supervisor::launch(const Launch& launch, const std::vector<int>& given) const {
  ensure(!launch.arguments.empty(), "a launch names a program");
  ensure(given.size() == launch.descriptors.size(), "each descriptor has its number in the child");
  send_frame(descriptor(), wire::encode(keeper::OwnerMessage{launch}));
  for (const int each : given) std::ignore = send_parcel(keeper_.socket, "-", each);
}

void Supervisor::stop() const {
  send_frame(descriptor(), wire::encode(keeper::OwnerMessage{keeper::EndTree{}}));
}

void Supervisor::signal(int number) const {
  send_frame(descriptor(), wire::encode(keeper::OwnerMessage{keeper::ForwardSignal{number}}));
}

std::optional<ProcessExit> Supervisor::wait(Seconds timeout) const {
  constexpr double kLongestPoll = 2e9;
  const int milliseconds = static_cast<int>(std::clamp(std::ceil(timeout.count() * 1e3), 0.0, kLongestPoll));
  pollfd watched{descriptor(), POLLIN, 0};
  if (::poll(&watched, 1, milliseconds) <= 0) return std::nullopt;
  return wire::decode<ProcessExit>(receive_frame(descriptor())).value_or(ProcessExit{});
}

}  // namespace mpid

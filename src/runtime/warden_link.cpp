#include "runtime/warden_link.hpp"

#include <fmt/format.h>
#include <poll.h>

#include "base/wire.hpp"
#include "os/clock.hpp"
#include "os/supervisor.hpp"

namespace mpid {

WardenLink::WardenLink(std::string mark, guard::WardenSetup setup)
    : mark_(std::move(mark)), setup_(setup), process_(start()) {}

Io<HelperProcess> WardenLink::start() {
  constexpr int kMostStarts = 4;
  if (++starts_ > kMostStarts) return IoError{"restart", std::string(guard::kWardenName), ECHILD};
  std::vector<std::string> environment = environment_without_mpi();
  environment.insert(environment.begin(), fmt::format("{}={}", guard::kWardenVariable, mark_));
  Io<HelperProcess> process = start_helper(guard::kWardenName, mark_, environment, true);
  if (process) send_frame(process->socket.get(), wire::encode(setup_));
  return process;
}

void WardenLink::send(const WardenOrder& order) {
  if (const auto* lease = std::get_if<ExtendLease>(&order)) {
    lease_ends_at_ = std::max(lease_ends_at_, std::optional(read_clock().running + lease->length));
    // A warden that is stopped reads nothing. A socket with room for this has room for an EndCommand too.
    pollfd room{descriptor(), POLLOUT, 0};
    if (::poll(&room, 1, 0) <= 0) return;
  } else {
    last_order_ = order;
  }
  send_frame(descriptor(), wire::encode(order));
}

std::vector<WardenLink::Report> WardenLink::take_reports() {
  std::vector<Report> reports;
  while (frame_waiting(descriptor())) {
    if (const std::optional<Report> report = wire::decode<Report>(receive_frame(descriptor()))) {
      reports.push_back(*report);
      continue;
    }
    process_ = start();
    if (lease_ends_at_) send(ExtendLease{*lease_ends_at_ - read_clock().running});
    if (last_order_) send(*last_order_);
  }
  return reports;
}

}  // namespace mpid

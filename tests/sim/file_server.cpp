#include "sim/file_server.hpp"

namespace mpid::sim {

const Fault* Server::active(FaultKind kind, std::uint32_t host, const LockKind* lock,
                            const SystemCall* call) const {
  for (const Fault& fault : scenario.faults) {
    if (fault.kind == kind && fault.at <= world.now() && fault.on_host(host) &&
        (lock == nullptr || fault.on_kind(*lock)) && (call == nullptr || fault.call == *call)) {
      return &fault;
    }
  }
  return nullptr;
}

const Fault* Server::breaks(Guarantee guarantee, std::uint32_t host, LockKind lock) const {
  for (const Fault& fault : scenario.faults) {
    if (fault.at <= world.now() && fault.on_host(host) && fault.breaks({guarantee, lock})) return &fault;
  }
  return nullptr;
}

void Server::drop_locks(const Fault& fault) {
  for (auto& [name, inode] : files) {
    if (inode->file.purpose != Purpose::kRound || !fault.on_kind(inode->file.kind)) continue;
    const bool decides = std::ranges::count(scenario.settings.locks, inode->file.kind) > 0;
    std::erase_if(inode->holdings, [&, &dropped = inode->dropped](const Holding& holding) {
      const bool hit = fault.on_host(holding.host) && holding.free_at == kForever;
      if (hit && decides && dropped.emplace(holding.owner, history.dropped_locks.size()).second)
        history.dropped_locks.push_back({world.now()});
      return hit;
    });
    if (fault.kind == FaultKind::kFilesReplaced) inode = new_inode(inode->file);
  }
}

bool Server::conflicts(const Inode& inode, const Holding& wanted) const {
  return std::ranges::any_of(inode.holdings, [&](const Holding& held) {
    return held.owner != wanted.owner && held.free_at > world.now() && held.overlaps(wanted) &&
           !(held.shared && wanted.shared);
  });
}

void Server::release(Inode& inode, const Holding& range, Seconds delay) const {
  std::vector<Holding> kept;
  for (const Holding& held : inode.holdings) {
    const auto keep = [&](std::uint64_t first, std::uint64_t end, Seconds free_at) {
      if (first < end && free_at > world.now())
        kept.push_back({held.owner, held.host, held.domain, first, end, held.shared, free_at});
    };
    if (held.owner != range.owner || !held.overlaps(range)) {
      keep(held.first, held.end, held.free_at);
      continue;
    }
    keep(held.first, range.first, held.free_at);
    keep(range.end, held.end, held.free_at);
    keep(std::max(held.first, range.first), std::min(held.end, range.end),
         std::min(held.free_at, world.now() + delay));
  }
  inode.holdings = std::move(kept);
}

}  // namespace mpid::sim

#include "sim/witness_mount.hpp"

#include <fmt/format.h>

namespace mpid::sim {
namespace {

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

}  // namespace

WitnessMount::Client& WitnessMount::mount(std::uint32_t host) {
  return *(client_of_host[host] = &clients.emplace_back(Client{++last_number}));
}

void WitnessMount::for_each_holding(const Process& owner, const std::function<void(Holding&)>& change) {
  for (const auto& [path, node] : nodes) {
    for (Holding& holding : node->holdings) {
      if (holding.owner == &owner) change(holding);
    }
  }
}

Io<Done> ModelWitnessDisk::enter(const std::string& call, const std::string& path) {
  World& world = process_.world;
  const Seconds stall = std::max(Seconds{0}, client().stalled_until - world.now());
  if (!Fiber::sleep(stall + world.delay(mount_.call_time, Pace::kBursty))) return IoError{call, path, EINTR};
  if (world.traced) world.note(name_, fmt::format("{} {}", call, path));
  return Done{};
}

// The folder of witnesses is the one name that a client looks for afresh.
Io<ModelWitnessDisk::NodePointer> ModelWitnessDisk::find(const std::string& call, const std::string& path) {
  if (const Io<Done> entered = enter(call, path); !entered) return entered.error();
  const auto found = mount_.nodes.find(path);
  if (found != mount_.nodes.end() && !client().missed_names.contains(path)) return found->second;
  if (!path.ends_with(kWitnessesFolder)) client().missed_names.insert(path);
  return IoError{call, path, ENOENT};
}

Io<ModelWitnessDisk::NodePointer> ModelWitnessDisk::make(const std::string& call, const std::string& path) {
  if (const Io<Done> entered = enter(call, path); !entered) return entered.error();
  if (mount_.nodes.contains(path)) return IoError{call, path, EEXIST};
  if (!path.ends_with(kWitnessesFolder)) {
    const auto parent = mount_.nodes.find(parent_of(path));
    if (parent == mount_.nodes.end()) return IoError{call, path, ENOENT};
    if (parent->second->owner != user_ && !parent->second->everyone_writes)
      return IoError{call, path, EACCES};
  }
  return mount_.nodes[path] =
             std::make_shared<WitnessMount::Node>(WitnessMount::Node{user_, ++mount_.last_number});
}

FileFacts ModelWitnessDisk::facts(const WitnessMount::Node& node) const {
  return {node.owner, fmt::format("{}:{}", client().device, node.number)};
}

std::vector<std::string> ModelWitnessDisk::names_in(const std::string& path) const {
  const std::string prefix = path + '/';
  std::vector<std::string> names;
  for (auto each = mount_.nodes.lower_bound(prefix);
       each != mount_.nodes.end() && each->first.starts_with(prefix); ++each) {
    if (each->first.find('/', prefix.size()) == std::string::npos)
      names.push_back(each->first.substr(prefix.size()));
  }
  return names;
}

Io<Surroundings> ModelWitnessDisk::look_around() {
  if (const Io<Done> entered = enter("look around", directory_); !entered) return entered.error();
  found_ = &client();
  Surroundings around{.folders = {directory_},
                      .mount = {.type = "model", .device = found_->device},
                      .on_held_mount = held_ == nullptr || held_ == found_};
  if (directory_ != kParentFolder) around.folders.emplace_back(kParentFolder);
  return around;
}

Io<Listing> ModelWitnessDisk::list(const std::string& path, std::size_t most) {
  const Io<NodePointer> folder = find("list", path);
  if (!folder) return folder.error();
  auto& [expiry, listing] = client().listings[path];
  if (const Seconds now = process_.world.now(); now >= expiry) {
    expiry = now + client().cache_time;
    listing = {(*folder)->owner, names_in(path)};
    listing.names.resize(std::min(listing.names.size(), most));
  }
  const WitnessPaths witness{parent_of(path)};
  if (path == witness.answers() && has_ignored_lock_in(witness.folder) &&
      std::ranges::count(listing.names, last_name_made_in_[witness.questions()]) > 0)
    mount_.saw_own_fault_at.try_emplace(name_, process_.world.now());
  return listing;
}

bool ModelWitnessDisk::has_ignored_lock_in(const std::string& folder) const {
  const auto is_ignored = [&](const auto& held) { return held.owner == &process_ && held.ignored; };
  return std::ranges::any_of(open_, [&](const auto& entry) {
    return parent_of(entry.first) == folder && std::ranges::any_of(entry.second.node->holdings, is_ignored);
  });
}

Io<FileFacts> ModelWitnessDisk::stat(const std::string& path) {
  const Io<NodePointer> node = find("stat", path);
  return node ? Io<FileFacts>(facts(**node)) : node.error();
}

Io<Done> ModelWitnessDisk::make_folder(const std::string& path, Writers writers) {
  const Io<NodePointer> folder = make("mkdir", path);
  if (!folder) return folder.error();
  (*folder)->everyone_writes = writers == Writers::kEveryone;
  return Done{};
}

Io<Done> ModelWitnessDisk::rename(const std::string& from, const std::string& to) {
  const Io<NodePointer> node = find("rename", from);
  if (!node) return node.error();
  if (!mount_.nodes.contains(parent_of(to))) return IoError{"rename", to, ENOENT};
  mount_.nodes[to] = *node;
  mount_.nodes.erase(from);
  return Done{};
}

Io<Done> ModelWitnessDisk::remove(const std::string& path) {
  const Io<NodePointer> node = find("remove", path);
  if (!node) return node.error();
  if (!names_in(path).empty()) return IoError{"remove", path, ENOTEMPTY};
  mount_.nodes.erase(path);
  return Done{};
}

Io<FileFacts> ModelWitnessDisk::create(const std::string& path, const std::string& content) {
  const Io<NodePointer> node = make("create", path);
  if (!node) return node.error();
  if (found_ != &client()) return IoError{"create", path, EXDEV};
  (*node)->content = content;
  last_name_made_in_[parent_of(path)] = path.substr(path.rfind('/') + 1);
  ensure(open_.emplace(path, OpenFile{*node, &client()}).second, "a file is open once");
  return facts(**node);
}

Io<FileFacts> ModelWitnessDisk::open(const std::string& path) {
  const Io<NodePointer> node = find("open", path);
  if (!node) return node.error();
  if (found_ != &client()) return IoError{"open", path, EXDEV};
  ensure(open_.emplace(path, OpenFile{*node, &client()}).second, "a file is open once");
  return facts(**node);
}

Io<std::string> ModelWitnessDisk::read(const std::string& path) {
  const Io<Done> entered = enter("read", path);
  return entered ? Io<std::string>(open_.at(path).node->content) : entered.error();
}

void ModelWitnessDisk::release(WitnessMount::Node& node, std::optional<LockKind> kind) const {
  std::erase_if(node.holdings, [&](const WitnessMount::Holding& held) {
    return held.owner == &process_ && held.kind == kind.value_or(held.kind);
  });
}

Io<Done> ModelWitnessDisk::lock(const std::string& path, LockKind kind, LockMode mode) {
  const std::string call =
      std::array{"exclusive lock", "shared lock", "unlock"}.at(static_cast<std::size_t>(mode));
  if (Io<Done> entered = enter(call, path); !entered) return entered;
  const OpenFile& file = open_.at(path);
  if (mode == LockMode::kUnlocked) return release(*file.node, kind), Done{};
  const WitnessMount::Holding wanted{&process_, file.client, kind, mode == LockMode::kShared,
                                     !file.client->local.contains(kind)};
  std::vector<WitnessMount::Holding>& holdings = file.node->holdings;
  // A client does not ask the server for a lock that it thinks it has.
  if (std::ranges::any_of(holdings,
                          [&](const auto& held) { return held.owner == &process_ && held.kind == kind; }))
    return Done{};
  const auto conflicts = [&](const WitnessMount::Holding& held) {
    return held.kind == kind && !(held.shared && wanted.shared) &&
           (!held.owner->halted() || held.outlives_owner) &&
           (held.client == wanted.client || (held.at_server && wanted.at_server));
  };
  if (file.client->refuses_all || std::ranges::any_of(holdings, conflicts)) {
    process_.world.note(name_, "  refused");
    return IoError{call, path, EAGAIN};
  }
  for (WitnessMount::Holding& held : holdings)
    held.ignored = held.ignored || (held.kind == kind && !wanted.shared && wanted.at_server);
  holdings.push_back(wanted);
  return Done{};
}

Io<Done> ModelWitnessDisk::close(const std::string& path) {
  if (!open_.contains(path)) return Done{};
  Io<Done> entered = enter("close", path);
  release(*open_.extract(path).mapped().node, std::nullopt);
  return entered;
}

}  // namespace mpid::sim

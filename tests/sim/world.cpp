#include "sim/world.hpp"

#include <fmt/format.h>

#include <bit>

namespace mpid::sim {

Target Target::random(Dice& dice, int most_nodes) {
  Target target;
  const int nodes = dice.between(2, most_nodes);
  for (int index = 0; index < nodes; ++index) {
    Node& node = target.nodes.emplace_back();
    node.outputs.resize(dice.between(index == 0 ? 1 : 0, 3));
    for (int& output : node.outputs) output = dice.between(0, nodes - 1);
    if (dice.one_in(4))
      node.finding = static_cast<campaign::FindingKind>(dice.below(campaign::kFindingTypes.size()));
  }
  return target;
}

// A finding has no second pass, unless it is only cramped. So nothing hides the outputs of one.
void Target::instrument(Dice& dice) {
  newer_handshake = dice.one_in(2);
  persistent = dice.one_in(3);
  flaky_server = dice.one_in(3);
  const int last = static_cast<int>(nodes.size()) - 1;
  for (int index = 0; index <= last; ++index) {
    Node& node = nodes[index];
    node.edge = dice.one_in(2) ? index : dice.between(0, last) / 8;
    node.hits = dice.among<std::uint8_t>({1, 1, 1, 4, 7, 200});
    if (dice.one_in(6)) node.replayed = static_cast<Replayed>(dice.between(1, 3));
    if (node.finding && node.finding != campaign::FindingKind::kCramped) continue;
    if (dice.one_in(5)) node.solve_time = Seconds{dice.among({0.3, 0.6})};
    if (const int other = dice.between(0, last); dice.one_in(3) && !nodes[other].finding)
      node.solves_like = other;
  }
}

std::set<Digest> Target::reachable(std::vector<int> from) const {
  std::set<Digest> reached;
  while (!from.empty()) {
    const int node = from.back();
    from.pop_back();
    if (!reached.insert(input(node).hash).second) continue;
    from.insert(from.end(), nodes.at(node).outputs.begin(), nodes.at(node).outputs.end());
  }
  return reached;
}

std::set<Digest> CampaignFolder::done() const {
  std::set<Digest> inputs;
  for (const auto& [start, record] : journals) inputs.insert(record.input);
  return inputs;
}

Seconds World::delay(Seconds limit, Pace pace) {
  if (pace == Pace::kFixed) return limit;
  return dice.up_to(pace == Pace::kBursty && !dice.one_in(10) ? limit / 100 : limit);
}

bool World::run_until(const std::function<bool()>& done) {
  const Seconds limit = now_ + Seconds{10000};
  for (int steps = 0; !done(); ++steps) {
    if (agenda_.empty() || now_ > limit || steps > 20'000'000) return false;
    const auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }
  return true;
}

void World::run_for(Seconds length) {
  bool over = false;
  at(now_ + length, [&] { over = true; });
  run_until([&] { return over; });
}

bool World::corpus_covers(int node) const {
  const Target::Node& wanted = target.nodes.at(node);
  return std::ranges::any_of(folder.nodes, [&](const auto& stored) {
    const Target::Node& other = target.nodes.at(stored.second);
    const bool both_exit = wanted.replayed == Target::Replayed::kExits && other.replayed == wanted.replayed;
    return stored.second == node || (both_exit && other.edge == wanted.edge &&
                                     std::bit_width(other.hits) == std::bit_width(wanted.hits));
  });
}

void World::note(std::string_view who, const std::string& what) {
  if (traced) trace += fmt::format("{:9.3f}  {:<8}  {}\n", now_.count(), who, what);
}

void World::require(bool holds, std::string_view promise) {
  if (holds) return;
  broken.emplace_back(promise);
  note("BROKEN", broken.back());
}

}  // namespace mpid::sim

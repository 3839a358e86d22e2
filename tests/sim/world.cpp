#include "sim/world.hpp"

#include <fmt/core.h>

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

void World::note(std::string_view who, const std::string& what) {
  if (traced) trace += fmt::format("{:9.3f}  {:<8}  {}\n", now_.count(), who, what);
}

void World::require(bool holds, std::string_view promise) {
  if (holds) return;
  broken.emplace_back(promise);
  note("BROKEN", broken.back());
}

}  // namespace mpid::sim

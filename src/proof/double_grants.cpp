#include "proof/double_grants.hpp"

#include <algorithm>

namespace mpid {

bool DoubleGrants::OfMount::overruled() const {
  return std::ranges::all_of(steps, [](const auto& each) { return each.second == Step::kOverruled; });
}

void DoubleGrants::note_answer(const Testimony& testimony, const std::set<LockKind>& retried) {
  OfMount& shown = by_mount_.try_emplace(testimony.card, OfMount{testimony}).first->second;
  for (const LockKind kind : testimony.granted_twice) shown.steps.try_emplace(kind, Step::kStanding);
  for (const LockKind kind : retried) shown.steps.at(kind) = Step::kOverruled;
  shown.testimony.granted_twice.clear();
  for (const auto& [kind, step] : shown.steps) shown.testimony.granted_twice.push_back(kind);
}

void DoubleGrants::note_refusal() {
  for (auto& [card, shown] : by_mount_) {
    for (auto& [kind, step] : shown.steps) step = std::max(step, Step::kDisputed);
  }
}

std::set<LockKind> DoubleGrants::disputed_among(const Testimony& grants) const {
  std::set<LockKind> disputed;
  const auto shown = by_mount_.find(grants.card);
  if (shown == by_mount_.end()) return disputed;
  for (const auto& [kind, step] : shown->second.steps) {
    if (step == Step::kDisputed && std::ranges::count(grants.granted_twice, kind) > 0) disputed.insert(kind);
  }
  return disputed;
}

}  // namespace mpid

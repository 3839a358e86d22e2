#include "proof/double_grants.hpp"

#include "unit/catch.hpp"

namespace mpid {
namespace {

using Kinds = std::set<LockKind>;
using enum LockKind;

Testimony grants(const std::string& host, std::vector<LockKind> kinds) {
  return {.card = {.host = host}, .granted_twice = std::move(kinds)};
}

TEST_CASE("a double grant can be retried only after a refusal that follows it") {
  DoubleGrants shown;
  const Testimony flock = grants("b", {kFlock});
  shown.note_refusal();
  shown.note_answer(flock, {});
  CHECK(shown.disputed_among(flock).empty());
  shown.note_refusal();
  CHECK(shown.disputed_among(flock) == Kinds{kFlock});
  CHECK(shown.disputed_among(grants("c", {kFlock})).empty());
  CHECK_FALSE(shown.by_mount().at({"b"}).overruled());
  shown.note_answer(flock, {kFlock});
  CHECK(shown.by_mount().at({"b"}).overruled());
}

TEST_CASE("a kind that is new in a retry needs a refusal and a retry of its own") {
  DoubleGrants shown;
  const Testimony both = grants("b", {kFlock, kPosix});
  shown.note_answer(grants("b", {kFlock}), {});
  shown.note_refusal();
  shown.note_answer(both, shown.disputed_among(both));
  CHECK_FALSE(shown.by_mount().at({"b"}).overruled());
  CHECK(shown.by_mount().at({"b"}).testimony.granted_twice == both.granted_twice);
  shown.note_refusal();
  CHECK(shown.disputed_among(grants("b", {kFlock})).empty());
  shown.note_answer(both, shown.disputed_among(both));
  CHECK(shown.by_mount().at({"b"}).overruled());
}

}  // namespace
}  // namespace mpid

// A race between a control and a run that the simulator's campaigns seldom meet.
#include "campaign/vetting.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

TEST_CASE("a brief control does not vouch for an engine crash that came in after it was sent") {
  constexpr Rank kWorker = 1;
  const MasterConfig config{.workers = {kWorker}};
  const RunReport works{.input = sha256("control"), .control = true, .evidence = TargetEvidence::kWorks};
  const Symptom crash{.kind = FindingKind::kEngineCrash};
  Vetting vetting(config);
  Actions out;
  vetting.learn({Controls::Kind::kProven, {works.input}});
  vetting.ran(kWorker, {}, {}, {}, out);
  REQUIRE(vetting.take_control(kWorker, false, {}));
  CHECK(vetting.control_is_brief(kWorker));

  vetting.ran(kWorker, {.symptom = crash}, {.evidence = TargetEvidence::kWrote, .symptom = crash}, {}, out);
  CHECK(vetting.control_ran(kWorker, works, out).fair.empty());
  REQUIRE(vetting.take_control(kWorker, false, {}));
  CHECK_FALSE(vetting.control_is_brief(kWorker));
  CHECK(vetting.control_ran(kWorker, works, out).fair.size() == 2);
}

}  // namespace
}  // namespace mpid::campaign

#include "proof/participant.hpp"

#include "unit/catch.hpp"
#include "unit/proof/two_hosts.hpp"

namespace mpid {
namespace {

struct ProvedMaster {
  ProvedMaster() {
    receive({header(0), BeginGeneration{}});
    receive({header(0), GenerationResult{}});
  }

  ProofActions receive(const ProofRequest& request) {
    ProofActions out;
    master.receive(request, "", {}, out);
    return out;
  }

  Participant master{kConfig};
};

TEST_CASE_METHOD(ProvedMaster,
                 "a master accepts exactly its next generation of its own job, and counts the rest") {
  ProofConfig other_start = kConfig;
  other_start.start_id = "other";
  ProofConfig other_settings = kConfig;
  other_settings.timeout = Seconds{31};
  for (const Header& wrong :
       {header(0), header(2), header(1, 1), header(1, 0, other_start), header(1, 0, other_settings)}) {
    CHECK(receive({wrong, BeginGeneration{}}).empty());
  }
  CHECK(master.dropped() == 5);
  CHECK(receive({header(1), BeginGeneration{}}).size() == 1);
  CHECK(receive({header(0, 1), PhaseRequest{}}).empty());
  CHECK(receive({header(1, 1), PhaseRequest{}}).size() == 1);
  CHECK(receive({header(1, 1), PhaseRequest{}}).empty());
  CHECK(master.dropped() == 7);
}

TEST_CASE_METHOD(ProvedMaster, "a renewal that a stop cuts short is neither a success nor a failure") {
  const std::optional<RenewalMetrics> before = master.metrics();
  receive({header(1), BeginGeneration{}});
  CHECK(master.metrics() != before);
  master.halt();
  CHECK(master.metrics() == before);
}

}  // namespace
}  // namespace mpid

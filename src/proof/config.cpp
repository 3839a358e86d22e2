#include "proof/config.hpp"

#include "base/wire.hpp"

namespace mpid {

Digest ProofConfig::token(Generation generation) const {
  return sha256(wire::encode(std::string("symcc-cluster-lock-token-v1"), generation, *this));
}

Digest ProofConfig::signature(Generation generation, const Digest& members, const CallTally& calls) const {
  return sha256(wire::encode(std::string("symcc-cluster-lock-signature-v1"), policy.epoch, generation,
                             members, calls.counts()));
}

Digest ProofConfig::transcript(Generation generation, const Digest& members,
                               const std::vector<LockCounts>& locks) const {
  return sha256(wire::encode(std::string("symcc-cluster-lock-transcript-v1"), policy.epoch, generation,
                             members, locks));
}

}  // namespace mpid

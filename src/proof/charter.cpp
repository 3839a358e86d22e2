#include "proof/charter.hpp"

#include "base/wire.hpp"

namespace mpid {

Digest Charter::token(Generation generation) const {
  return sha256(wire::encode(std::string("symcc-cluster-lock-token-v1"), generation, *this));
}

Digest Charter::transcript(Generation generation, const Digest& members,
                           const std::vector<LockCounts>& locks) const {
  return sha256(wire::encode(std::string("symcc-cluster-lock-transcript-v1"), policy.epoch, generation,
                             members, locks));
}

}  // namespace mpid

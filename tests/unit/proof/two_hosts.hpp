// A job of two masters on two hosts, for tests of the proof's parts.
#pragma once

#include "proof/config.hpp"
#include "proof/messages.hpp"

namespace mpid {

inline const ProofConfig kConfig{.policy = {sha256("epoch"), Seconds{60}},
                                 .start_id = "start",
                                 .timeout = Seconds{30},
                                 .ring = {2, 2, 32},
                                 .kinds = {LockKind::kFlock}};
inline const Topology kTwoHosts{{{0, 0, "a"}, {1, 1, "b"}}, 2};

inline Header header(Generation generation, std::uint32_t phase = 0, const ProofConfig& config = kConfig) {
  return {config.policy.epoch, generation, config.token(generation), phase};
}

}  // namespace mpid

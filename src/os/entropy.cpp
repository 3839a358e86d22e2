#include "os/entropy.hpp"

#include <sodium.h>

#include "base/ensure.hpp"

namespace mpid {

Digest random_digest() {
  ensure(sodium_init() >= 0, "libsodium starts");
  Digest digest;
  randombytes_buf(digest.bytes.data(), digest.bytes.size());
  return digest;
}

std::string random_name() { return random_digest().hex().substr(0, 16); }

}  // namespace mpid

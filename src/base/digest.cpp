#include "base/digest.hpp"

#include <sodium.h>

namespace mpid {

std::optional<Digest> Digest::from_hex(std::string_view text) {
  Digest digest;
  if (text.size() != 2 * digest.bytes.size()) return std::nullopt;
  const int status = sodium_hex2bin(digest.bytes.data(), digest.bytes.size(), text.data(), text.size(),
                                    nullptr, nullptr, nullptr);
  return status == 0 ? std::optional(digest) : std::nullopt;
}

std::string Digest::hex() const {
  std::array<char, 2 * sizeof(bytes) + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
}

std::uint64_t Digest::prefix() const {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < sizeof(value); ++i) value = value << 8U | bytes[i];
  return value;
}

Digest sha256(std::string_view content) {
  Digest digest;
  crypto_hash_sha256(digest.bytes.data(), reinterpret_cast<const unsigned char*>(content.data()),
                     content.size());
  return digest;
}

}  // namespace mpid

#include "campaign/digest_table.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

TEST_CASE("a table finds what was added and nothing else, however its hashes are spread") {
  struct Entry {
    Digest hash;
  };
  const std::size_t shared_bytes = GENERATE(0, 1, 4, 8);
  const auto shared_value = static_cast<std::uint8_t>(GENERATE(0, 255));
  const auto hash_of = [&](int number) {
    Digest hash = sha256(std::to_string(number));
    std::fill_n(hash.bytes.begin(), shared_bytes, shared_value);
    return hash;
  };
  DigestTable<Entry> table;
  for (int number = 0; number < 3000; number += 2) table.add({hash_of(number % 2000)});
  table.sort([](std::uint64_t) {});
  for (int number = 0; number < 2000; ++number) {
    const Entry* found = table.find(hash_of(number));
    REQUIRE((found != nullptr) == (number % 2 == 0));
    REQUIRE((found == nullptr || found->hash == hash_of(number)));
  }
}

}  // namespace
}  // namespace mpid::campaign

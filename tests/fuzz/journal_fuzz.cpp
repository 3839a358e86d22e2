// A libFuzzer target for the reader of journals.
#include "base/ensure.hpp"
#include "base/wire.hpp"
#include "fuzz/journal_property.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mpid;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  ensure(campaign::journal_is_read_faithfully(bytes), "raw bytes are read faithfully");

  // A fuzzer cannot guess a checksum, so the same bytes are also tried with the right ones.
  constexpr std::size_t kBodyBytes = campaign::kRecordBytes - sizeof(std::uint64_t);
  std::string sealed;
  for (std::size_t at = 0; at < size; at += kBodyBytes) {
    const std::string_view body = bytes.substr(at, kBodyBytes);
    sealed.append(body).append(wire::encode(sha256(body).prefix()));
  }
  ensure(campaign::journal_is_read_faithfully(sealed), "bytes with checksums are read faithfully");
  return 0;
}

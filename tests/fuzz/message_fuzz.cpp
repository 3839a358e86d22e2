// A libFuzzer target for the reader of messages.
#include "base/ensure.hpp"
#include "fuzz/message_property.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mpid::ensure(mpid::message_is_read_faithfully({reinterpret_cast<const char*>(data), size}),
               "any bytes are read faithfully");
  return 0;
}

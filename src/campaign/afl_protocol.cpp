#include "campaign/afl_protocol.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "campaign/bit_set.hpp"
#include "campaign/target.hpp"

namespace mpid::campaign::afl {
namespace {

constexpr std::uint32_t kClassicMapSize = 65536;

// The older handshake is one word.
constexpr std::uint32_t kOldError = 0xf800008f;
constexpr std::uint32_t kOldHasMapSize = 0xc0000001;
constexpr std::uint32_t kOldMapSizeBits = 0x00fffffe;

// The newer one is a hello, options, their values, and the hello again.
constexpr std::uint32_t kHello = 0x41464c01;  // "AFL" and a version
constexpr std::uint32_t kNewError = 0xeffe0000;
constexpr std::uint32_t kOptionMapSize = 0x1;
constexpr std::uint32_t kOptionSharedInput = 0x2;
constexpr std::uint32_t kOptionDictionary = 0x800;

constexpr std::uint32_t kErrorMapSize = 1;

constexpr std::uint32_t kSignalBits = 0x7f;  // Of a wait status. All are set if the child has stopped.

std::optional<std::uint32_t> word_at(std::string_view bytes, std::size_t offset) {
  if (bytes.size() < offset + kWordBytes) return std::nullopt;
  std::uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, kWordBytes);
  return word;
}

std::string refusal(std::uint32_t error) {
  return error == kErrorMapSize ? fmt::format("needs a map of more than {} MiB", kLargestMap >> 20U)
                                : fmt::format("cannot attach its map (error {} of AFL++)", error);
}

Result<Greeting, std::string> read_options(std::string_view bytes) {
  Greeting greeting{.reply = ~kHello};
  std::size_t offset = kWordBytes;
  const auto next = [&] { return word_at(bytes, std::exchange(offset, offset + kWordBytes)).value_or(0); };
  const std::uint32_t options = next();
  if ((options & ~(kOptionMapSize | kOptionDictionary)) == kOptionSharedInput)
    return std::string("takes its input from shared memory only");
  if ((options & ~(kOptionMapSize | kOptionDictionary)) != 0)
    return fmt::format("asks for options that this release does not know ({:#x})", options);
  greeting.map_size = (options & kOptionMapSize) != 0 ? next() : kClassicMapSize;
  const std::uint32_t dictionary = (options & kOptionDictionary) != 0 ? next() : 0;
  offset += dictionary;
  const std::uint32_t last = next();
  if (offset > bytes.size()) return greeting;
  if (last != kHello) return std::string("breaks off its greeting");
  if (greeting.map_size > kLargestMap) return refusal(kErrorMapSize);
  greeting.length = offset;
  return greeting;
}

}  // namespace

Result<Greeting, std::string> read_greeting(std::string_view bytes) {
  if (bytes.size() < kWordBytes) return Greeting{};
  const std::uint32_t first = word_at(bytes, 0).value();
  if (first == kHello) return read_options(bytes);
  if (first >> 8U == kHello >> 8U)
    return fmt::format("has version {} of the handshake, which this release does not know", first & 0xffU);
  if ((first & 0xffff0000) == kNewError) return refusal(first & 0xffffU);
  if ((first & kOldError) == kOldError) return refusal(first >> 8U & 0xffffU);
  const bool has_size = (first & kOldHasMapSize) == kOldHasMapSize;
  return Greeting{.length = kWordBytes,
                  .map_size = has_size ? ((first & kOldMapSizeBits) >> 1U) + 1 : kClassicMapSize};
}

std::optional<ChildEnd> read_child_end(std::string_view bytes) {
  const std::optional<std::uint32_t> status = word_at(bytes, kWordBytes);
  if (!status) return std::nullopt;
  const std::uint32_t signal = *status & kSignalBits;
  if (signal == kSignalBits) return ChildEnd{{ProcessExit::Kind::kExited, 0}, true};
  if (signal != 0) return ChildEnd{{ProcessExit::Kind::kSignalled, static_cast<int>(signal)}};
  return ChildEnd{{ProcessExit::Kind::kExited, static_cast<int>(*status >> 8U & 0xffU)}};
}

// The driver for a libFuzzer harness has the mark too, but with several arguments it starts no server.
bool defers_start(std::string_view program, std::size_t arguments) {
  const auto has = [&](std::string_view text) { return program.find(text) != std::string_view::npos; };
  return has("##SIG_AFL_DEFER_FORKSRV##") && (arguments <= 1 || !has("LLVMFuzzerTestOneInput"));
}

std::vector<std::string> server_environment(std::vector<std::string> inherited, int map_id, bool deferred) {
  std::erase_if(inherited, [](std::string_view variable) {
    return variable.starts_with("__AFL_") || variable.starts_with("AFL_MAP_SIZE=") ||
           variable.starts_with("AFL_OLD_FORKSERVER=") || variable.starts_with("AFL_DUMP_MAP_SIZE=");
  });
  // As under afl-fuzz, symbols are looked up once, and not in every child.
  const auto binds_lazily = [](std::string_view variable) { return variable.starts_with("LD_BIND_LAZY="); };
  if (std::ranges::none_of(inherited, binds_lazily)) inherited.emplace_back("LD_BIND_NOW=1");
  // Also as there, a huge allocation fails and is no crash.
  add_default_option(inherited, "ASAN_OPTIONS", "allocator_may_return_null", 1);
  // With this the server reports a child that stops. Newer builds for persistent mode stop in any case.
  inherited.emplace_back("__AFL_PERSISTENT=1");
  if (deferred) inherited.emplace_back("__AFL_DEFER_FORKSRV=1");
  inherited.push_back(fmt::format("__AFL_SHM_ID={}", map_id));
  inherited.push_back(fmt::format("AFL_MAP_SIZE={}", kLargestMap));
  return inherited;
}

}  // namespace mpid::campaign::afl

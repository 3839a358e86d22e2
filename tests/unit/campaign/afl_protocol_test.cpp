#include "campaign/afl_protocol.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign::afl {
namespace {

constexpr std::uint32_t kHello = 0x41464c01;

std::string words(const std::vector<std::uint32_t>& all) {
  return {reinterpret_cast<const char*>(all.data()), all.size() * kWordBytes};
}

TEST_CASE("the older greeting is one word, with or without the size of the map") {
  CHECK(read_greeting(words({0}))->map_size == 65536);
  CHECK(read_greeting(words({0xc20007cf}))->map_size == 1000);
  const Greeting with_dictionary = *read_greeting(words({0xd2ffffff}));
  CHECK((with_dictionary.map_size == 8U << 20U && with_dictionary.length == 4 && !with_dictionary.reply));
}

TEST_CASE("the newer greeting awaits a reply, and is complete only at its last byte") {
  const std::string greeting = words({kHello, 0x801, 1004, 5}) + "\4word" + words({kHello});
  for (std::size_t size = 0; size < greeting.size(); ++size) {
    const Greeting part = *read_greeting(greeting.substr(0, size));
    REQUIRE(part.length == 0);
    REQUIRE(part.reply == (size < 4 ? std::nullopt : std::optional(0xbeb9b3feU)));
  }
  CHECK(read_greeting(greeting)->length == greeting.size());
  CHECK(read_greeting(greeting)->map_size == 1004);
  CHECK(read_greeting(words({kHello, 0, kHello}))->map_size == 65536);
}

TEST_CASE("a greeting that cannot be served says why") {
  const auto [greeting, reason] = GENERATE(table<std::string, std::string>({
      {words({0xf800018f}), "more than 8 MiB"},
      {words({0xeffe0001}), "more than 8 MiB"},
      {words({kHello, 1, 9U << 20U, kHello}), "more than 8 MiB"},
      {words({0xf800088f}), "error 8"},
      {words({kHello + 1}), "version 2"},
      {words({kHello, 3}), "shared memory"},
      {words({kHello, 5}), "0x5"},
      {words({kHello, 1, 8, 0}), "breaks off"},
  }));
  CHECK(read_greeting(greeting).error().find(reason) != std::string::npos);
}

TEST_CASE("a child's wait status tells an exit from a signal, and both from a pause") {
  CHECK_FALSE(read_child_end(words({77, 0}).substr(0, 7)));
  const ChildEnd exited = read_child_end(words({77, 3U << 8U})).value();
  CHECK((exited.exit.kind == ProcessExit::Kind::kExited && exited.exit.code == 3 && !exited.paused));
  const ProcessExit dumped = read_child_end(words({77, 0x8b})).value().exit;
  CHECK((dumped.kind == ProcessExit::Kind::kSignalled && dumped.code == SIGSEGV));
  const ChildEnd stopped = read_child_end(words({77, 0x137f})).value();
  CHECK((stopped.exit.kind == ProcessExit::Kind::kExited && stopped.exit.code == 0 && stopped.paused));
}

TEST_CASE("a server gets our map, whatever an outer afl-fuzz has set") {
  const std::vector<std::string> wanted{"LD_BIND_LAZY=1", "ASAN_OPTIONS=allocator_may_return_null=1",
                                        "__AFL_PERSISTENT=1", "__AFL_SHM_ID=7", "AFL_MAP_SIZE=8388608"};
  CHECK(server_environment({"__AFL_SHM_ID=1", "__AFL_DEFER_FORKSRV=1", "LD_BIND_LAZY=1", "AFL_MAP_SIZE=9"},
                           7) == wanted);
}

}  // namespace
}  // namespace mpid::campaign::afl

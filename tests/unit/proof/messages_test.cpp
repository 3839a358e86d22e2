#include "fuzz/message_property.hpp"
#include "unit/catch.hpp"
#include "unit/mangle.hpp"

namespace mpid {
namespace {

std::vector<Message> samples() {
  const Heading heading{sha256("epoch"), 7, sha256("token"), 2};
  const Task task{Duty::kReacquire, {LockKind::kOfd, Purpose::kFresh, 9}};
  const Error error{Stage::kRenewal, Category::kLockLost, 7, 3, "node3", LockKind::kPosix, EIO, "gone", 1};
  const Capability capability{{"nfs", "server:/", "rw", "/mnt", 5}, {{ProbeCheck::kHardLink, true}}};
  return {Summons{heading},
          Membership{heading, {capability, "node3", "boot", LocalError{"why"}}},
          Order{heading, sha256("members"), {task, task}},
          Findings{heading, {{task, Surprise::kRefused, EAGAIN, "lock"}}},
          Excuse{heading, "open"},
          Ruling{heading, error},
          Keepalive{WorkCounts{.runs = 4}},
          StopRequest{StopReason::kFailure, error},
          Farewell{.metrics = RenewalMetrics{.interval = Seconds{0.12}}, .errors = {error}},
          Work{std::string("a\0b", 3)}};
}

TEST_CASE("a message is read back whole, and refused if it is cut or extended") {
  for (const Message& message : samples()) {
    const std::string bytes = encode(message);
    CHECK(encode(decode_message(bytes).value_or(Leave{})) == bytes);
    CHECK_FALSE(decode_message(bytes + '\0'));
    for (std::size_t size = 0; size < bytes.size(); ++size)
      REQUIRE_FALSE(decode_message(bytes.substr(0, size)));
  }
}

TEST_CASE("a damaged message is refused, or read as exactly what it says") {
  std::mt19937_64 random(1);
  for (const Message& message : samples()) {
    const std::string sound = encode(message);
    for (int i = 0; i < 500; ++i) REQUIRE(message_is_read_faithfully(mangle(sound, random)));
  }
}

}  // namespace
}  // namespace mpid

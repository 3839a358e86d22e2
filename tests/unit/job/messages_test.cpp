#include "fuzz/message_property.hpp"
#include "unit/catch.hpp"
#include "unit/mangle.hpp"

namespace mpid {
namespace {

std::vector<campaign::Message> campaign_samples() {
  using namespace campaign;
  const Input input = Input::of(std::string("a\0b", 3));
  const Error fault{.category = Category::kTarget, .detail = "why"};
  const Queued queued{input.hash, input.hash, Bucket::kHangs,       Priority::kNewEdge,
                      2,          true,       ReplayFinding::kCrash};
  const Bits bits{{1, 2}, {7, 1U << 31U}};
  const Symptom symptom{FindingKind::kHang, "a", 9, "b", "c", 3};
  return {Assign{input, true, true, true, true, true, true, Cap{Seconds{2}, true}, {bits, bits}},
          RunReport{input.hash,
                    true,
                    {input, input},
                    TargetEvidence::kWrote,
                    symptom,
                    "why",
                    true,
                    bits,
                    {{Replay::End::kDied, bits, symptom}},
                    true},
          Returned{input.hash, true, fault},
          Offer{4, input.hash, {{input, {.pass = 3, .expendable = true, .symptom = symptom}}}, "host"},
          Stored{4},
          Inventory{{input.hash}, {queued, queued}},
          BeginCampaign{2},
          Controls{Controls::Kind::kLenient, {input.hash}},
          AskRuns{5},
          GrantRuns{3},
          Poll{6},
          MasterStatus{6, Seconds{1.5}, 7, 8, true, {input.hash, input.hash, {input.hash}, "why", fault}},
          StillStoring{{4, 5}, true},
          HandOver{4, {queued}, 1},
          Announce{9},
          Pull{},
          Piece{"bytes"},
          Share{{bits, bits}, true},
          NewInputs{{input.hash}},
          OffersOver{},
          AllOffersOver{}};
}

std::vector<Message> samples() {
  const Header header{sha256("epoch"), 7, sha256("token"), 2};
  const Task task{3, {LockKind::kOfd, Purpose::kFresh, 9}, {{Call::kWrite, Expect::kValue, "data"}}, true};
  const OpResult result{3, Anomaly::kRefused, EAGAIN, "lock", "value"};
  const Error error{Stage::kRenewal, Category::kLockLost, 7, 3, "node3", LockKind::kPosix, EIO, "gone", 1};
  const Capability capability{{"nfs", "server:/", "rw", "/mnt", 5}, {{ProbeCheck::kHardLink, true}}};
  std::vector<Message> all{ProofRequest{header, BeginGeneration{}},
                           ProofRequest{header, PhaseRequest{sha256("members"), {task, task}}},
                           ProofRequest{header, StallQuery{}},
                           ProofRequest{header, GenerationResult{error}},
                           ProofReply{header, Observation{capability, "node3", "boot", local_error("why")}},
                           ProofReply{header, PhaseReply{{result}}},
                           ProofReply{header, EarlyFailure{result}},
                           ProofReply{header, StallReport{"open"}},
                           Keepalive{WorkCounts{.runs = 4}},
                           LeaseRequest{Seconds{1.5}},
                           LeaseGrant{Seconds{1.5}},
                           CommandGone{true, true},
                           BeginClosing{},
                           StopRequest::after(error),
                           Stop{error},
                           StopAck{.metrics = RenewalMetrics{.interval = Seconds{0.12}}, .errors = {error}},
                           Exit{70}};
  for (const campaign::Message& message : campaign_samples()) all.emplace_back(message);
  return all;
}

TEST_CASE("there is a sample of every message of a campaign") {
  REQUIRE(campaign_samples().size() == std::variant_size_v<campaign::Message>);
  for (std::size_t index = 0; index < campaign_samples().size(); ++index)
    CHECK(campaign_samples()[index].index() == index);
}

TEST_CASE("a message is read back whole, and refused if it is cut or extended") {
  for (const Message& message : samples()) {
    const std::string bytes = encode(message);
    CHECK(encode(decode_message(bytes).value_or(Exit{})) == bytes);
    CHECK_FALSE(decode_message(bytes + '\0'));
    for (std::size_t size = 0; size < bytes.size(); ++size)
      REQUIRE_FALSE(decode_message(bytes.substr(0, size)));
  }
}

TEST_CASE("the values that are read back are those that were sent") {
  const Error error{Stage::kRenewal, Category::kLockLost, 7, 3, "node3", LockKind::kPosix, EIO, "gone", 1};
  const Observation seen{Capability{{"nfs", "server:/", "rw", "/mnt", 5}, {{ProbeCheck::kHardLink, true}}},
                         "n", "b", error, true};
  const OpResult result{3, Anomaly::kRefused, EAGAIN, "lock", "value"};
  const auto read_back = [](auto body) {
    const Message message = decode_message(encode(ProofReply{{}, body})).value();
    return std::get<decltype(body)>(std::get<ProofReply>(message).body);
  };
  CHECK((read_back(seen) == seen));
  CHECK((read_back(EarlyFailure{result}).result == result));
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

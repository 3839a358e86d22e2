#include "campaign/master.hpp"

#include "unit/catch.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kAnswerLimit{60};
constexpr Seconds kRunTimeout{10};
constexpr Seconds kLeaseTtl{120};

/// One of the masters 0, 1 and 2, whose workers are 3, 4 and 5. Its heartbeats and appends succeed at once.
struct LoneMaster {
  explicit LoneMaster(Rank rank, std::optional<std::uint64_t> max_runs = {})
      : self(rank),
        master({.self = rank,
                .workers = {rank + 3},
                .ownership = ownership,
                .settings = {.run_timeout = kRunTimeout, .lease_ttl = kLeaseTtl, .max_runs = max_runs},
                .shutdown_grace = Seconds{10},
                .answer_limit = kAnswerLimit}) {
    give(Tick{});
  }

  void begin() {
    self == kRoot ? give(Recovered{.fence = 1}) : hear(kRoot, BeginCampaign{1});
    give(Joined{});
  }
  void give(Event event) {
    for (Action& action : master.handle(std::move(event), now)) {
      if (auto* send = std::get_if<Send>(&action)) sent.push_back(std::move(*send));
      if (auto* stop = std::get_if<StopRequest>(&action)) errors = stop->errors;
      const auto* request = std::get_if<StoreRequest>(&action);
      if (request != nullptr && std::holds_alternative<Heartbeat>(*request)) give(FenceSeen{1});
      if (request != nullptr && std::holds_alternative<Append>(*request)) give(Appended{});
    }
  }
  void hear(Rank from, Message message) { give(Received{from, std::move(message)}); }
  /// It gets a Tick only when it has asked for one.
  void wait(Seconds length) {
    const Instant end = now.running + length;
    while (now.running < end) {
      const Seconds step = std::min(end, master.next_tick(now)) - now.running;
      now.running += step;
      now.real += step;
      if (now.running >= master.next_tick(now)) give(Tick{});
    }
  }
  [[nodiscard]] Input owned_by(Rank owner) const {
    for (int number = 0;; ++number) {
      if (Input input = Input::of(std::to_string(number)); ownership.owner(input.hash) == owner) return input;
    }
  }
  void begin_with_an_input() {
    hear(kRoot, Inventory{.queued = {{owned_by(self).hash}}});
    begin();
    give(Loaded{{owned_by(self).content}});
  }
  /// Returns the ticket.
  std::uint64_t offer_to(Rank owner) {
    begin_with_an_input();
    hear(self + 3,
         RunReport{
             .input = owned_by(self).hash, .outputs = {owned_by(owner)}, .evidence = TargetEvidence::kWorks});
    return sent_of<Offer>().at(0).ticket;
  }
  template <typename Body>
  [[nodiscard]] std::vector<Body> sent_of() const {
    std::vector<Body> bodies;
    for (const Send& send : sent) {
      if (const auto* body = std::get_if<Body>(&send.message)) bodies.push_back(*body);
    }
    return bodies;
  }
  void check_fails_after(Seconds limit, Category category, Rank peer) {
    wait(limit - Seconds{1});
    CHECK(errors.empty());
    wait(Seconds{2});
    REQUIRE(errors.size() == 1);
    CHECK(errors[0].category == category);
    CHECK(errors[0].rank == peer);
  }

  Rank self;
  Ownership ownership{{{.first = 0, .count = 3, .workers = 1}}};
  Master master;
  Now now;
  std::vector<Send> sent;
  std::vector<Error> errors;
};

TEST_CASE("an offer that is never answered fails the job, and names the owner") {
  LoneMaster lone(1);
  lone.offer_to(2);
  lone.check_fails_after(kAnswerLimit, Category::kPeerSilent, 2);
  CHECK(lone.errors[0].other_rank == 1);
}

TEST_CASE("an owner may take any time while it says that it still stores that very offer") {
  LoneMaster lone(1);
  const std::uint64_t ticket = lone.offer_to(2);
  for (int round = 0; round < 20; ++round) {
    lone.wait(kAnswerLimit / 2);
    lone.hear(2, StillStoring{{ticket}});
  }
  SECTION("and then answers") {
    lone.hear(2, Stored{ticket});
    lone.wait(10 * kAnswerLimit);
    CHECK(lone.errors.empty());
  }
  SECTION("but news of another offer does not count") {
    lone.wait(kAnswerLimit / 2);
    lone.hear(2, StillStoring{{ticket + 1}});
    lone.check_fails_after(kAnswerLimit / 2, Category::kPeerSilent, 2);
  }
}

TEST_CASE("a slow owner tells the sender so, even before its campaign has begun") {
  LoneMaster lone(2);
  if (GENERATE(false, true)) lone.begin();
  lone.hear(1, Offer{.ticket = 7, .candidates = {{lone.owned_by(2)}}});
  lone.wait(kAnswerLimit + Seconds{1});
  const std::vector<StillStoring> notices = lone.sent_of<StillStoring>();
  REQUIRE(notices.size() == 6);
  CHECK(notices.back().tickets == std::vector<std::uint64_t>{7});
}

TEST_CASE("neither a suspension nor a planned stop makes an owner late") {
  LoneMaster lone(1);
  lone.offer_to(2);
  if (GENERATE(false, true)) {
    lone.now.real += kAnswerLimit + Seconds{10};
    lone.wait(Seconds{1});
  } else {
    lone.give(WindDown{});
    lone.wait(2 * kAnswerLimit);
  }
  CHECK(lone.errors.empty());
}

TEST_CASE("a request for runs has a deadline") {
  LoneMaster lone(1, 5);
  lone.begin_with_an_input();
  lone.check_fails_after(kAnswerLimit, Category::kPeerSilent, kRoot);
}

TEST_CASE("a poll has a deadline, which a new vote does not put off") {
  LoneMaster lone(kRoot);
  lone.begin();
  lone.give(SeedsFound{.seeds = {}, .complete = true, .warnings = {}});
  for (const Rank other : {1, 2}) lone.hear(other, MasterStatus{.idle_for = Seconds{1}});
  lone.wait(Seconds{0.1});
  lone.hear(1, MasterStatus{.poll = lone.sent_of<Poll>().at(0).id, .idle_for = Seconds{1}});
  lone.wait(kAnswerLimit / 2);
  lone.give(RenewLease{});
  lone.check_fails_after(kAnswerLimit / 2, Category::kPeerSilent, 2);
}

TEST_CASE("a run that never ends fails the job, and names the worker") {
  LoneMaster lone(1);
  lone.begin_with_an_input();
  lone.check_fails_after(3 * kRunTimeout + kLeaseTtl + kAnswerLimit, Category::kTimeout, 4);
}

TEST_CASE("a master whose disk is slow lets no more in, and tells the sender so") {
  LoneMaster lone(2);
  lone.begin();
  const Input large{lone.owned_by(2).hash, std::string(TransferLimits{}.room_bytes, 'x')};
  lone.hear(0, Offer{.ticket = 7, .candidates = {{large}}});
  lone.hear(1, Announce{1U << 20U});
  lone.wait(kAnswerLimit / 2);
  CHECK(lone.sent_of<Pull>().empty());
  CHECK(lone.sent_of<StillStoring>().back().full);
  lone.give(Published{{large.hash}});
  CHECK(lone.sent_of<Pull>().size() == 1);
}

TEST_CASE("an offer may wait for room for as long as its owner says that it has none") {
  LoneMaster lone(1);
  lone.offer_to(2);
  for (int round = 0; round < 20; ++round) {
    lone.wait(kAnswerLimit / 2);
    lone.hear(2, StillStoring{.full = true});
  }
  lone.check_fails_after(kAnswerLimit, Category::kPeerSilent, 2);
}

TEST_CASE("a worker whose report waits for room is not late") {
  LoneMaster lone(1);
  lone.hear(kRoot, Inventory{.queued = {{sha256("a")}, {sha256("b")}}});
  lone.begin();
  lone.give(Loaded{{"a", "b"}});
  const Input large{lone.owned_by(1).hash, std::string(TransferLimits{}.room_bytes, 'x')};
  lone.hear(4, RunReport{.input = sha256("a"), .outputs = {large}, .evidence = TargetEvidence::kWorks});
  lone.hear(4, Announce{1U << 20U});
  lone.wait(100 * kAnswerLimit);
  CHECK(lone.sent_of<Pull>().empty());
  lone.give(Published{{large.hash}});
  lone.check_fails_after(3 * kRunTimeout + kLeaseTtl + kAnswerLimit, Category::kTimeout, 4);
}

TEST_CASE("a message from the wrong rank, or one that answers nothing, is dropped and counted") {
  LoneMaster lone(GENERATE(0, 1));
  const Rank worker = lone.self + 3;
  const Input own = lone.owned_by(lone.self);
  std::vector<Received> strays{{2, Assign{own}},
                               {2, RunReport{own.hash}},
                               {worker, RunReport{own.hash}},
                               {worker, RunReport{own.hash, true}},
                               {worker, Returned{own.hash}},
                               {worker, Offer{.candidates = {{own}}}},
                               {2, Offer{.candidates = {{lone.owned_by(2)}}}},
                               {worker, HandOver{}},
                               {9, Announce{1}},
                               {2, Pull{}},
                               {2, Piece{"x"}},
                               {2, Stored{9}},
                               {worker, StillStoring{{9}}},
                               {2, Inventory{.queued = {{own.hash}}}},
                               {2, BeginCampaign{9}},
                               {2, Controls{}},
                               {2, AskRuns{1}},
                               {2, GrantRuns{0}},
                               {2, Poll{1}},
                               {worker, MasterStatus{}}};
  if (lone.self != kRoot) strays.insert(strays.end(), {{kRoot, GrantRuns{1}}, {2, MasterStatus{}}});
  if (GENERATE(false, true)) {
    lone.begin();
    if (lone.self != kRoot) strays.insert(strays.end(), {{kRoot, BeginCampaign{9}}, {kRoot, Inventory{}}});
  }
  lone.sent.clear();
  for (const Received& stray : strays) lone.give(stray);
  CHECK(lone.master.dropped() == strays.size());
  CHECK(lone.sent.empty());
  CHECK(lone.errors.empty());
}

}  // namespace
}  // namespace mpid::campaign

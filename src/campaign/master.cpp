#include "campaign/master.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "base/ensure.hpp"
#include "base/overloaded.hpp"

namespace mpid::campaign {
namespace {

constexpr Seconds kPauseBetweenStatuses{0.02};
constexpr Seconds kShortestRescan{0.1};
constexpr Seconds kLongestRescan{5};
/// However large the seed folder, rescanning it takes no more than one part in this many of the time.
constexpr int kRescanThrift = 20;
constexpr std::size_t kMaxOpenSeedBatches = 2;
/// Later ones show in the counts, and at the debug level.
constexpr std::uint64_t kAnnouncedFindings = 10;

std::string describe_finding(const Report& report) {
  const std::string name = report.input.hash.hex();
  switch (report.end) {
    case RunEnd::kCrash: return fmt::format("found a crash: crashes/{}", name);
    case RunEnd::kHang: return fmt::format("found a hang: hangs/{}", name);
    case RunEnd::kSetAside: return fmt::format("input {} is set aside: {}", name, report.remark);
    default: return fmt::format("input {} crashes the engine, but not the program", name);
  }
}

bool talks_to(Rank rank, const Actions& actions) {
  return std::ranges::any_of(actions, [&](const Action& action) {
    return std::holds_alternative<Send>(action) && std::get<Send>(action).to == rank;
  });
}

}  // namespace

Master::Master(Plan plan) : plan_(std::move(plan)) {
  if (plan_.self == kRoot) coordinator_.emplace(plan_);
}

Actions Master::handle(Event event, Instant now) {
  Actions out;
  if (!failed_ && now >= lease_.expiry()) {
    lose_lease(
        fmt::format("the work lease expired: no heartbeat succeeded for {:g} s", plan_.lease_ttl.count()),
        out);
  }
  // What this master says to itself is handled here and now, before anything else is begun.
  std::deque<Event> events;
  events.push_back(std::move(event));
  while (!failed_ && !events.empty()) {
    Actions step;
    apply(std::move(events.front()), now, step);
    events.pop_front();
    if (!failed_ && events.empty() && !talks_to(plan_.self, step)) advance(now, step);
    for (Action& action : step) {
      if (Send* send = std::get_if<Send>(&action); send != nullptr && send->to == plan_.self) {
        events.emplace_back(Received{plan_.self, std::move(send->message)});
      } else {
        out.push_back(std::move(action));
      }
    }
  }
  return out;
}

void Master::apply(Event event, Instant now, Actions& out) {
  std::visit(Overloaded{
                 [](Tick) {},
                 [&](Received& received) { receive(received.from, std::move(received.message), now, out); },
                 [&](Inventory& inventory) { coordinator_->deal(inventory, out); },
                 [&](Claimed& claimed) {
                   carried_ = claimed.history;
                   seeds_pending_ = true;
                   scan_at_ = now;
                   coordinator_->begin(claimed, out);
                 },
                 [&](Joined) { begin_heartbeat(now, out); },
                 [&](FenceSeen seen) {
                   if (seen.highest <= *fence_) return lease_.complete_heartbeat();
                   lose_lease(
                       fmt::format("another run has taken over this campaign: its fence is {}, ours is {}",
                                   seen.highest, *fence_),
                       out);
                 },
                 [&](Published& batch) { share_.published(batch, out); },
                 [&](Loaded& batch) {
                   carried_.set_aside += batch.unusable.size();
                   dispatcher_.loaded(std::move(batch));
                 },
                 [&](Appended) { ledger_.appended(); },
                 [&](SeedsFound& found) { take_seeds(std::move(found), now, out); },
                 [&](RenewLease) {
                   if (coordinator_) coordinator_->call_off_vote(now);
                   if (lease_.granted() && !lease_.beating()) begin_heartbeat(now, out);
                 },
                 [&](Stop stop) {
                   if (stop.failed) return halt();
                   if (coordinator_) coordinator_->retire();
                   give_up_at_ = std::min(give_up_at_, now + plan_.shutdown_grace / 2);
                 },
             },
             event);
}

void Master::receive(Rank from, Message message, Instant now, Actions& out) {
  std::visit(Overloaded{
                 [](Assign&) { ensure(false, "only a worker is assigned an input"); },
                 [&](Report& report) { take_report(from, std::move(report), out); },
                 [&](Returned& returned) { dispatcher_.returned(from, returned.input); },
                 [&](Offer& offer) {
                   // Before Begin this master cannot tell what is new.
                   if (!fence_) return early_offers_.push_back({from, std::move(offer)});
                   share_.accept(from, std::move(offer), out);
                 },
                 [&](Stored& stored) { ledger_.stored(stored); },
                 [&](Inventory& inventory) { share_.restore(inventory); },
                 [&](Begin& begin) {
                   fence_ = begin.fence;
                   out.emplace_back(Join{begin.fence});
                   for (auto& [sender, offer] : std::exchange(early_offers_, {})) {
                     share_.accept(sender, std::move(offer), out);
                   }
                 },
                 [&](Fertile&) { ledger_.mark_fertile(); },
                 [&](AskRuns& ask) { coordinator_->grant(from, ask, out); },
                 [&](GrantRuns& grant) { dispatcher_.granted(grant); },
                 [&](Poll& poll) { poll_ = poll.id; },
                 [&](Status& status) { coordinator_->hear(from, status, now, out); },
             },
             message);
}

void Master::take_report(Rank worker, Report report, Actions& out) {
  dispatcher_.reported(worker, report.input.hash);
  if (report.end != RunEnd::kExited) {
    const bool announced = report.end != RunEnd::kEngineCrash && ++findings_ <= kAnnouncedFindings;
    out.emplace_back(LogLine{announced ? LogLevel::kInfo : LogLevel::kDebug, describe_finding(report)});
  }
  ledger_.add_run(std::move(report), out);
}

void Master::take_seeds(SeedsFound found, Instant now, Actions& out) {
  if (stopping()) return;
  // Seeds come from outside, so they could start work after the root has cast its own ballot.
  if (!found.seeds.empty()) coordinator_->call_off_vote(now);
  // A rescan that finds nothing is not work, or a large folder would keep the job from ever being idle.
  seeds_pending_ = !found.complete && (seeds_pending_ || !found.seeds.empty());
  carried_.set_aside += found.too_large;
  ledger_.add_seeds(std::move(found.seeds), out);
  Seconds pause = kRescanThrift * (now - scan_began_);
  if (found.complete)
    pause = std::max(pause, std::clamp(plan_.max_idle / 2, kShortestRescan, kLongestRescan));
  scan_at_ = seeds_pending_ ? now : now + pause;
}

void Master::halt() {
  failed_ = true;
  if (coordinator_) coordinator_->retire();
}

void Master::lose_lease(std::string detail, Actions& out) {
  halt();
  out.emplace_back(Error{.category = Category::kLeaseLost, .detail = std::move(detail)});
}

void Master::advance(Instant now, Actions& out) {
  if (!std::exchange(started_, true) && coordinator_ && !stopping()) out.emplace_back(Claim{});
  gave_up_ = now >= give_up_at_;
  if (!lease_.granted()) return;

  if (now >= lease_.next_heartbeat()) begin_heartbeat(now, out);
  if (!gave_up_) share_.publish(out);
  ledger_.commit(now, stopping(), out);
  if (!stopping() && !ledger_.congested()) dispatcher_.dispatch(out);
  if (now >= next_scan()) {
    scan_at_ = kNever;
    scan_began_ = now;
    out.emplace_back(ScanSeeds{});
  }
  tell_root(now, out);
  if (coordinator_) coordinator_->advance(now, out);
}

void Master::begin_heartbeat(Instant now, Actions& out) {
  lease_.begin_heartbeat(now);
  out.emplace_back(Heartbeat{});
}

void Master::tell_root(Instant now, Actions& out) {
  if (idle()) {
    idle_since_ = idle_since_.value_or(now);
  } else if (std::exchange(idle_since_, std::nullopt)) {
    ++busy_spells_;
  }
  if (!poll_ && !(root_needs_news() && now >= quiet_until_)) return;
  told_ = {.poll = std::exchange(poll_, std::nullopt),
           .idle_for = idle_since_ ? std::optional(now - *idle_since_) : std::nullopt,
           .busy_spells = busy_spells_,
           .corpus = share_.size(),
           .starved = dispatcher_.starved(),
           .fertile = ledger_.fertile(),
           .remark = ledger_.fertile() ? std::string() : ledger_.remark()};
  quiet_until_ = now + kPauseBetweenStatuses;
  out.emplace_back(Send{kRoot, told_});
}

bool Master::idle() const {
  return !seeds_pending_ && !share_.owes_answers() && !ledger_.awaits_answers() && !ledger_.writing() &&
         dispatcher_.idle();
}

bool Master::root_needs_news() const {
  return told_.idle_for.has_value() != idle_since_.has_value() || told_.fertile != ledger_.fertile() ||
         (plan_.max_corpus && told_.corpus != share_.size());
}

Instant Master::next_scan() const {
  return stopping() || ledger_.open_seed_batches() >= kMaxOpenSeedBatches ? kNever : scan_at_;
}

Instant Master::next_turn() const {
  if (failed_) return kNever;
  const Instant give_up = gave_up_ ? kNever : give_up_at_;
  if (!lease_.granted()) return give_up;
  return std::min({give_up, lease_.next_heartbeat(), lease_.expiry(), ledger_.next_commit(), next_scan(),
                   root_needs_news() ? quiet_until_ : kNever,
                   coordinator_ ? coordinator_->next_turn() : kNever});
}

bool Master::stopped() const {
  if (failed_) return true;
  if (!stopping() || share_.writing() || ledger_.writing()) return false;
  return gave_up_ || (dispatcher_.busy_workers() == 0 && !ledger_.awaits_answers() && !share_.owes_answers());
}

std::optional<WorkCounts> Master::counts() const {
  if (!fence_) return std::nullopt;
  WorkCounts counts = ledger_.counts();
  counts.corpus = share_.size();
  counts.queued = share_.size() - share_.restored_done() - counts.runs;
  counts.busy_workers = failed_ ? 0 : dispatcher_.busy_workers();
  return counts += carried_;
}

}  // namespace mpid::campaign

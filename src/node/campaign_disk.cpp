#include "node/campaign_disk.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace mpid {

CampaignDisk::CampaignDisk(Settings settings, Rank rank, Inbox& inbox, Listener listener)
    : settings_(std::move(settings)),
      rank_(rank),
      inbox_(inbox),
      listener_(std::move(listener)),
      seeds_(settings_.campaign.input_directory, settings_.directory, settings_.campaign.input_max_bytes) {}

void CampaignDisk::submit(Track& track, Instant now, std::function<Answer()> job) {
  if (track.jobs++ == 0) track.silent_since = now;
  track.lane.submit([this, &track, job = std::move(job)] {
    inbox_.post([this, &track, answer = job()](Instant then) mutable {
      track.silent_since = --track.jobs == 0 ? kNever : then;
      listener_(std::move(answer), then);
    });
  });
}

template <typename Value>
CampaignDisk::Answer CampaignDisk::answer(Io<Value> result, std::vector<std::string> warnings) const {
  if (result) return {campaign::Event{std::move(*result)}, std::move(warnings)};
  // A successor sweeps our half-written files away. The cause is then the successor, not the failed call.
  if (result.error().number == ENOENT || result.error().number == ESTALE) {
    const auto seen = state_ ? look_for_fences() : result.error();
    if (seen && seen->highest > fence_) return {campaign::Event{*seen}};
  }
  return {Error{.error_number = result.error().number, .detail = result.error().text()}};
}

void CampaignDisk::perform(campaign::Claim /*action*/, Instant now) {
  submit(tracks_[kJournal], now, [this] { return claim(); });
}

CampaignDisk::Answer CampaignDisk::claim() {
  if (auto problem = seeds_.problem()) {
    return {Error{.stage = Stage::kStartup, .category = Category::kUsage, .detail = std::move(*problem)}};
  }
  const ClaimRequest request{settings_.directory,       settings_.campaign.failed_directory,
                             settings_.locks,           settings_.probe,
                             settings_.campaign.target, settings_.campaign.working_directory};
  auto held = claim_campaign(request, [this](campaign::Inventory part) {
    inbox_.post([this, part = std::move(part)](Instant then) mutable {
      tracks_[kJournal].silent_since = then;
      listener_({campaign::Event{std::move(part)}}, then);
    });
  });
  if (!held) return {held.error()};
  job_lock_ = std::move(held->state);
  return {campaign::Event{held->claimed}};
}

void CampaignDisk::perform(campaign::Join action, Instant now) {
  submit(tracks_[kJournal], now, [this, action] { return answer(join(action.fence)); });
}

Io<campaign::Joined> CampaignDisk::join(campaign::Fence fence) {
  fence_ = fence;
  const auto directory = open_folder(settings_.directory);
  auto state = directory ? StateFolder::open(*directory) : directory.error();
  if (!state) return state.error();
  state_ = std::move(*state);
  auto corpus = Corpus::open(*directory, *state_, settings_.campaign.failed_directory, fence, rank_);
  if (!corpus) return corpus.error();
  corpus_ = std::move(*corpus);
  const auto start = state_->open_start(fence);
  auto journal = start ? Journal::create(*start, rank_) : start.error();
  if (!journal) return journal.error();
  journal_ = std::move(*journal);
  return campaign::Joined{};
}

Io<campaign::FenceSeen> CampaignDisk::look_for_fences() const {
  const auto fences = state_->fences();
  if (!fences) return fences.error();
  if (fences->empty() || fences->back() < fence_) {
    return IoError{"readdir", "the folder of this start in .symcc", ENOENT};
  }
  return campaign::FenceSeen{fences->back()};
}

void CampaignDisk::perform(campaign::Heartbeat /*action*/, Instant now) {
  submit(tracks_[kJournal], now, [this] {
    const auto synced = journal_->sync();
    return answer(synced ? look_for_fences() : synced.error());
  });
}

void CampaignDisk::perform(campaign::Append action, Instant now) {
  submit(tracks_[kJournal], now, [this, action = std::move(action)] {
    const auto appended = journal_->append(action.records);
    return answer(appended ? Io<campaign::Appended>(campaign::Appended{}) : appended.error());
  });
}

void CampaignDisk::perform(campaign::Publish action, Instant now) {
  Track& track =
      *std::ranges::min_element(tracks_.begin() + kFirstPublishing, tracks_.end(), {}, &Track::jobs);
  submit(track, now, [this, action = std::move(action)] { return answer(corpus_->publish(action)); });
}

void CampaignDisk::perform(campaign::Load action, Instant now) {
  submit(tracks_[kLoading], now, [this, action = std::move(action)] {
    std::vector<std::string> problems;
    auto loaded = corpus_->load(action, settings_.campaign.input_max_bytes, problems);
    return answer(std::move(loaded), std::move(problems));
  });
}

void CampaignDisk::perform(campaign::ScanSeeds /*action*/, Instant now) {
  submit(tracks_[kSeeds], now, [this] {
    std::vector<std::string> problems;
    campaign::SeedsFound found = seeds_.scan(problems);
    return Answer{campaign::Event{std::move(found)}, std::move(problems)};
  });
}

const CampaignDisk::Track& CampaignDisk::most_overdue() const {
  return *std::ranges::min_element(tracks_, {}, &Track::silent_since);
}

/// Longer than a lease, so that a stuck heartbeat is reported as a lost lease.
Seconds CampaignDisk::patience() const { return settings_.campaign.lease_ttl + settings_.probe_timeout; }

Instant CampaignDisk::deadline() const { return most_overdue().silent_since + patience(); }

Error CampaignDisk::hang() const {
  const std::string call = most_overdue().lane.current_call();
  return {.category = Category::kTimeout,
          .detail = fmt::format("the campaign's disk work made no progress for {:g} s{}", patience().count(),
                                call.empty() ? "" : ", in " + call)};
}

}  // namespace mpid

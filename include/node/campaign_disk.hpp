// Carries out a master's disk actions on lanes, and turns their results into events.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "campaign/share.hpp"
#include "node/inbox.hpp"
#include "node/lane.hpp"
#include "node/settings.hpp"
#include "storage/claim.hpp"
#include "storage/corpus.hpp"
#include "storage/journal.hpp"
#include "storage/seeds.hpp"

namespace mpid {

class CampaignDisk {
 public:
  struct Answer {
    Result<campaign::Event, Error> result;
    std::vector<std::string> warnings{};
  };
  /// Called on the control thread.
  using Listener = std::function<void(Answer, Instant)>;

  CampaignDisk(Settings settings, Rank rank, Inbox& inbox, Listener listener);

  void perform(campaign::Claim action, Instant now);
  void perform(campaign::Join action, Instant now);
  void perform(campaign::Heartbeat action, Instant now);
  void perform(campaign::Append action, Instant now);
  void perform(campaign::Publish action, Instant now);
  void perform(campaign::Load action, Instant now);
  void perform(campaign::ScanSeeds action, Instant now);

  /// The moment at which some job will have hung, unless it answers first.
  [[nodiscard]] Instant deadline() const;
  [[nodiscard]] Error hang() const;
  [[nodiscard]] std::string journal_call() const { return tracks_[kJournal].lane.current_call(); }

 private:
  /// A lane, and since when it has owed an answer.
  struct Track {
    std::size_t jobs = 0;
    Instant silent_since = kNever;
    Lane lane;
  };
  /// A heartbeat never waits behind a publication, nor a worker's next input behind a scan.
  enum : std::uint8_t { kJournal, kLoading, kSeeds, kFirstPublishing };

  void submit(Track& track, Instant now, std::function<Answer()> job);
  [[nodiscard]] const Track& most_overdue() const;
  [[nodiscard]] Seconds patience() const;

  // On lanes.
  Answer claim();
  Io<campaign::Joined> join(campaign::Fence fence);
  [[nodiscard]] Io<campaign::FenceSeen> look_for_fences() const;
  template <typename Value>
  Answer answer(Io<Value> result, std::vector<std::string> warnings = {}) const;

  Settings settings_;
  Rank rank_;
  Inbox& inbox_;
  Listener listener_;

  // The journal's lane sets these before the event that lets any other lane have work.
  std::optional<StateFolder> job_lock_;
  std::optional<StateFolder> state_;
  campaign::Fence fence_ = 0;
  std::optional<Corpus> corpus_;
  std::optional<Journal> journal_;
  SeedScanner seeds_;

  std::array<Track, kFirstPublishing + campaign::kParallelPublications> tracks_;
};

}  // namespace mpid

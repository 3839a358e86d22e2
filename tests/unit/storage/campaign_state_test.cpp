// The job lock, fences, journals and the corpus, on a real folder.
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "campaign/journal_format.hpp"
#include "storage/claim.hpp"
#include "storage/corpus.hpp"
#include "storage/journal.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid::campaign {
namespace {

struct CampaignFolder {
  Result<HeldClaim, Error> claim() {
    dealt = {};
    return claim_campaign({folder.path(), folder.path(), {LockKind::kFlock}}, [this](const Inventory& part) {
      dealt.done.insert(dealt.done.end(), part.done.begin(), part.done.end());
      dealt.queued.insert(dealt.queued.end(), part.queued.begin(), part.queued.end());
    });
  }
  [[nodiscard]] Corpus corpus(const HeldClaim& held) const {
    return std::move(
        *Corpus::open(*open_folder(folder.path()), held.state, folder.path(), held.claimed.fence, 0));
  }
  /// A start that publishes "a", "b" and "c", and journals the first two.
  void work_once() {
    const auto held = claim();
    REQUIRE(corpus(*held).publish({Shelf::kCorpus, {Input::of("a"), Input::of("b"), Input::of("c")}}));
    auto journal = Journal::create(*held->state.open_start(held->claimed.fence), 0);
    REQUIRE(journal->append({{sha256("a"), RunEnd::kExited, 2}, {sha256("b"), RunEnd::kCrash, 1}}));
  }
  [[nodiscard]] std::string path(const std::string& name) const { return folder.path() + "/" + name; }
  [[nodiscard]] std::set<std::string> everything() const {
    std::set<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path()))
      paths.insert(entry.path());
    return paths;
  }

  static constexpr const char* kFirstJournal = ".symcc/v1/start-000001/journal-0";
  TemporaryFolder folder;
  Inventory dealt;
};

TEST_CASE_METHOD(CampaignFolder, "the queue is the corpus minus the done records, and counts carry over") {
  work_once();
  std::ofstream(path("notes.txt")) << "a user's file";
  std::ofstream(path(".symcc/v1/start-000001/torn.part")) << "half";
  const auto held = claim();
  CHECK(held->claimed.fence == 2);
  CHECK((held->claimed.history == WorkCounts{.runs = 2, .generated = 3, .crashes = 1}));
  CHECK(dealt.done.size() == 2);
  CHECK((dealt.queued == std::vector{sha256("c")}));
  CHECK_FALSE(std::filesystem::exists(path(".symcc/v1/start-000001/torn.part")));
}

TEST_CASE_METHOD(CampaignFolder, "a journal cut at any byte only puts inputs back in the queue") {
  work_once();
  for (auto size = std::filesystem::file_size(path(kFirstJournal)); size-- > 0;) {
    std::filesystem::resize_file(path(kFirstJournal), size);
    REQUIRE(claim());
    REQUIRE(dealt.done.size() == (size >= kJournalHeader.size() + kRecordBytes ? 1 : 0));
    REQUIRE(dealt.done.size() + dealt.queued.size() == 3);
  }
}

TEST_CASE_METHOD(CampaignFolder, "a folder in use, or of another version, is refused and not changed") {
  work_once();
  std::optional<HeldClaim> holder;
  Category expected = Category::kIoError;
  SECTION("in use") {
    holder = std::move(*claim());
    expected = Category::kInUse;
  }
  SECTION("a later state") { std::filesystem::rename(path(".symcc/v1"), path(".symcc/v2")); }
  SECTION("a later journal") { std::ofstream(path(kFirstJournal)) << "symcc-journal-v2\n"; }
  const auto before = everything();
  const auto refused = claim();
  REQUIRE_FALSE(refused);
  CHECK(refused.error().category == expected);
  CHECK(exit_code(refused.error()) == kExitStartup);
  CHECK(everything() == before);
}

TEST_CASE_METHOD(CampaignFolder, "starts that race never win the same fence", "[threads]") {
  const auto state = StateFolder::create(*open_folder(folder.path()));
  std::array<Fence, 40> won{};
  {
    std::vector<std::jthread> racers;
    for (Fence& fence : won) racers.emplace_back([&] { fence = *state->win_fence(); });
  }
  CHECK(std::set(won.begin(), won.end()).size() == won.size());
}

TEST_CASE_METHOD(CampaignFolder, "an input that is gone, changed or too large is not loaded") {
  const Corpus inputs = corpus(*claim());
  const std::vector all{Input::of(""), Input::of("gone"), Input::of("changed"), Input::of("far too large")};
  const auto published = inputs.publish({Shelf::kCorpus, all});
  std::filesystem::remove(path(all[1].hash.hex()));
  std::ofstream(path(all[2].hash.hex())) << "other";
  std::vector<std::string> problems;
  const auto loaded = inputs.load({published->hashes}, 7, problems);
  REQUIRE(loaded->inputs.size() == 1);
  CHECK(loaded->inputs[0].hash == all[0].hash);
  CHECK(loaded->unusable.size() == 3);
  CHECK(problems.size() == 3);
}

}  // namespace
}  // namespace mpid::campaign

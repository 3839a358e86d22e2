// The job lock, fences, journals and the corpus, on a real folder.
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "campaign/journal_format.hpp"
#include "store/folder_store.hpp"
#include "unit/catch.hpp"
#include "unit/temporary_folder.hpp"

namespace mpid::campaign {
namespace {

struct CampaignFolder {
  /// A new start, which takes the place of the last.
  Result<Recovered> start() {
    inventory = {};
    store = std::make_unique<FolderStore>(settings, kRoot);
    return recover({folder.path(), {LockKind::kFlock}, true, settings.campaign}, *store,
                   [this](const Event& event) {
                     if (!std::holds_alternative<Inventory>(event)) return;
                     const auto& part = std::get<Inventory>(event);
                     inventory.done.insert(inventory.done.end(), part.done.begin(), part.done.end());
                     inventory.queued.insert(inventory.queued.end(), part.queued.begin(), part.queued.end());
                   });
  }
  /// A start that publishes "a", "b" and "c", and journals the first two.
  void work_once() {
    const Fence fence = start()->fence;
    REQUIRE(store->join(fence));
    REQUIRE(store->publish({{Input::of("a"), Input::of("b"), Input::of("c")}, {{sha256("c"), sha256("a")}}}));
    REQUIRE(store->append({{sha256("a"), RunEnd::kExited, 2}, {sha256("b"), RunEnd::kCrash, 1}}));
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
  TemporaryFolder seeds;
  Settings settings{
      .directory = folder.path(),
      .campaign = {
          .input_directories = {seeds.path()}, .failed_directory = folder.path(), .input_max_bytes = 7}};
  std::unique_ptr<FolderStore> store;
  Inventory inventory;
};

TEST_CASE_METHOD(CampaignFolder, "the queue is the corpus minus the done records, and counts carry over") {
  work_once();
  std::ofstream(path("notes.txt")) << "a user's file";
  std::ofstream(path(".symcc/v1/start-000001/torn.part")) << "half";
  const auto recovered = start();
  CHECK(recovered->fence == 2);
  CHECK((recovered->history == WorkCounts{.runs = 2, .generated = 3, .crashes = 1}));
  CHECK(inventory.done.size() == 2);
  REQUIRE(inventory.queued.size() == 1);
  CHECK((inventory.queued[0].input == sha256("c") && inventory.queued[0].parent == sha256("a")));
  CHECK((recovered->controls == std::vector{sha256("a")}));
  CHECK_FALSE(std::filesystem::exists(path(".symcc/v1/start-000001/torn.part")));
}

TEST_CASE_METHOD(CampaignFolder, "a journal cut at any byte only puts inputs back in the queue") {
  work_once();
  for (auto size = std::filesystem::file_size(path(kFirstJournal)); size-- > 0;) {
    std::filesystem::resize_file(path(kFirstJournal), size);
    REQUIRE(start());
    REQUIRE(inventory.done.size() == (size >= kJournalHeader.size() + kRecordBytes ? 1 : 0));
    REQUIRE(inventory.done.size() + inventory.queued.size() == 3);
  }
}

TEST_CASE_METHOD(CampaignFolder, "findings that are cut short cost no more than their records") {
  const Fence fence = start()->fence;
  REQUIRE(store->join(fence));
  REQUIRE(store->publish({{Input::of("a")}}));
  const Symptom hang{.kind = FindingKind::kHang, .error_tail = "line\n\xff\"", .timed_out = true};
  REQUIRE(store->file(
      {{{.input = sha256("a"), .symptom = hang, .target = {"t"}, .run_timeout = Seconds{1}}}, {}, {}}));
  REQUIRE(store->append({{sha256("a"), RunEnd::kHang}}));
  settings.campaign.run_timeout = Seconds{2};
  CHECK(start()->again == 1);
  CHECK(inventory.queued.at(0).filed_in == Bucket::kHangs);
  const std::string findings = path(".symcc/v1/start-000001/findings-0.jsonl");
  for (auto size = std::filesystem::file_size(findings); size > 0;) {
    std::filesystem::resize_file(findings, size -= std::min<std::uintmax_t>(size, size % 7 + 1));
    REQUIRE(start()->history.hangs == 1);
  }
}

TEST_CASE_METHOD(CampaignFolder, "a folder in use, or of another version, is refused and not changed") {
  work_once();
  std::unique_ptr<FolderStore> holder;
  Category expected = Category::kIoError;
  SECTION("in use") {
    holder = std::move(store);
    expected = Category::kInUse;
  }
  SECTION("a later state") { std::filesystem::rename(path(".symcc/v1"), path(".symcc/v2")); }
  SECTION("a later journal") { std::ofstream(path(kFirstJournal)) << "symcc-journal-v2\n"; }
  const auto before = everything();
  const auto refused = start();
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
    for (Fence& fence : won) racers.emplace_back([&] { fence = *state->acquire_fence(); });
  }
  CHECK(std::set(won.begin(), won.end()).size() == won.size());
}

TEST_CASE_METHOD(CampaignFolder, "an input that is gone, changed or too large is not loaded") {
  const Fence fence = start()->fence;
  REQUIRE(store->join(fence));
  const std::vector all{Input::of(""), Input::of("gone"), Input::of("changed"), Input::of("far too large")};
  const auto published = store->publish({all});
  std::filesystem::remove(path(all[1].hash.hex()));
  std::ofstream(path(all[2].hash.hex())) << "other";
  const auto loaded = store->load({published->hashes});
  CHECK((loaded->contents == std::vector<std::optional<std::string>>{"", {}, {}, {}}));
  CHECK(loaded->warnings.size() == 3);
}

}  // namespace
}  // namespace mpid::campaign

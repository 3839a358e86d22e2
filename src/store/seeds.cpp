#include "store/seeds.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "store/afl_queue.hpp"

namespace mpid {
namespace {

constexpr std::size_t kMaxSeedsPerScan = 256;
constexpr std::size_t kMaxSeedBytesPerScan = 16U << 20U;
constexpr std::size_t kMaxEntriesPerScan = 4096;
/// A minute, as a rule. afl-fuzz may start after us.
constexpr std::uint64_t kScansBeforeWarning = 12;

/// Of AFL++, or of the helper that runs SymCC beside it.
bool is_fuzzer_output(const std::filesystem::path& folder) {
  std::error_code missing;
  const auto exists = [&](const char* name) { return std::filesystem::exists(folder / name, missing); };
  return std::filesystem::is_directory(std::filesystem::symlink_status(folder / "queue", missing)) &&
         std::ranges::any_of(
             std::array{"fuzzer_stats", "fuzzer_setup", "plot_data", "queue/.state", "bitmap"}, exists);
}

/// AFL++ keeps the findings of an earlier session in folders such as "crashes.2024-01-01-12:00:00".
bool names_test_cases(std::string_view name) {
  return name == "queue" || name.starts_with("crashes") || name.starts_with("hangs");
}

bool has_test_cases(const std::filesystem::path& folder) {
  const std::filesystem::path named = (folder / "").lexically_normal().parent_path();
  return names_test_cases(named.filename().string()) && is_fuzzer_output(named.parent_path());
}

bool is_full(const campaign::SeedsFound& found) {
  return found.seeds.size() + found.test_cases.size() >= kMaxSeedsPerScan ||
         total_bytes(found.seeds) + total_bytes(found.test_cases) >= kMaxSeedBytesPerScan;
}

bool may_hold_seeds(bool of_fuzzer, const std::string& name, bool is_folder) {
  return of_fuzzer ? !name.starts_with('.') && name != "README.txt" : !is_folder || name != ".state";
}

}  // namespace

SeedScanner::SeedScanner(std::vector<std::string> folders, std::string output_directory,
                         std::uint64_t max_bytes, std::string afl_sync)
    : folders_(std::move(folders)),
      output_directory_(std::move(output_directory)),
      max_bytes_(max_bytes),
      afl_sync_(std::move(afl_sync)) {}

Result<Done> SeedScanner::check_folders() const {
  Error error{.stage = Stage::kStartup, .category = Category::kUsage};
  for (const std::string& folder : folders_) {
    if (const auto opened = open_folder(folder); !opened) {
      error.detail = fmt::format("cannot read the seed folder: {}", opened.error().text());
    } else if (std::error_code missing; std::filesystem::equivalent(folder, output_directory_, missing)) {
      error.detail =
          "the seed folder is the output folder; keep seeds apart, and repeat the same command to resume";
    }
  }
  if (!afl_sync_.empty() && is_fuzzer_output(afl_sync_)) {
    error.detail = fmt::format(
        "--afl-sync {} is the folder of one instance of AFL++; give the folder above it, "
        "which is the -o of afl-fuzz",
        afl_sync_);
  }
  return error.detail.empty() ? Result<Done>(Done{}) : error;
}

campaign::SeedsFound SeedScanner::scan() {
  const TracedCall traced("readdir", folders_.empty() ? afl_sync_ : folders_.front());
  campaign::SeedsFound found;
  if (open_folders_.empty()) {
    if (!afl_sync_.empty()) open(afl_sync_, Holds::kPeers, found);
    for (auto folder = folders_.rbegin(); folder != folders_.rend(); ++folder) enter(*folder, found);
  }
  for (std::size_t entries = 0; entries < kMaxEntriesPerScan && !open_folders_.empty() && !is_full(found);
       ++entries) {
    OpenFolder& folder = open_folders_.back();
    if (folder.next == std::filesystem::directory_iterator()) {
      open_folders_.pop_back();
      continue;
    }
    const std::filesystem::directory_entry entry = *folder.next;
    std::error_code vanished;  // What this scan misses, the next one finds.
    folder.next.increment(vanished);
    visit(entry, folder.holds, found);
  }
  found.complete = open_folders_.empty();
  if (found.complete && ++complete_scans_ == kScansBeforeWarning && !afl_sync_.empty() && !peer_seen_) {
    found.warnings.push_back(
        fmt::format("no instance of AFL++ has a queue under {} yet; is that the -o of afl-fuzz?", afl_sync_));
  }
  return found;
}

void SeedScanner::visit(const std::filesystem::directory_entry& entry, Holds holds,
                        campaign::SeedsFound& found) {
  const std::string name = entry.path().filename();
  std::error_code vanished;
  if (holds == Holds::kPeers) {
    if (!name.starts_with('.') && entry.is_directory(vanished))
      open(entry.path() / "queue", Holds::kPeersTestCases, found);
  } else if (holds == Holds::kPeersTestCases) {
    if (!name.starts_with(kTestCasePrefix) || !entry.is_regular_file(vanished)) return;
    peer_seen_ = peer_seen_ || entry.path().parent_path().parent_path().filename() != kOurPeerName;
    // afl-fuzz writes in place, so an empty file is one that it has only just made.
    std::optional<campaign::Input> input = read_if_new(entry.path(), found);
    if (input && !input->content.empty()) found.test_cases.push_back(std::move(*input));
  } else if (!may_hold_seeds(holds == Holds::kFuzzersSeeds, name, entry.is_directory(vanished))) {
    return;
  } else if (entry.is_regular_file(vanished)) {
    if (auto input = read_if_new(entry.path(), found)) found.seeds.push_back(std::move(*input));
  } else if (entry.is_directory(vanished) && !entry.is_symlink(vanished) && !is_ours(entry.path())) {
    enter(entry.path(), found);
  }
}

bool SeedScanner::is_ours(const std::filesystem::path& folder) const {
  std::error_code missing;
  return folder.filename().string().starts_with(".symcc") ||
         std::filesystem::equivalent(folder, output_directory_, missing);
}

void SeedScanner::enter(const std::filesystem::path& folder, campaign::SeedsFound& found) {
  if (!is_fuzzer_output(folder))
    return open(folder, has_test_cases(folder) ? Holds::kFuzzersSeeds : Holds::kSeeds, found);
  // The queue is entered last, and so read first: a crash shows less of whether the target works.
  std::error_code error;
  for (std::filesystem::directory_iterator entries(folder, error);
       entries != std::filesystem::directory_iterator(); entries.increment(error)) {
    const std::string name = entries->path().filename();
    if (names_test_cases(name) && name != "queue" && entries->is_directory(error))
      enter(entries->path(), found);
  }
  enter(folder / "queue", found);
}

void SeedScanner::open(const std::filesystem::path& folder, Holds holds, campaign::SeedsFound& found) {
  std::error_code error;
  open_folders_.push_back({std::filesystem::directory_iterator(folder, error), holds});
  if (error && error.value() != ENOENT && mark_seen(folder)) {
    found.warnings.push_back(
        fmt::format("seeds in {} are skipped: {}", folder.string(), errno_text(error.value())));
  }
}

std::optional<campaign::Input> SeedScanner::read_if_new(const std::string& path,
                                                        campaign::SeedsFound& found) {
  struct stat status {};
  if (!system_action("stat", path, [&] { return ::stat(path.c_str(), &status); })) return std::nullopt;
  const std::string version =
      fmt::format("{} {} {} {}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
  if (!mark_seen(version)) return std::nullopt;
  if (static_cast<std::uint64_t>(status.st_size) > max_bytes_) {
    found.warnings.push_back(fmt::format("seed {} is larger than SYMCC_STANDALONE_INPUT_MAX_BYTES", path));
    ++found.too_large;
    return std::nullopt;
  }
  const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  auto content = file ? read_at(*file, 0, max_bytes_ + 1) : file.error();
  if (content && content->size() <= max_bytes_) return campaign::Input::of(std::move(*content));
  seen_.erase(sha256(version).prefix());  // The next scan tries again.
  if (!content && content.error().number != ENOENT && mark_seen(path)) {
    found.warnings.push_back(fmt::format("a seed is skipped: {}", content.error().text()));
  }
  return std::nullopt;
}

bool SeedScanner::mark_seen(const std::string& fingerprint) {
  return seen_.insert(sha256(fingerprint).prefix()).second;
}

}  // namespace mpid

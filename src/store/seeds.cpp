#include "store/seeds.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace mpid {
namespace {

constexpr std::size_t kMaxSeedsPerScan = 256;
constexpr std::size_t kMaxSeedBytesPerScan = 16U << 20U;
constexpr std::size_t kMaxEntriesPerScan = 4096;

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

bool may_hold_seeds(bool of_fuzzer, const std::string& name, bool is_folder) {
  return of_fuzzer ? !name.starts_with('.') && name != "README.txt" : !is_folder || name != ".state";
}

}  // namespace

SeedScanner::SeedScanner(std::vector<std::string> folders, std::string output_directory,
                         std::uint64_t max_bytes)
    : folders_(std::move(folders)), output_directory_(std::move(output_directory)), max_bytes_(max_bytes) {}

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
  return error.detail.empty() ? Result<Done>(Done{}) : error;
}

campaign::SeedsFound SeedScanner::scan() {
  const TracedCall traced("readdir", folders_.front());
  campaign::SeedsFound found;
  if (open_folders_.empty()) {
    for (auto folder = folders_.rbegin(); folder != folders_.rend(); ++folder) enter(*folder, found);
  }
  for (std::size_t entries = 0; entries < kMaxEntriesPerScan && !open_folders_.empty(); ++entries) {
    OpenFolder& open = open_folders_.back();
    if (open.next == std::filesystem::directory_iterator()) {
      open_folders_.pop_back();
      continue;
    }
    const std::filesystem::directory_entry entry = *open.next;
    std::error_code vanished;  // What this scan misses, the next one finds.
    open.next.increment(vanished);
    if (!may_hold_seeds(open.of_fuzzer, entry.path().filename(), entry.is_directory(vanished))) continue;
    if (entry.is_regular_file(vanished)) {
      take(entry.path(), found);
      if (found.seeds.size() == kMaxSeedsPerScan || total_bytes(found.seeds) >= kMaxSeedBytesPerScan) break;
    } else if (entry.is_directory(vanished) && !entry.is_symlink(vanished) && !is_ours(entry.path())) {
      enter(entry.path(), found);
    }
  }
  found.complete = open_folders_.empty();
  return found;
}

bool SeedScanner::is_ours(const std::filesystem::path& folder) const {
  std::error_code missing;
  return folder.filename().string().starts_with(".symcc") ||
         std::filesystem::equivalent(folder, output_directory_, missing);
}

void SeedScanner::enter(const std::filesystem::path& folder, campaign::SeedsFound& found) {
  std::error_code error;
  std::filesystem::directory_iterator entries(folder, error);
  if (!error && is_fuzzer_output(folder)) {
    // The queue is entered last, and so read first: a crash shows less of whether the target works.
    for (; entries != std::filesystem::directory_iterator(); entries.increment(error)) {
      const std::string name = entries->path().filename();
      if (names_test_cases(name) && name != "queue" && entries->is_directory(error))
        enter(entries->path(), found);
    }
    return enter(folder / "queue", found);
  }
  open_folders_.push_back({std::move(entries), has_test_cases(folder)});
  if (error && error.value() != ENOENT && mark_seen(folder)) {
    found.warnings.push_back(
        fmt::format("seeds in {} are skipped: {}", folder.string(), errno_text(error.value())));
  }
}

void SeedScanner::take(const std::string& path, campaign::SeedsFound& found) {
  struct stat status {};
  if (!system_action("stat", path, [&] { return ::stat(path.c_str(), &status); })) return;
  const std::string version =
      fmt::format("{} {} {} {}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, path);
  if (!mark_seen(version)) return;
  if (static_cast<std::uint64_t>(status.st_size) > max_bytes_) {
    found.warnings.push_back(fmt::format("seed {} is larger than SYMCC_STANDALONE_INPUT_MAX_BYTES", path));
    ++found.too_large;
    return;
  }
  const auto file = open_file(path, O_RDONLY | O_NONBLOCK);
  auto content = file ? read_at(*file, 0, max_bytes_ + 1) : file.error();
  if (content && content->size() <= max_bytes_) {
    found.seeds.push_back(campaign::Input::of(std::move(*content)));
    return;
  }
  seen_.erase(sha256(version).prefix());  // The next scan tries again.
  if (!content && content.error().number != ENOENT && mark_seen(path)) {
    found.warnings.push_back(fmt::format("a seed is skipped: {}", content.error().text()));
  }
}

bool SeedScanner::mark_seen(const std::string& fingerprint) {
  return seen_.insert(sha256(fingerprint).prefix()).second;
}

}  // namespace mpid

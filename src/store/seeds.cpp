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

bool is_fuzzer_output(const std::filesystem::path& folder) {
  std::error_code missing;
  const auto exists = [&](const char* name) { return std::filesystem::exists(folder / name, missing); };
  return exists("queue") &&
         std::ranges::any_of(
             std::array{"fuzzer_stats", "fuzzer_setup", "plot_data", "queue/.state", "bitmap"}, exists);
}

/// AFL++ keeps the findings of an earlier session in folders such as "crashes.2024-01-01-12:00:00".
bool names_test_cases(std::string_view name) {
  return name == "queue" || name.starts_with("crashes") || name.starts_with("hangs");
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

SeedScanner::Layout SeedScanner::layout_of(const std::filesystem::path& folder) {
  if (is_fuzzer_output(folder)) return Layout::kFuzzerOutput;
  const std::filesystem::path named = (folder / "").lexically_normal().parent_path();
  return names_test_cases(named.filename().string()) && is_fuzzer_output(named.parent_path())
             ? Layout::kTestCases
             : Layout::kPlain;
}

bool SeedScanner::may_hold_seeds(Layout layout, const std::string& name, bool is_folder) {
  if (layout == Layout::kFuzzerOutput) return is_folder && names_test_cases(name);
  if (layout == Layout::kTestCases) return !name.starts_with('.') && name != "README.txt";
  return !is_folder || name != ".state";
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
    if (!may_hold_seeds(open.layout, entry.path().filename(), entry.is_directory(vanished))) continue;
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
  open_folders_.push_back({std::filesystem::directory_iterator(folder, error), layout_of(folder)});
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

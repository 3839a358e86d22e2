#include "store/seeds.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/text.hpp"

namespace mpid {
namespace {

constexpr std::size_t kMaxSeedsPerScan = 256;
constexpr std::size_t kMaxSeedBytesPerScan = 16U << 20U;
constexpr std::size_t kMaxEntriesPerScan = 4096;

}  // namespace

SeedScanner::SeedScanner(std::string folder, std::string output_directory, std::uint64_t max_bytes)
    : folder_(std::move(folder)), output_directory_(std::move(output_directory)), max_bytes_(max_bytes) {}

Result<Done> SeedScanner::check_folder() const {
  Error error{.stage = Stage::kStartup, .category = Category::kUsage};
  if (const auto opened = open_folder(folder_); !opened) {
    error.detail = fmt::format("cannot read the seed folder: {}", opened.error().text());
  } else if (std::error_code missing; std::filesystem::equivalent(folder_, output_directory_, missing)) {
    error.detail =
        "the seed folder is the output folder; keep seeds apart, and repeat the same command to resume";
  }
  return error.detail.empty() ? Result<Done>(Done{}) : error;
}

campaign::SeedsFound SeedScanner::scan() {
  const TracedCall traced("readdir", folder_);
  campaign::SeedsFound found;
  if (open_folders_.empty()) enter(folder_, found);
  for (std::size_t entries = 0; entries < kMaxEntriesPerScan && !open_folders_.empty(); ++entries) {
    if (open_folders_.back() == std::filesystem::directory_iterator()) {
      open_folders_.pop_back();
      continue;
    }
    const std::filesystem::directory_entry entry = *open_folders_.back();
    std::error_code vanished;  // What this scan misses, the next one finds.
    open_folders_.back().increment(vanished);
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
  open_folders_.emplace_back(folder, error);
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

#include "store/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "campaign/journal_format.hpp"

namespace mpid {
namespace {

constexpr std::string_view kJournalPrefix = "journal-";

std::string target_name(const Digest& target) { return "target-" + target.hex(); }

Io<Done> read_journal(const Descriptor& start, const std::string& name, campaign::JournalHistory& history) {
  constexpr std::size_t kChunkBytes = 4096 * campaign::kRecordBytes;
  const auto file = open_file(start, name, O_RDONLY);
  if (!file) return file.error();
  const auto header = read_at(*file, 0, campaign::kJournalHeader.size());
  if (!header) return header.error();
  if (campaign::is_foreign_journal(*header)) {
    history.foreign = fmt::format("{}/{}", start.name(), name);
    return Done{};
  }
  for (std::size_t offset = campaign::kJournalHeader.size();; offset += kChunkBytes) {
    const auto chunk = read_at(*file, static_cast<off_t>(offset), kChunkBytes);
    if (!chunk) return chunk.error();
    for (const campaign::DoneRecord& record : campaign::decode_records(*chunk)) {
      history.done.push_back(record.input);
      campaign::count_run(record, history.counts);
    }
    if (chunk->size() < kChunkBytes) return Done{};
  }
}

}  // namespace

Io<Journal> Journal::create(const Descriptor& start, Rank master) {
  auto file = open_file(start, fmt::format("{}{}", kJournalPrefix, master), O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  if (const auto written = write_all(file->get(), file->name(), campaign::kJournalHeader); !written) {
    return written.error();
  }
  if (const auto synced = sync(start); !synced) return synced.error();
  return Journal(std::move(*file));
}

Io<Done> Journal::append(const std::vector<campaign::DoneRecord>& records) {
  const auto written = write_all(file_.get(), file_.name(), campaign::encode_records(records));
  return written ? sync(file_) : written;
}

Io<Done> record_target(const Descriptor& start, const Digest& target) {
  auto file = open_file(start, target_name(target), O_WRONLY | O_CREAT | O_EXCL);
  return file ? file->close() : file.error();
}

Io<campaign::JournalHistory> read_journals(const StateFolder& state, const Digest& target) {
  campaign::JournalHistory history;
  const auto fences = state.fences();
  if (!fences) return fences.error();
  for (const campaign::Fence fence : *fences) {
    const auto start = state.open_start(fence);
    if (!start) return start.error();
    const auto names = list_folder(*start);
    if (!names) return names.error();
    const std::uint64_t runs_before = history.counts.runs;
    for (const std::string& name : *names) {
      if (!name.starts_with(kJournalPrefix)) continue;
      if (const auto read = read_journal(*start, name, history); !read) return read.error();
    }
    if (history.counts.runs > runs_before && std::ranges::count(*names, target_name(target)) > 0) {
      history.target_known = true;
    }
  }
  std::ranges::sort(history.done);
  return history;
}

}  // namespace mpid

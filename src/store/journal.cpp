#include "store/journal.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <sstream>

#include "base/wire.hpp"
#include "campaign/journal_format.hpp"
#include "report/finding_json.hpp"

namespace mpid {
namespace {

constexpr std::string_view kJournalPrefix = "journal-";
constexpr std::string_view kFindingsPrefix = "findings-";
constexpr std::string_view kLineagePrefix = "lineage-";
constexpr std::string_view kReplayFindingsSuffix = "-replays.jsonl";
constexpr std::string_view kSolverPrefix = "solver-";
constexpr std::string_view kCoveragePrefix = "coverage-";
constexpr std::size_t kChunkBytes = 1U << 18U;
constexpr std::size_t kDescentBytes = 2 * sizeof(Digest);
constexpr std::size_t kRecordsPerChunk = 4096;

using FileVisitor = std::function<Io<Done>(const Descriptor&)>;

Io<Done> visit_files(const Descriptor& start, std::string_view prefix, const FileVisitor& visit) {
  const auto names = list_folder(start);
  if (!names) return names.error();
  for (const std::string& name : *names) {
    if (!name.starts_with(prefix)) continue;
    const auto file = open_file(start, name, O_RDONLY);
    if (auto visited = file ? visit(*file) : file.error(); !visited) return visited;
  }
  return Done{};
}

Io<Done> visit_starts(const StateFolder& state, const FileVisitor& visit) {
  const auto fences = state.fences();
  if (!fences) return fences.error();
  for (const campaign::Fence fence : *fences) {
    const auto start = state.open_start(fence);
    if (auto visited = start ? visit(*start) : start.error(); !visited) return visited;
  }
  return Done{};
}

Io<Done> read_chunks(const Descriptor& file, std::size_t offset, std::size_t chunk_bytes,
                     const std::function<void(std::string_view)>& take) {
  for (;; offset += chunk_bytes) {
    const auto chunk = read_at(file, static_cast<off_t>(offset), chunk_bytes);
    if (!chunk) return chunk.error();
    take(*chunk);
    if (chunk->size() < chunk_bytes) return Done{};
  }
}

/// A last line without its end is torn, and left out.
Io<Done> read_lines(const Descriptor& file, const std::function<void(const std::string&)>& take) {
  std::string line;
  return read_chunks(file, 0, kChunkBytes, [&](std::string_view chunk) {
    for (std::size_t end = 0; (end = chunk.find('\n')) != std::string_view::npos;
         chunk.remove_prefix(end + 1)) {
      take(line.append(chunk.substr(0, end)));
      line.clear();
    }
    line += chunk;
  });
}

Io<Done> read_findings(const Descriptor& file, campaign::History& history) {
  const bool of_replays = file.name().ends_with(kReplayFindingsSuffix);
  return read_lines(file, [&](const std::string& line) {
    std::optional<campaign::Finding> finding = parse_finding(line);
    if (finding) of_replays ? history.add_of_replay(std::move(*finding)) : history.add(std::move(*finding));
  });
}

Io<Done> read_solver_log(const Descriptor& file, campaign::History& history) {
  std::string undecoded;
  const auto add = [&](const campaign::SolverRecord& record) { history.add(record); };
  return read_chunks(file, 0, kChunkBytes, [&](std::string_view chunk) {
    undecoded.erase(0, campaign::decode_solver_records(undecoded += chunk, add));
  });
}

}  // namespace

Io<Done> Journal::write(Descriptor& file, const std::string& name, std::string_view bytes) const {
  if (file.get() < 0) {
    auto made = open_file(start_, name, O_WRONLY | O_CREAT | O_EXCL);
    if (!made) return made.error();
    file = std::move(*made);
    if (auto synced = sync(start_); !synced) return synced;
  }
  return write_all(file.get(), name, bytes);
}

Io<Done> Journal::create(Descriptor start, Rank master) {
  start_ = std::move(start);
  master_ = master;
  return write(journal_, fmt::format("{}{}", kJournalPrefix, master), campaign::kJournalHeader);
}

Io<Done> Journal::append(const std::vector<campaign::DoneRecord>& records) {
  const auto written = write_all(journal_.get(), journal_.name(), campaign::encode_records(records));
  return written ? sync(journal_) : written;
}

Io<Done> Journal::write(Descriptor& file, const std::string& name,
                        const std::vector<campaign::Finding>& findings) const {
  if (findings.empty()) return Done{};
  std::string lines;
  for (const campaign::Finding& finding : findings)
    lines += finding_json(finding, std::chrono::system_clock::now()) + '\n';
  const auto written = write(file, name, lines);
  return written ? sync(file) : written;
}

Io<Done> Journal::append(const std::vector<campaign::Finding>& findings) {
  return write(findings_, fmt::format("{}{}.jsonl", kFindingsPrefix, master_), findings);
}

Io<Done> Journal::append_of_replays(const std::vector<campaign::Finding>& findings) {
  return write(replay_findings_, fmt::format("{}{}{}", kFindingsPrefix, master_, kReplayFindingsSuffix),
               findings);
}

Io<Done> Journal::append(const campaign::SolverRecord& record) {
  const auto written =
      write(solver_, fmt::format("{}{}", kSolverPrefix, master_), campaign::encode_solver_record(record));
  return written ? sync(solver_) : written;
}

Io<Done> Journal::append(const CoveragePoint& point) {
  return write(coverage_, fmt::format("{}{}", kCoveragePrefix, master_),
               fmt::format("{:.3f} {}\n", point.time.count(), point.edges));
}

Io<Done> Journal::append(const std::vector<campaign::Descent>& descents) {
  if (descents.empty()) return Done{};
  std::string bytes;
  for (const campaign::Descent& descent : descents) bytes += wire::encode(descent);
  const std::scoped_lock lock(lineage_mutex_);
  return write(lineage_, fmt::format("{}{}", kLineagePrefix, master_), bytes);
}

Io<std::optional<std::string>> read_history(const StateFolder& state, campaign::History& history) {
  std::optional<std::string> foreign;
  const Io<Done> read = visit_starts(state, [&](const Descriptor& start) -> Io<Done> {
    history.begin_start();
    const auto findings = visit_files(start, kFindingsPrefix,
                                      [&](const Descriptor& file) { return read_findings(file, history); });
    if (!findings) return findings;
    const auto solver_logs = visit_files(
        start, kSolverPrefix, [&](const Descriptor& file) { return read_solver_log(file, history); });
    if (!solver_logs) return solver_logs;
    return visit_files(start, kJournalPrefix, [&](const Descriptor& file) -> Io<Done> {
      const auto header = read_at(file, 0, campaign::kJournalHeader.size());
      if (!header) return header.error();
      if (campaign::is_foreign_journal(*header)) foreign = fmt::format("{}/{}", start.name(), file.name());
      if (foreign) return Done{};
      return read_chunks(file, campaign::kJournalHeader.size(), kRecordsPerChunk * campaign::kRecordBytes,
                         [&](std::string_view chunk) {
                           for (const campaign::DoneRecord& record : campaign::decode_records(chunk))
                             history.add(record);
                         });
    });
  });
  if (!read) return read.error();
  return foreign;
}

Io<Done> read_lineage(const StateFolder& state, const std::function<void(const campaign::Descent&)>& visit) {
  const auto take = [&](std::string_view chunk) {
    for (; chunk.size() >= kDescentBytes; chunk.remove_prefix(kDescentBytes))
      visit(wire::decode<campaign::Descent>(chunk.substr(0, kDescentBytes)).value());
  };
  return visit_starts(state, [&](const Descriptor& start) {
    return visit_files(start, kLineagePrefix, [&](const Descriptor& file) {
      return read_chunks(file, 0, kRecordsPerChunk * kDescentBytes, take);
    });
  });
}

Io<std::vector<CoveragePoint>> read_coverage(const StateFolder& state) {
  std::vector<CoveragePoint> points;
  const auto take = [&](const std::string& line) {
    double time = 0;
    if (std::uint64_t edges = 0; std::istringstream(line) >> time >> edges)
      points.push_back({Seconds(time), edges});
  };
  const Io<Done> read = visit_starts(state, [&](const Descriptor& start) {
    return visit_files(start, kCoveragePrefix,
                       [&](const Descriptor& file) { return read_lines(file, take); });
  });
  if (!read) return read.error();
  return points;
}

}  // namespace mpid

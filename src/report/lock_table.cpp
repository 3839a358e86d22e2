#include "report/lock_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "report/suspect_host.hpp"
#include "report/wording.hpp"

namespace mpid {
namespace {

using TableRow = std::vector<Styled>;

/// Collects one row for each host, and gives one for each set of hosts with equal cells.
class FoldedRows {
 public:
  void add(const std::string& host, const TableRow& cells) {
    std::vector<std::string> key;
    for (const Styled& cell : cells) key.push_back(cell.text);
    const auto [entry, fresh] = index_.try_emplace(key, groups_.size());
    if (fresh) groups_.push_back({{}, cells});
    groups_[entry->second].first.push_back(host);
  }

  [[nodiscard]] std::string draw(const std::vector<std::string>& headings, bool colour) const {
    if (groups_.empty()) return "";
    std::vector<TableRow> rows{{{"HOSTS", Tone::kHeading}}};
    for (const std::string& heading : headings) rows.front().push_back({heading, Tone::kHeading});
    for (const auto& [hosts, cells] : groups_) {
      rows.push_back({{host_ranges(hosts)}});
      rows.back().insert(rows.back().end(), cells.begin(), cells.end());
    }
    return columns(rows, colour, "  ") + "\n";
  }

 private:
  std::map<std::vector<std::string>, std::size_t> index_;
  std::vector<std::pair<std::vector<std::string>, TableRow>> groups_;
};

/// The result of one kind of lock, for each host that an error names.
struct KindColumn {
  LockCounts counts;
  bool decides = false;
  std::map<std::string, Category> faults;
};

KindColumn kind_column(const LockCounts& counts, bool decides, const std::vector<Error>& errors,
                       const std::vector<Member>& members) {
  KindColumn column{counts, decides, {}};
  std::map<Rank, std::string> hosts;
  for (const Member& member : members) hosts[member.rank] = member.host;
  const std::optional<std::string> suspect = suspect_host(counts, errors, members);
  if (suspect) column.faults.emplace(*suspect, Category::kNotExcluded);
  const auto blame = [&](std::optional<Rank> rank, Category category) {
    if (rank && hosts.contains(*rank)) column.faults.try_emplace(hosts.at(*rank), category);
  };
  for (const Error& error : errors) {
    if (error.guarantee || (error.lock_kind && error.lock_kind != counts.kind)) continue;
    if (error.category == Category::kSingleHost || (suspect && error.category == Category::kNotExcluded))
      continue;
    blame(error.rank, error.category);
    // A double grant involves two hosts, and either may have the faulty mount.
    if (error.category == Category::kNotExcluded) blame(error.other_rank, error.category);
  }
  return column;
}

std::vector<KindColumn> kind_columns(const Qualification& proof) {
  std::vector<KindColumn> kinds;
  for (const LockCounts& counts : proof.locks)
    kinds.push_back(kind_column(counts, true, proof.errors, proof.members));
  if (proof.survey) {
    for (const LockCounts& counts : proof.survey->locks) {
      kinds.push_back(kind_column(counts, false, proof.survey->errors, proof.members));
    }
  }
  return kinds;
}

Styled kind_cell(const KindColumn& column, const std::string& host) {
  if (column.counts.passed) return {"ok", Tone::kGood};
  const auto fault = column.faults.find(host);
  if (fault == column.faults.end()) return {"unproved", Tone::kDoubtful};
  return {std::string(name(fault->second)), column.decides ? Tone::kBad : Tone::kDoubtful};
}

Styled probe_cell(const Member& member) {
  if (!member.capability) return {"no result", Tone::kBad};
  std::vector<std::string> failed;
  for (const CheckResult& result : member.capability->checks) {
    if (!result.passed) failed.emplace_back(name(result.check));
  }
  if (failed.empty()) return {"ok", Tone::kGood};
  return {fmt::format("no {}", fmt::join(failed, ", ")), Tone::kDoubtful};
}

std::string host_of(const Member& member) {
  return member.host.empty() ? fmt::format("rank {}", member.rank) : member.host;
}

std::string survey_notes(const Survey& survey) {
  std::vector<std::string> freed;
  std::vector<std::string> kept;
  for (const KilledHolder& holder : survey.killed_holders) {
    (holder.freed ? freed : kept).emplace_back(name(holder.kind));
  }
  std::string notes;
  if (!survey.locks.empty()) notes += "  A kind in brackets is not in --locks, so it does not decide.\n";
  if (!freed.empty()) notes += fmt::format("  A killed holder's lock is freed: {}.\n", listed(freed));
  if (!kept.empty())
    notes += fmt::format("  A killed holder's lock was NOT freed in time: {}.\n", listed(kept));
  return notes.empty() ? notes : notes + "\n";
}

}  // namespace

std::string comparable_options(const std::string& options) {
  std::vector<std::string> kept;
  std::istringstream list(options);
  for (std::string option; std::getline(list, option, ',');) {
    if (std::ranges::count(kept, option) == 0 && !option.starts_with("clientaddr=")) kept.push_back(option);
  }
  return fmt::to_string(fmt::join(kept, ","));
}

std::string mount_table(const std::vector<Member>& members, bool colour) {
  FoldedRows mounts;
  for (const Member& member : members) {
    if (!member.capability) continue;
    const Mount& mount = member.capability->mount;
    mounts.add(host_of(member), {{mount.type}, {mount.source}, {comparable_options(mount.options)}});
  }
  return mounts.draw({"TYPE", "SOURCE", "OPTIONS"}, colour);
}

std::string lock_table(const Qualification& proof, bool colour) {
  const std::vector<KindColumn> kinds = kind_columns(proof);
  FoldedRows locks;
  for (const Member& member : proof.members) {
    TableRow cells;
    for (const KindColumn& column : kinds) cells.push_back(kind_cell(column, member.host));
    cells.push_back(probe_cell(member));
    locks.add(host_of(member), cells);
  }
  std::vector<std::string> headings;
  headings.reserve(kinds.size() + 1);
  for (const KindColumn& column : kinds) {
    const std::string kind(name(column.counts.kind));
    headings.push_back(column.decides ? kind : "(" + kind + ")");
  }
  headings.emplace_back("LOCAL PROBE");
  return "\n" + locks.draw(headings, colour) + mount_table(proof.members, colour) +
         (proof.survey ? survey_notes(*proof.survey) : "");
}

}  // namespace mpid

// The trials of what one host sees of another's writes.
//
// A file is closed after its creation, since a mount of an object store hides it until then.
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "proof/script.hpp"

namespace mpid {
namespace {

std::vector<Op> create_with(const std::string& content) {
  return {{Call::kCreate},
          {Call::kWrite, Expect::kSuccess, content},
          {Call::kClose},
          {Call::kClose, Expect::kUndo}};
}

/// Both sides close these files, and then read them afresh.
std::vector<Turn> close_and_read(std::initializer_list<std::string_view> files,
                                 const Op& read = {Call::kReadUncached, Expect::kValue}) {
  std::vector<Turn> turns;
  for (const auto& [phase, op] : {std::pair{0, Op{Call::kClose}}, {1, read}}) {
    for (const std::string_view file : files) {
      turns.push_back({phase, Side::kOwner, file, {op}});
      turns.push_back({phase, Side::kNeighbour, file, {op}});
    }
  }
  return turns;
}

Judgement all_read(const Readings& readings, std::string_view expected, std::string_view fault) {
  for (const auto& [reader, results] : readings) {
    if (results.back().value != expected) return {Outcome::kFails, std::string(fault)};
  }
  return {};
}

constexpr std::uint32_t kAppendRounds = 100;
constexpr std::size_t kAppendsPerRound = 2;
constexpr std::uint32_t kRecordsEach = kAppendRounds * kAppendsPerRound;
/// Many records then cross a page boundary, where FUSE splits a write in two.
constexpr std::uint32_t kRecordBytes = 1501;
/// A log in which the writer changes less often than this shows no race.
constexpr std::size_t kLeastChangesOfWriter = 10;

Judgement judge_appends(const Readings& readings) {
  Judgement judgement;
  for (const auto& [reader, results] : readings) {
    std::map<char, std::size_t> whole_records;
    std::size_t runs = 0;
    bool torn = false;
    std::istringstream log(results.back().value);
    for (std::size_t length = 0; log.peek() != EOF; ++runs, log.ignore()) {
      const auto writer = static_cast<char>(log.get());
      log >> length;
      whole_records[writer] += length / kRecordBytes;
      torn = torn || length % kRecordBytes != 0 || (writer != 'a' && writer != 'b');
    }
    if (torn || whole_records['a'] != kRecordsEach || whole_records['b'] != kRecordsEach) {
      return {Outcome::kFails, fmt::format("{{0}} and {{1}} appended {} records at once, and {} are whole",
                                           2 * kRecordsEach, whole_records['a'] + whole_records['b'])};
    }
    if (runs <= kLeastChangesOfWriter) judgement.outcome = Outcome::kUndecided;
  }
  return judgement;
}

/// The two sides take turns to read what the other wrote, and to overwrite it with as many bytes.
std::vector<Turn> quick_handovers(std::string_view file, const std::string& first, std::string_view fault) {
  constexpr int kHandovers = 40;
  std::vector<Turn> turns;
  std::string content = first;
  for (int phase = 0; phase < kHandovers; ++phase) {
    const Op read{Call::kReadByPath, Expect::kData, content};
    content = phase + 1 == kHandovers ? first : fmt::format("{:0{}}", phase, first.size());
    turns.push_back({phase,
                     phase % 2 == 0 ? Side::kNeighbour : Side::kOwner,
                     file,
                     {read, {Call::kOpen}, {Call::kWrite, Expect::kSuccess, content}, {Call::kClose}},
                     fault});
  }
  return turns;
}

/// Its client grants a lock on one thread and drops cached data on another, whatever its cache mode. The
/// second is late in about one handover of twenty thousand.
std::string_view late_invalidation(const Mount& mount) {
  return mount.kind() == "fuse.mfs"
             ? "MooseFS, which now and then grants a lock before it has dropped old data"
             : "";
}

/// Whether the rally meets this depends on the hosts' load.
std::string_view missed_rewrites(const Mount& mount) {
  return mount.may_be_nfs3() ? "NFS 3, whose cache can miss a rewrite that is quicker than the test's" : "";
}

}  // namespace

// A cache that goes by the size misses the change of "rewritten". Its writer has it open all along, since
// ceph-fuse drops the reader's pages when another host opens the file. It is synced, as a database would do.
//
// A cache of the size misses the change of "grown", which is not synced: the unlock must flush it. No read
// asks for more than was written, and the fstat comes after it, since either would make Ceph's kernel client
// look again.
Script fresh_data_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const auto read_under_lock = [](const std::string& content, std::vector<Op> ops = {}) {
    ops.insert(ops.end(), {{kLock, kEventualGrant},
                           {kRead, kData, content, 0, 3},
                           {kSize, kData, std::to_string(content.size())},
                           {kUnlock}});
    return ops;
  };
  const Op write{kWrite, kSuccess, "new"};
  const std::string_view stale = "{0} got the {2} lock, but not what {1} had written under it";
  return {.preparation = {{0, kOwner, "rewritten", create_with("old")},
                          {0, kOwner, "rewritten", {{kOpen}}},
                          {0, kOwner, "grown", {{kCreate}, {kClose}}}},
          .turns =
              {
                  {0, kNeighbour, "rewritten", read_under_lock("old", {{kOpen}}), stale},
                  {0, kNeighbour, "grown", read_under_lock("", {{kOpen}}), stale},
                  {1, kOwner, "rewritten", {{kLock, kEventualGrant}, write, {kSync}, {kUnlock}}},
                  {1, kOwner, "grown", {{kOpen}, {kLock, kEventualGrant}, write, {kUnlock}}},
                  {2, kNeighbour, "rewritten", read_under_lock("new"), stale},
                  {2, kNeighbour, "grown", read_under_lock("new"), stale},
              },
          .rare_fault_of = late_invalidation};
}

// A cache that goes by the time of the last change, as that of NFS 3 does, misses a second change within one
// tick of the server's clock. Only many quick handovers can meet that.
//
// SMB defers a close. Once the owner's is done, the neighbour may keep what it writes past its own close, and
// with `cache=loose` the owner then trusts its old pages.
Script close_to_open_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view stale = "{0} opened a file after {1} had closed it, and did not find what {1} wrote";
  const auto write = [](const std::string& content) {
    return std::vector<Op>{{kOpen}, {kWrite, kSuccess, content}, {kClose}};
  };
  const auto append = [](const std::string& record) {
    return std::vector<Op>{{kOpenToAppend}, {kAppend, kSuccess, record}, {kClose}};
  };
  const auto read = [](const std::string& content) { return std::vector<Op>{{kReadByPath, kData, content}}; };
  const auto measure = [](const std::string& size) {
    return std::vector<Op>{{kOpen}, {kSize, kData, size}, {kClose}};
  };
  Script script{
      .turns =
          {
              {0, kNeighbour, "rewritten", read("old"), stale},
              {0, kNeighbour, "grown", read("old"), stale},
              {0, kNeighbour, "measured", measure("3"), stale},
              {0, kNeighbour, "log", append("1")},
              {1, kOwner, "rewritten", write("new")},
              {1, kOwner, "grown", write("longer")},
              {1, kOwner, "measured", write("longer")},
              {1, kOwner, "log", append("2")},
              {2, kNeighbour, "rewritten", read("new"), stale},
              {2, kNeighbour, "grown", read("longer"), stale},
              {2, kNeighbour, "measured", measure("6"), stale},
              {2, kNeighbour, "log", append("3")},
              {2, kNeighbour, "log", read("old123"),
               "{0} and {1} opened a file in turn to append to it, and a record was lost"},
          },
      .rally = quick_handovers("rewritten", "new", stale),
      .after_a_pause = {{0, kNeighbour, "resting", write("new")}, {1, kOwner, "resting", read("new"), stale}},
      .rare_fault_of = missed_rewrites};
  for (const std::string_view file : {"rewritten", "grown", "measured", "log", "resting"})
    script.preparation.push_back({0, kOwner, file, create_with("old")});
  return script;
}

// The neighbour's second append goes wrong if it remembers the size from its first.
Script locked_append_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const auto append = [](const std::string& record, std::vector<Op> ops = {}) {
    ops.insert(ops.end(), {{kLock, kEventualGrant}, {kAppend, kSuccess, record}, {kUnlock}});
    return ops;
  };
  return {.preparation = {{0, kOwner, "log", {{kCreate}, {kClose}}}},
          .turns =
              {
                  {0, kNeighbour, "log", append("1\n", {{kOpenToAppend}})},
                  {1, kOwner, "log", append("2\n", {{kOpenToAppend}})},
                  {2, kNeighbour, "log", append("3\n")},
              },
          .inspection = close_and_read({"log"}),
          .judge = [](const Readings& readings) {
            return all_read(readings, "1\n2\n3\n",
                            "{0} and {1} appended in turn under the {2} lock, and a record was lost");
          }};
}

Script atomic_append_script() {
  using enum Call;
  using enum Side;
  const auto appends = [](char letter) {
    return std::vector<Op>(kAppendsPerRound, {kAppend, Expect::kSuccess, std::string(kRecordBytes, letter)});
  };
  return {.preparation =
              {
                  {0, kOwner, "log", {{kCreate}, {kClose}}},
                  {1, kOwner, "log", {{kOpenToAppend}}},
                  {1, kNeighbour, "log", {{kOpenToAppend}}},
              },
          .race = {{0, kOwner, "log", appends('a')}, {0, kNeighbour, "log", appends('b')}},
          .pacing = {.rounds = kAppendRounds},
          .inspection =
              close_and_read({"log"}, {kReadUncached, Expect::kRuns, {}, 0, 3 * kRecordsEach * kRecordBytes}),
          .judge = judge_appends};
}

// A client that writes back whole pages puts the other host's bytes back as it last read them, or as zeros.
// Both have the files open before either reads, since an open may make the other host drop its pages. SMB may
// do that late, so both read and write twice.
Script disjoint_writes_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  Script script{.preparation = {{0, kOwner, "filled", create_with("........")},
                                {0, kOwner, "empty", {{kCreate}, {kClose}}}},
                .inspection = close_and_read({"filled", "empty"}),
                .judge = [](const Readings& readings) {
                  return all_read(readings, "aabbccdd",
                                  "{0} and {1} wrote different bytes of one page, and one write was lost");
                }};
  const Op read_page{kRead};
  for (const std::string_view file : {"filled", "empty"}) {
    script.preparation.insert(script.preparation.end(),
                              {{1, kOwner, file, {{kOpen}}}, {1, kNeighbour, file, {{kOpen}}}});
    script.turns.insert(script.turns.end(),
                        {
                            {0, kOwner, file, {read_page}},
                            {0, kNeighbour, file, {read_page}},
                            {1, kOwner, file, {{kWrite, kSuccess, "aa", 0}}},
                            {1, kNeighbour, file, {{kWrite, kSuccess, "bb", 2}}},
                            {2, kOwner, file, {read_page, {kWrite, kSuccess, "cc", 4}}},
                            {2, kNeighbour, file, {read_page, {kWrite, kSuccess, "dd", 6}}},
                        });
  }
  std::ranges::stable_sort(script.turns, {}, &Turn::phase);
  return script;
}

Script shared_mmap_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view stale = "{0} did not see what {1} had stored in their shared mapping";
  return {.preparation = {{0, kOwner, "mapped", create_with("old")}},
          .turns = {
              {0, kNeighbour, "mapped", {{kOpen}, {kLoad, kData, "old", 0, 3}}, stale},
              {1, kOwner, "mapped", {{kOpen}, {kStore, kSuccess, "new"}}},
              {2, kNeighbour, "mapped", {{kLoad, kData, "new", 0, 3}}, stale},
          }};
}

}  // namespace mpid

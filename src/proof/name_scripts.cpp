// The trials of what happens to names. Each takes turns to catch a cache, and then races, since some mounts
// check first and act afterwards.
#include <fmt/format.h>

#include "proof/script.hpp"

namespace mpid {
namespace {

/// With fewer changes of the winner, or of the version that a reader finds, the hosts were not really racing.
constexpr int kLeastChanges = 2;

// Now and then GlusterFS refuses both. That loses no data, so it is no fault here.
Judgement judge_creations(const Readings& readings) {
  Judgement judgement;
  for (const std::string_view way : {"O_EXCL", "mkdir", "link"}) {
    const std::vector<OpResult>& owner = readings.at({Side::kOwner, way});
    const std::vector<OpResult>& neighbour = readings.at({Side::kNeighbour, way});
    int changes = 0;
    for (std::size_t round = 0; round < owner.size(); ++round) {
      for (const OpResult& result : {owner[round], neighbour.at(round)}) {
        if (result.error_number != 0 && result.error_number != EEXIST) return {.failure = result};
      }
      if (owner[round].error_number == 0 && neighbour[round].error_number == 0)
        return {Outcome::kFails, fmt::format("{{0}} and {{1}} raced for one name by {}, and both won", way)};
      if (round > 0 && owner[round].error_number != owner[round - 1].error_number) ++changes;
    }
    if (changes < kLeastChanges) judgement.outcome = Outcome::kUndecided;
  }
  return judgement;
}

// NFS may answer ESTALE if the old file goes between the open and the read. That is an error, and no wrong
// data.
Judgement judge_renames(const Readings& readings) {
  int changes = 0;
  std::string_view last = "longer";
  for (const OpResult& result : readings.at({Side::kNeighbour, "grown"})) {
    if (result.error_number == ESTALE) continue;
    if (result.error_number == ENOENT)
      return {Outcome::kFails, "{0} found no file while {1} was replacing it"};
    if (result.error_number != 0) return {.failure = result};
    if (result.value != "new" && result.value != "longer")
      return {Outcome::kFails, "{0} read neither the old file nor the new one while {1} was replacing it"};
    if (result.value != last) ++changes;
    last = result.value;
  }
  return {changes < kLeastChanges ? Outcome::kUndecided : Outcome::kHolds};
}

std::vector<Op> replace(const std::string& file, const std::string& content) {
  return {{Call::kCreate},
          {Call::kWrite, Expect::kSuccess, content},
          {Call::kClose},
          {Call::kClose, Expect::kUndo},
          {Call::kRenameTo, Expect::kSuccess, file}};
}

/// The trial can miss this, since a host's own renames in the folder clear its cache.
std::string_view cached_names(const Mount& mount) {
  return mount.caches_nfs_names() ? "NFS, whose cache of names can lead a reader to the old file" : "";
}

}  // namespace

Script exclusive_create_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view both = "{0} made a name that {1} had just made";
  const auto create = [](Expect expect) { return std::vector<Op>{{kCreate, expect}, {kClose, kAnything}}; };
  return {.preparation = {{0, kOwner, "owners", {{kCreate}, {kClose}}},
                          {0, kNeighbour, "neighbours", {{kCreate}, {kClose}}}},
          .turns =
              {
                  // The neighbour's cache learns that the names are free.
                  {0, kNeighbour, "file", {{kStatPath, kAnything}}},
                  {0, kNeighbour, "folder", {{kStatPath, kAnything}}},
                  {0, kNeighbour, "linked", {{kStatPath, kAnything}}},
                  {1, kOwner, "file", create(kSuccess)},
                  {1, kOwner, "folder", {{kMakeFolder}}},
                  {1, kOwner, "linked", {{kLinkFrom, kSuccess, "owners"}}},
                  {2, kNeighbour, "file", create(kNameTaken), both},
                  {2, kNeighbour, "folder", {{kMakeFolder, kNameTaken}}, both},
                  {2, kNeighbour, "linked", {{kLinkFrom, kNameTaken, "neighbours"}}, both},
              },
          .race =
              {
                  {0, kOwner, "O_EXCL", create(kValueOrErrno)},
                  {0, kOwner, "mkdir", {{kMakeFolder, kValueOrErrno}}},
                  {0, kOwner, "link", {{kLinkFrom, kValueOrErrno, "owners"}}},
                  {0, kNeighbour, "O_EXCL", create(kValueOrErrno)},
                  {0, kNeighbour, "mkdir", {{kMakeFolder, kValueOrErrno}}},
                  {0, kNeighbour, "link", {{kLinkFrom, kValueOrErrno, "neighbours"}}},
              },
          .pacing = {.rounds = 24},
          .new_name_each_round = true,
          .judge = judge_creations};
}

// One old file has a second name, if the mount has links. Once a file is gone, a cached name that leads to it
// gives ESTALE, and the kernel silently looks the name up again.
Script atomic_rename_script() {
  using enum Call;
  using enum Expect;
  using enum Side;
  const std::string_view stale = "{0} did not read the new file after {1} had renamed it over the old one";
  return {.preparation = {{0, kOwner, "draft", replace("rewritten", "old")},
                          {0, kOwner, "draft", replace("grown", "old")},
                          {0, kOwner, "second-name", {{kLinkFrom, kIfOffered, "rewritten"}}}},
          .turns =
              {
                  {0, kNeighbour, "rewritten", {{kReadByPath, kData, "old"}}, stale},
                  {0, kNeighbour, "grown", {{kReadByPath, kData, "old"}}, stale},
                  {1, kOwner, "draft", replace("rewritten", "new")},
                  {1, kOwner, "draft", replace("grown", "longer")},
                  {2, kNeighbour, "rewritten", {{kReadByPath, kData, "new"}}, stale},
                  {2, kNeighbour, "grown", {{kReadByPath, kData, "longer"}}, stale},
              },
          .rare_fault_of = cached_names,
          .race =
              {
                  {0, kOwner, "draft", replace("grown", "new")},
                  {0, kOwner, "draft", replace("grown", "longer")},
                  {0, kNeighbour, "grown", std::vector<Op>(4, {kReadByPath, kValueOrErrno})},
              },
          .pacing = {.rounds = 100, .length = Seconds{0.4}},
          .judge = judge_renames};
}

}  // namespace mpid

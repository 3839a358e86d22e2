#include "report/hints.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <string_view>

#include "campaign/replayer.hpp"
#include "report/cures.hpp"

namespace mpid {
namespace {

constexpr std::string_view kCephRecovery =
    "A restarted Ceph metadata server waits up to 45 s for its clients, by default.";

/// How long a healthy mount may block while it recovers.
constexpr auto kRecoveryTimes = std::to_array<Remedy>({
    {"nfs", "A restarted NFS server blocks locks for its grace period, 90 s by default."},
    {"lustre", "A restarted Lustre server blocks calls while it recovers, for 300 to 900 s by default."},
    {"ceph", kCephRecovery},
    {"fuse.ceph", kCephRecovery},
    {"fuse.glusterfs", "GlusterFS waits for a silent brick for network.ping-timeout, 42 s by default."},
});

std::string slow_guarantee_cure(Guarantee guarantee, const Situation& situation) {
  const bool writes_at_once =
      guarantee == Guarantee::kAtomicAppend || guarantee == Guarantee::kDisjointWrites;
  return fmt::format(
      "The test of {} in {} stalled, or was too slow to tell. {}Try again when the hosts and the server are "
      "less busy, or raise {}.",
      name(guarantee), situation.folder(),
      writes_at_once && situation.is_on("fuse.mfs")
          ? "MooseFS may stall for 30 s when two hosts write to one file. "
          : "",
      situation.error().stage == Stage::kRenewal ? "--probe-timeout" : "--guarantee-timeout");
}

std::string single_host_cure(const Situation& situation) {
  const std::string launch = "launch across nodes that each mount {folder}, as with `srun -N 2 " +
                             situation.srun_option() + " symcc-mpid ...`.";
  return situation.say(
      (situation.witness_would_do()
           ? "A proof needs two hosts, and no witness has stood in for the second. Run `symcc-mpid witness "
             "{word}` on another host, such as a login node. Or " +
                 launch
           : "A proof needs two hosts: " + launch +
                 " A witness cannot stand in for audit, run, --for or guarantees other than cross-host. So "
                 "test those beforehand, and guard a job on one node with --require cross-host alone.") +
      " To try the program on one machine, pass --rehearse 2 without --require cross-host.");
}

std::string timeout_cure(const Situation& situation) {
  const Error& error = situation.error();
  if (error.guarantee == Guarantee::kCloseToOpen && situation.may_be_on_nfs3()) {
    return situation.say(
        "No test can show close-to-open on NFS 3. Mount {folder} with vers=4.2 on every host, and let the "
        "job read /proc/self/mountinfo, which tells the version.");
  }
  if (error.guarantee == Guarantee::kFreshData && situation.is_on("fuse.mfs"))
    return guarantee_cure(Guarantee::kFreshData, situation);
  if (error.guarantee == Guarantee::kAtomicRename && situation.caches_nfs_names())
    return guarantee_cure(Guarantee::kAtomicRename, situation);
  if (error.guarantee) return slow_guarantee_cure(*error.guarantee, situation);
  // A renewal does not repeat the probe, and uses the same words for any failure that a master reports.
  if (error.stage != Stage::kRenewal && error.detail.find("local probe failed") != std::string::npos) {
    return situation.say(
        "Check that `ls {word}` answers on {hosts}. If the mount is only slow, raise --local-probe-timeout.");
  }
  const std::string check = situation.say("Check the server of {folder}, and the network.");
  if (error.stage == Stage::kShutdown) return check + " If the work is only slow, raise --shutdown-grace.";
  if (const auto recovery = situation.first_of(kRecoveryTimes))
    return fmt::format("{} {} To ride that out, set --probe-timeout above it.", check, *recovery);
  return check + " If they are only slow, raise --probe-timeout.";
}

/// For a cure about DIR, where the call that failed may have been in the folder of --scratch.
std::string scratch_note(const Situation& situation) {
  return situation.has_scratch() ? situation.say(" The same goes for {scratch}, the folder of --scratch.")
                                 : "";
}

std::string not_shared_cure(const Situation& situation) {
  const bool at_start = situation.error().stage == Stage::kStartup;
  if (situation.has_scratch() && situation.has_errno(EXDEV)) {
    return situation.say(
        at_start
            ? "A proof in {scratch} says nothing about another mount. Give --scratch a folder on the mount "
              "that `findmnt -T {word}` shows on {hosts}."
            : "At start-up {folder} was on one mount with {scratch}, the folder of --scratch. Check what has "
              "been mounted or unmounted on {hosts}: `findmnt -T {word}`.");
  }
  if (!at_start) {
    return situation.say(
        situation.has_scratch()
            ? "At start-up {folder} was shared. Check that it is still mounted on {hosts}, and that nothing "
              "cleaned out the hidden folders in {scratch}, the folder of --scratch."
            : "At start-up {folder} was shared. Check that it is still mounted on {hosts}, and that nothing "
              "cleaned out its hidden folders. If the job itself does that, move them with --scratch "
              "FOLDER.");
  }
  if (const std::string hosts = situation.hosts_with_local_disk(); !hosts.empty()) {
    return fmt::format(
        "On {}, {} is on a local file system. Mount the shared one there, or choose a folder that all hosts "
        "mount.",
        hosts, situation.folder());
  }
  return situation.say(
             "The hosts do not see one and the same folder at {folder}. Compare `findmnt -T {word}` on them, "
             "and "
             "mount one export at one path everywhere.") +
         scratch_note(situation);
}

/// Empty if the errno tells nothing by itself.
std::string_view errno_cure(const Situation& situation) {
  const auto is = [&](int number) { return situation.has_errno(number); };
  if (is(ESHUTDOWN))
    return "The server has evicted the client on {hosts}. Unmount the file system of {folder} there, and "
           "remount it.";
  if (is(ENOENT) || is(ENOTDIR))
    return "Check the path: {folder} must be an existing folder, mounted on every host.";
  if (is(ENOSPC) || is(EDQUOT))
    return "The disk or the quota of {folder} is full. Free space or inodes, and start again.";
  if (is(EROFS))
    return "The file system of {folder} is read-only. Remount it read-write, or choose another folder.";
  if (is(EACCES) && situation.is_on("ceph")) {
    return "The job's user needs to read, write and enter {folder}. If it may, Ceph has evicted the client "
           "on {hosts}: unmount the file system there, and remount it.";
  }
  if (is(EACCES) || is(EPERM)) return "The job's user needs to read, write and enter {folder} on every host.";
  if (is(ESTALE) || is(ENOTCONN))
    return "The mount of {folder} has lost its server or its export. Remount it on {hosts}.";
  return "";
}

std::string file_error_cure(const Situation& situation) {
  const Error& error = situation.error();
  if (situation.has_errno(EMFILE) || situation.has_errno(ENFILE)) {
    return situation.say(
        "Too many files are open on {hosts}, which is no fault of {folder}. Raise `ulimit -n` in the job "
        "script, to 1024 or more. If the whole "
        "host is at its limit, raise fs.file-max.");
  }
  if (const std::string_view cure = errno_cure(situation); !cure.empty())
    return situation.say(cure) + scratch_note(situation);
  if (situation.has_errno(EIO) && situation.is_on("nfs")) return lost_lock_cure(situation);
  if (situation.has_errno(ENOSYS) || situation.has_errno(ENOLCK)) return broken_lock_cure(situation);
  if (error.category == Category::kObservation && error.lock_kind && error.error_number == 0) {
    return fmt::format(
        "In {}, {} locks fail even between two processes of one host. Use another mount, or leave that kind "
        "out of --locks if nothing relies on it.",
        situation.folder(), name(*error.lock_kind));
  }
  if (error.category == Category::kIoError && error.error_number == 0)
    return situation.say(
        "No system call failed. Correct what the cause names, then start again on {folder}.");
  return situation.say("Check the mount of {folder} and the kernel log on {hosts}, then start again.");
}

std::string cure_for(const Situation& situation) {
  const Error& error = situation.error();
  switch (error.category) {
    case Category::kUsage:
      return "Correct the command line or the variable; `symcc-mpid --help` lists them all.";
    case Category::kObservation:
    case Category::kIoError: return file_error_cure(situation);
    case Category::kNotExcluded:
    case Category::kUnsupported: return broken_lock_cure(situation);
    case Category::kLockLost: return lost_lock_cure(situation);
    case Category::kNotReleased:
      return situation.say(
                 "A free lock in {folder} was still refused at the deadline. Check the lock server") +
             (situation.is_on("nfs") ? " (NFS 3: lockd and rpc.statd, also through the firewall)" : "") +
             ", or raise --probe-timeout if it is only slow.";
    case Category::kNotShared: return not_shared_cure(situation);
    case Category::kBrokenGuarantee:
    case Category::kStaleData:
      return guarantee_cure(error.guarantee.value_or(Guarantee::kFreshData), situation);
    case Category::kSingleHost: return single_host_cure(situation);
    case Category::kTimeout: return timeout_cure(situation);
    case Category::kPeerSilent:
      return situation.say(
          "A process of the job was killed, stopped or cut off. Check its host, the network, and the kernel "
          "log for the out-of-memory killer. Then start again on {folder}.");
    case Category::kInUse:
      return situation.say(
          "Another `run` is using {folder}. Wait for it or stop it, or choose another folder. If the last "
          "one was "
          "killed or its node died, the file system frees its lock by itself, most within five minutes: try "
          "again then.");
    case Category::kLeaseLost:
      return situation.say(
          "Another `run` took {folder} over, or the disk stalled for longer than --lease-ttl. Once no other "
          "job uses the folder, the same command resumes.");
    case Category::kTarget:
      if (error.detail.starts_with(campaign::kCoverageFault)) {
        return situation.say(
            "Build the same program with afl-clang-fast, put it where every host finds it, and check it with "
            "afl-showmap. It gets the arguments of TARGET. The corrected command resumes the campaign in "
            "{folder}.");
      }
      return situation.say(
          "Check that TARGET is built with SymCC and exists on every host, and that it has @@ exactly if it "
          "reads a file. -t, --memory-limit and the limits on outputs must leave it room, and a wrapper must "
          "not give it a solver map. The corrected command resumes the campaign in {folder}.");
    case Category::kInterrupted: break;
  }
  return situation.say(
      "The job was stopped before its proof ended, so nothing is known about the locks in {folder}. Start it "
      "again.");
}

}  // namespace

std::string hint_for(const Error& error, const HintContext& context) {
  if (error.error_number != 0 && !context.afl_sync.empty() &&
      error.detail.find(fmt::format("{}/{}/", context.afl_sync, kOurPeerName)) != std::string::npos)
    return hint_for(error, {.directory = context.afl_sync});
  const Situation situation(error, context);
  if (error.category == Category::kNotExcluded && !context.witness_host.empty()) {
    return fmt::format("{} If jobs on all hosts fail so, it is the witness's mount on {} that is at fault.",
                       cure_for(situation), context.witness_host);
  }
  if (situation.suspect().empty()) return cure_for(situation);
  return fmt::format("Every double grant on record involves {}. {}", situation.suspect(),
                     cure_for(situation));
}

}  // namespace mpid

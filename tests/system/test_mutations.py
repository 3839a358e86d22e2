"""Mistakes that the tests must catch. Each is made in a copy of the sources, which is built and tested."""

import shutil
import subprocess
from typing import NamedTuple

import pytest

from harness import ROOT

SEEDS = ("tests/sim/simulate", "0", "10000")
TRIALS = ("tests/unit/job-test", "a required guarantee fails*")
SITES = ("tests/sim/simulate", "site", "0", "10000")
GUIDED = ("tests/unit/job-test", "[guided]")


def unit(layer, name):
    return (f"tests/unit/{layer}-test", name)


class Mutation(NamedTuple):
    mistake: str
    path: str
    old: str
    new: str
    catcher: tuple


MUTATIONS = [
    Mutation("any errno is a refusal", "src/proof/task.cpp",
             "if (!is_refusal(error_number))", "if (error_number == 0)", SEEDS),
    Mutation("a master skips the generation check", "src/proof/participant.cpp",
             "next_generation_, config_.token(next_generation_), 0}",
             "header.generation, config_.token(header.generation), 0}", SEEDS),
    Mutation("the root skips the token check", "src/proof/coordinator.cpp",
             "reply.header == current_->barrier.header()",
             "Header{reply.header.epoch, reply.header.generation, current_->barrier.header().token,"
             " reply.header.phase} == current_->barrier.header()", SEEDS),
    Mutation("pairs instead of a ring", "src/proof/ring.cpp",
             "chosen{next(holder)}", "chosen{(holder ^ 1U) < hosts ? holder ^ 1U : next(holder)}",
             unit("job", "of all partitions*")),
    Mutation("no control lock", "src/proof/litmus.cpp",
             "kControl, {{kLock}, {kUnlock}}}", "kControl, {}}",
             unit("job", "a fault between two renewals*")),
    Mutation("no retry of a late release", "src/proof/litmus.cpp",
             "{kLock, kEventualGrant}", "{kLock}", SEEDS),
    Mutation("a file's identity is not compared", "src/proof/litmus.cpp",
             "{kStatDescriptor, kSameValue}", "{kStatDescriptor}", unit("job", "a holder notices*")),
    Mutation("a master skips the last task of a request", "src/proof/task.cpp",
             "run_task(request.tasks[done.tasks_run++], disk, done);",
             "if (++done.tasks_run < request.tasks.size())"
             " run_task(request.tasks[done.tasks_run - 1], disk, done);",
             unit("proof", "a failover*")),
    Mutation("a shared mount counts as verified", "src/proof/coordinator.cpp",
             "synthetic_ = config_.rehearsal || roll_call_.shares_a_client()", "synthetic_ = false", SEEDS),
    Mutation("fresh-data reads with nothing cached", "src/proof/data_scripts.cpp",
             "ops.insert(ops.end(), {{kLock, kEventualGrant},\n                           {kRead,",
             "if (!ops.empty()) return ops; ops.insert(ops.end(), {{kLock, kEventualGrant}, {kRead,", TRIALS),
    Mutation("close-to-open accepts any content", "src/proof/task.cpp",
             "op.expect == Expect::kData && ",
             "op.expect == Expect::kData && op.call != Call::kReadByPath && ", TRIALS),
    Mutation("byte-ranges locks the whole file", "src/proof/lock_scripts.cpp",
             "kBase + first, length}", "kBase + first, 0 * length}", TRIALS),
    Mutation("shared-locks never tries beside a shared lock", "src/proof/lock_scripts.cpp",
             '{{kOpen}, {kLockShared}, {kUnlock}}', '{{kOpen}}', TRIALS),
    Mutation("exclusive-create overlooks two winners", "src/proof/name_scripts.cpp",
             "owner[round].error_number == 0 && ", "false && ", TRIALS),
    Mutation("atomic-rename lets every old file die", "src/proof/name_scripts.cpp",
             '{kLinkFrom, kIfOffered, "rewritten"}', "{kStatPath, kAnything}", TRIALS),
    Mutation("atomic-rename overlooks a missing file", "src/proof/name_scripts.cpp",
             "== ESTALE) continue", "!= 0) continue", TRIALS),
    Mutation("locked-append never returns to a host", "src/proof/data_scripts.cpp",
             r'{2, kNeighbour, "log", append("3\n', r'{2, kOwner, "log", append("3\n', TRIALS),
    Mutation("atomic-append does not count the records", "src/proof/data_scripts.cpp",
             "if (torn || whole_records", "if (!torn && runs > kLeastChangesOfWriter) continue;"
             " if (torn || whole_records", TRIALS),
    Mutation("disjoint-writes writes with no page cached", "src/proof/data_scripts.cpp",
             "read_page{kRead}", "read_page{kSync}", TRIALS),
    Mutation("shared-mmap maps the file after the store", "src/proof/data_scripts.cpp",
             '{{kOpen}, {kLoad, kData, "old", 0, 3}}', "{{kOpen}}", TRIALS),
    Mutation("slow steps count against a cache", "include/proof/experiment.hpp",
             "kLongestCacheTest{0.9}", "kLongestCacheTest{9}", unit("job", "steps that are too slow*")),
    Mutation("a trial is repeated after a stall", "src/proof/trial.cpp",
             "kShortestStall{20}", "kShortestStall{200}", unit("job", "a trial that has stalled*")),
    Mutation("close-to-open can hold on NFS 3", "src/proof/data_scripts.cpp",
             "mount.may_be_nfs3() ?", "!mount.may_be_nfs3() ?", unit("job", "*never holds*")),
    Mutation("fresh-data can hold on MooseFS", "src/proof/data_scripts.cpp",
             'mount.kind() == "fuse.mfs"', 'mount.kind() == "none"', unit("job", "*never holds*")),
    Mutation("a deferred close is not waited for", "src/proof/trial.cpp",
             "kTimeForCaches + close_deferral()", "kTimeForCaches", unit("job", "close-to-open outwaits*")),
    Mutation("a trial's folders are unlinked like files", "src/proof/trial.cpp",
             "removal = Call::kRemoveFolder", "removal = Call::kUnlink",
             unit("job", "renewals leave no file*")),
    Mutation("a slow race counts as a stall", "src/proof/participant.cpp",
             "longest_round_, now - running_since_", "longest_round_, now - phase_began_at_",
             unit("job", "a race that is long*")),
    Mutation("data is coherent although a read has failed", "src/proof/litmus.cpp",
             "quick_ && context_.evidence.empty()", "quick_", unit("job", "data is not called coherent*")),
    Mutation("a lease is timed by a clock that has stepped back", "src/job/workload.cpp",
             "failed = clock_failure(now))", "failed = std::nullopt)", unit("job", "a master whose clock*")),
    Mutation("a slow trial runs into the deadline of a renewal", "src/proof/trial.cpp",
             "if (has_time(now) || ", "if (true || ",
             unit("job", "a renewal that breaks a trial off*")),
    Mutation("a stop does not wait for an abandoned disk", "src/job/cleanup.cpp",
             "abandoned_.insert(disk);", "continue;", unit("job", "a stop waits for a disk*")),
    Mutation("a renewal forgets a file that looked wrong", "src/proof/trial.cpp",
             " || part_ == Part::kSecondInspection) return;", ") return;",
             unit("job", "a write that is lost in a renewal*")),
    Mutation("a race needs no rival", "src/proof/name_scripts.cpp",
             "kLeastChanges = 2", "kLeastChanges = 0", unit("job", "hosts that never run*")),
    Mutation("a census never joins far groups", "src/proof/census.cpp",
             "kMostFarGuests = 32", "kMostFarGuests = 0", unit("job", "a census joins*")),
    Mutation("a failed heartbeat is ignored", "src/campaign/store.cpp",
             "synced ? look_for_fences() : synced.error()", "look_for_fences()", SEEDS),
    Mutation("an input is acknowledged before it is durable", "src/campaign/shard.cpp",
             "pending.acks.push_back(ack);",
             "if (fresh) { unwritten_.push_back(input); continue; } pending.acks.push_back(ack);", SEEDS),
    Mutation("a master is idle with offers unanswered", "src/campaign/master.cpp",
             "!seeds_.pending() && !work_open()", "!seeds_.pending()",
             unit("job", "an undisturbed campaign*")),
    Mutation("a master gives its counts while others still offer", "src/campaign/master.cpp",
             "all_offers_over_ && !work_open()", "offers_over_ && !work_open()",
             unit("job", "the limit on the corpus*")),
    Mutation("the next fence is ignored", "src/campaign/master.cpp",
             "seen.highest <= *fence_", "seen.highest <= *fence_ + 1",
             unit("job", "a job that is overtaken*")),
    Mutation("the vote has one phase", "src/campaign/quiescence.cpp",
             "if (pass_ == Pass::kSecond) return true;", "if (open()) return true;", unit("campaign", "*")),
    Mutation("recovery reads the journals after the corpus", "src/campaign/recovery.cpp",
             "const Io<Done> listed = store.list_corpus([&](const Digest& hash) {",
             "std::vector<Digest> all;"
             " const Io<Done> listed = store.list_corpus([&](const Digest& hash) { all.push_back(hash); });"
             " history = History(); std::ignore = store.read_history(history);"
             " history.sort([](std::uint64_t) {});"
             " std::ranges::for_each(all, [&](const Digest& hash) {",
             unit("job", "a job that is overtaken*")),
    Mutation("a crash is not confirmed without the solver", "src/campaign/run.cpp",
             "if (end_.died()) return finish", "if (first_end_.died()) return finish", SEEDS),
    Mutation("a hang is not confirmed without the solver", "src/campaign/run.cpp",
             "if (end_.timed_out) return finish", "if (first_end_.timed_out) return finish", SEEDS),
    Mutation("a control runs with the worker's map", "src/campaign/run.cpp",
             "return Solver::kWithControlMap", "return Solver::kWithMap", SEEDS),
    Mutation("a brief control vouches for an engine crash", "src/campaign/vetting.cpp",
             "(worker.control_is_brief && worker.may_hold_engine_crash())", "false",
             unit("campaign", "a brief control does not vouch*")),
    Mutation("any death of the engine is excused in a control", "src/campaign/vetting.cpp",
             "health_.engine_signals.has(control.symptom->signal)", "true",
             unit("job", "a job with a healthy host*")),
    Mutation("a run that writes and then dies vouches for its worker", "src/campaign/vetting.cpp",
             "return lenient_ && ", "return ", unit("job", "a job with a healthy host*")),
    Mutation("a retired worker's runs are not refunded", "src/campaign/dispatcher.cpp",
             "permits_ += limited_ ? runs_among(inputs) : 0;", "", unit("job", "the limit on runs stays*")),
    Mutation("the solver's map outlives a dropped output", "src/campaign/run.cpp",
             "outputs_.dropped || (killed", "(killed", SEEDS),
    Mutation("a target that the batch system ended has crashed", "src/campaign/run.cpp",
             "kLongestSignalLag{1}", "kLongestSignalLag{0}", unit("campaign", "*")),
    Mutation("a run is committed before what displaced its output", "src/campaign/commit_tracker.cpp",
             "waiting.begin()->first < oldest_open", "waiting.begin()->first < oldest_open + 1000", GUIDED),
    Mutation("coverage is shared before its input is durable", "src/campaign/master.cpp",
             "run.next_pass = next_pass(", "guide_.stored(features, true, now_); run.next_pass = next_pass(",
             GUIDED),
    Mutation("a run that does not count adds to the solver's map", "src/campaign/master.cpp",
             "run.next_pass = next_pass(", "guide_.solved(run.solved); run.next_pass = next_pass(", GUIDED),
    Mutation("a resume forgets the retries", "src/campaign/recovery.cpp",
             ".pass = history.next_pass(hash)", ".pass = kNoPass", GUIDED),
    Mutation("a capped run vouches for its worker", "src/campaign/run.cpp",
             "report_.capped ? TargetEvidence::kWrote", "false ? TargetEvidence::kWrote", GUIDED),
    Mutation("a coverage target that ignores its input is believed", "src/campaign/guide.cpp",
             "added.empty() && coverage_varies", "added.empty()", GUIDED),
    Mutation("a coverage target that always dies is believed", "src/campaign/worker.cpp",
             "} else if (has_exited_) {", "} else if (died) {", GUIDED),
    Mutation("an export skips an id", "src/campaign/store.cpp",
             "++result.written;", "++result.written, ++*next_id_;", GUIDED),
    Mutation("a suspension counts against time limits", "include/base/time.hpp",
             "kLongestStep{0.25}", "kLongestStep{1e6}", SEEDS),
    Mutation("a lease stands still in a suspension", "src/campaign/master.cpp",
             "now_.real < lease_.expiry()",
             "RealInstant{now_.running.time_since_epoch()} < lease_.expiry()", SEEDS),
    Mutation("silence is noticed late", "include/job/roles.hpp",
             "kShortestSilence{30}", "kShortestSilence{45}", SEEDS),
    Mutation("a witness answers without locking anew", "src/proof/witness.cpp",
             "asked ? lock_anew() : Done{}", "Done{}", SITES),
    Mutation("a witness locks anew without an unlock", "src/proof/witness.cpp",
             "{LockMode::kUnlocked, LockMode::kExclusive}", "{LockMode::kExclusive}", SITES),
    Mutation("a job tries no free lock beside a witness's", "src/proof/witness_client.cpp",
             "if (!control) return failed(control.error());", "", SITES),
    Mutation("a container on the job's mount is a witness", "include/proof/witness_disk.hpp",
             "|| device == other.device", "", SITES),
    Mutation("every user's witness is trusted", "src/proof/witness_client.cpp",
             "request.trusted, user) > 0", "request.trusted, user) >= 0", SITES),
    Mutation("a renewal by witness does not try the job's own mount", "src/proof/own_mount.cpp",
             "{kLock}, {kUnlock}, ", "", SITES),
    Mutation("any witness's word against a job is final", "src/proof/witness_proof.cpp",
             "report_.in_doubt && generation_ > 0", "false", SITES),
    Mutation("a witness is overruled without a second try", "src/proof/witness_client.cpp",
             "refusal && shown.overruled()", "refusal", SITES),
    Mutation("one local kind of a witness excuses all kinds", "src/proof/double_grants.cpp",
             "all_of(steps", "any_of(steps", SITES),
    Mutation("a retry needs no refusal beside it", "src/proof/witness_client.cpp",
             "if (is_new && refused)", "if (is_new)", SITES),
    Mutation("a planned stop cuts short the wait of a job in doubt", "src/job/closing.cpp",
             "deadline_ - 3 * margin", "now.running + margin", SITES),
    Mutation("a remount without a witness goes unnoticed", "src/proof/witness_proof.cpp",
             "if (report_.mount_changed)", "if (false)", SITES),
    Mutation("guard does not wait for the proof", "src/guard/core.cpp",
             "if (!course_.lapse && !daemon_.proved()) return;", "", SEEDS),
    Mutation("guard overlooks a closing proof that has not finished", "src/guard/outcome.cpp",
             "if (!news.closed) return", "if (false) return", SEEDS),
    Mutation("the closing proof does not wait for the command's end", "src/job/closing.cpp",
             "&& command_gone)", "&& (command_gone || true))", SEEDS),
    Mutation("a planned stop has no closing proof", "src/job/root.cpp",
             "liaison_ || (coordinator_.has_other_hosts() && !made_all_generations())",
             "liaison_.has_value()", SEEDS),
    Mutation("a command may start after the closing proof", "src/guard/outcome.cpp",
             " && news.command_running", "", unit("job", "a command that starts after*")),
    Mutation("a warden ignores its lease", "src/guard/warden.cpp",
             "now + lease.length", "now + 100 * lease.length", unit("job", "when every rank freezes*")),
    Mutation("guard does not outwait the lease of a lost host", "src/guard/core.cpp",
             "return daemon_.news().lease_left;", "return Seconds{0};", SEEDS),
    Mutation("guard waits for the verdict of a failed proof", "src/guard/daemon.cpp",
             "!start_.proof_failed && exit_code() == kExitOk", "exit_code() == kExitOk",
             unit("job", "guard knows of a failed proof*")),
]
EACH = pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.mistake)


@EACH
def test_a_mutation_still_fits_the_sources(mutation):
    assert (ROOT / mutation.path).read_text().count(mutation.old) == 1


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """A configured copy of the project, in which every catcher passes."""
    folder = tmp_path_factory.mktemp("mutations")
    for name in ("meson.build", "meson_options.txt", "config", "docs", "include", "scripts", "src", "tests"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    subprocess.run(["meson", "setup", "build", "-Doptimization=1"], cwd=folder, check=True)
    for catcher in {mutation.catcher for mutation in MUTATIONS}:
        assert outcome(folder, catcher).returncode == 0
    return folder


def outcome(folder, catcher):
    program, *arguments = catcher
    subprocess.run(["ninja", "-C", folder / "build", "--quiet", program], check=True)
    return subprocess.run([folder / "build" / program, *arguments],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")


@pytest.mark.long
@pytest.mark.xdist_group("mutations")
@EACH
def test_a_mutation_is_caught(copy, mutation):
    path = copy / mutation.path
    sound = path.read_text()
    path.write_text(sound.replace(mutation.old, mutation.new))
    try:
        caught = outcome(copy, mutation.catcher)
    finally:
        path.write_text(sound)
    print(caught.stdout[-600:])
    assert caught.returncode != 0

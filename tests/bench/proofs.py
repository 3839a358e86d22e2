"""Benchmarks of the proof."""

import os
import shlex
import time
from collections.abc import Iterator
from functools import partial
from statistics import median, quantiles

from harness import BINARY, QUALIFICATION, Job, Lab
from harness.paths import LAB_BIN

from .setting import MOOSEFS, PROGRAMS, Setting, completed, cpu_seconds_so_far, mpiexec, running, wall_time
from .table import Row

PAUSE = 0.1
WARM_UP = 2


def _renewals(job: Job, field: str) -> list[float]:
    return [record[field] for record in job.records(QUALIFICATION) if record["generation"] > 0]


def _daemon_generation(lab: Lab, hosts: int, generations: int, *options: object) -> float:
    job = completed(*mpiexec(hosts, lab, hosts), BINARY, lab.mkdir(MOOSEFS), "--locks", "flock",
                    "--interval", PAUSE, "--generations", generations, *options, lab=lab)
    assert job.verdict["cluster_lock_verified"]
    return 1e3 * median(_renewals(job, "elapsed")[WARM_UP:])


def _baseline_generation(lab: Lab, hosts: int, generations: int, mode: str) -> float:
    job = completed(*mpiexec(hosts, lab, hosts), PROGRAMS / "litmus_baselines", mode, lab.mkdir(MOOSEFS),
                    generations, PAUSE, lab=lab)
    return 1e3 * median(map(float, job.stdout.split()[WARM_UP:generations]))


def generation(setting: Setting) -> Iterator[Row]:
    """one generation on MooseFS, against a serial litmus and against its own calls"""
    *few, many = setting.size((2, 4, 16), (2, 3))
    generations = WARM_UP + setting.size(12, 2)
    with setting.lab(many) as lab:
        for hosts in few:
            ours, serial = setting.in_turn(3, partial(_daemon_generation, lab, hosts, generations),
                                           partial(_baseline_generation, lab, hosts, generations, "serial"))
            yield Row(f"generation, {hosts} hosts / serial litmus", ours, "ms", serial, at_most=1)
        daemon = partial(_daemon_generation, lab, many, generations)
        baseline = partial(_baseline_generation, lab, many, generations)
        ours, sampled, serial, calls = setting.in_turn(
            3, daemon, partial(daemon, "--max-contenders", 2), partial(baseline, "serial"),
            partial(baseline, "uncoordinated"))
    yield Row(f"generation, {many} hosts / serial litmus", ours, "ms", serial, at_most=1 / 2)
    yield Row(f"generation, {many} hosts, 2 contenders / serial litmus", sampled, "ms", serial, at_most=1 / 6)
    yield Row(f"generation, {many} hosts / its calls, uncoordinated", ours, "ms", calls, at_most=1.5)


def scale(setting: Setting) -> Iterator[Row]:
    """phases, messages and file-system calls of a simulated generation and audit, as hosts are added"""
    def counts(hosts: int) -> dict[str, float]:
        phases, messages, calls, audit_calls = map(int, completed(PROGRAMS / "scale", hosts).stdout.split())
        return {"phases": phases, "messages per peer": messages / (hosts - 1),
                "calls per host": calls / hosts, "audit's calls per host": audit_calls / hosts}

    fewest, *others = setting.size((64, 512, 4096), (34, 40))
    baseline = counts(fewest)
    for hosts in others:
        for what, count in counts(hosts).items():
            yield Row(f"{what}, {hosts} simulated hosts / {fewest}", count, "", baseline[what], at_most=1)


def startup(setting: Setting) -> Iterator[Row]:
    """the bytes that the root sends at start-up, and its memory, as hosts of 64 ranks are added"""
    def per_rank(hosts: int, command: str) -> dict[str, float]:
        sent, memory = map(int, completed(PROGRAMS / "start_up", hosts, 64, command).stdout.split())
        return {"bytes sent": sent / (64 * hosts), "root's memory": memory / (64 * hosts)}

    fewest, *others = setting.size((256, 1024, 4096), (64, 128))
    for command in ("watch", "run"):
        baseline = per_rank(fewest, command)
        for hosts in others:
            for what, size in per_rank(hosts, command).items():
                yield Row(f"{command}, {what} per rank, {hosts} hosts / {fewest}", size, "B", baseline[what],
                          at_most=1.05)


def check(setting: Setting) -> Iterator[Row]:
    """check from launch to exit, against an empty MPI program"""
    with setting.lab(4) as lab:
        launch = partial(wall_time, *mpiexec(4, lab), lab=lab)
        ours, empty = setting.in_turn(9, partial(launch, BINARY, "check", lab.mkdir(MOOSEFS)),
                                      partial(launch, PROGRAMS / "empty_mpi"))
    yield Row("check, 4 hosts / empty MPI program", ours, "s", empty)
    yield Row("check, 4 hosts, beyond the empty program", ours - empty, "s", at_most=0.5)


def guard(setting: Setting) -> Iterator[Row]:
    """guard around `true`, with its closing proof, against an empty MPI program"""
    with setting.lab(4) as lab:
        launcher = mpiexec(4, lab)
        guarded = [LAB_BIN / "on", "h1", BINARY, "guard", lab.mkdir(MOOSEFS), "--require", "cross-host",
                   "--launcher", shlex.join(map(str, launcher)), "--", "true"]
        empty_job = [LAB_BIN / "on", "h1", *launcher, PROGRAMS / "empty_mpi"]
        ours, empty = setting.in_turn(9, partial(wall_time, *guarded, lab=lab),
                                      partial(wall_time, *empty_job, lab=lab))
    yield Row("guard -- true, 4 hosts / empty MPI program", ours, "s", empty)
    yield Row("guard -- true, 4 hosts, beyond the empty program", ours - empty, "s", at_most=1)


def audit(setting: Setting) -> Iterator[Row]:
    """audit from launch to exit, on GlusterFS and on its form that has most guarantees"""
    hosts = setting.size(16, 2)
    with Lab(setting.new_folder(), hosts, "gluster", "gluster-tuned") as lab:
        for mount in ("gluster", "gluster-direct"):
            [seconds] = setting.in_turn(3, partial(wall_time, *mpiexec(hosts, lab), BINARY, "audit",
                                                   lab.mkdir(f"/mnt/{mount}"), lab=lab))
            yield Row(f"audit, {hosts} hosts, {mount}", seconds, "s", at_most=15)


def earlier(setting: Setting) -> Iterator[Row]:
    """a default renewal and check, against the build that EARLIER_BINARY names, if any"""
    if not (other := os.environ.get("EARLIER_BINARY")):
        return

    def renewal(binary: object, hosts: int) -> float:
        job = completed(*mpiexec(hosts, lab, hosts), binary, lab.mkdir(MOOSEFS), "--interval", PAUSE,
                        "--generations", WARM_UP + setting.size(20, 2), lab=lab)
        return 1e3 * median(_renewals(job, "elapsed")[WARM_UP:])

    sizes = setting.size((2, 4, 16), (2, 4))
    with setting.lab(sizes[-1]) as lab:
        for hosts in sizes:
            ours, theirs = setting.in_turn(5, partial(renewal, BINARY, hosts), partial(renewal, other, hosts))
            yield Row(f"default renewal, {hosts} hosts / earlier build", ours, "ms", theirs, at_most=1.25)
        launch = partial(wall_time, *mpiexec(4, lab, 4), lab=lab)
        ours, theirs = setting.in_turn(9, *(partial(launch, binary, "check", lab.mkdir(MOOSEFS))
                                            for binary in (BINARY, other)))
    yield Row("check, 4 hosts / earlier build", ours, "s", theirs)


def idle(setting: Setting) -> Iterator[Row]:
    """the CPU time of an idle rank, and how late a renewal starts"""
    with setting.lab(2) as lab:
        watch = [*mpiexec(4, lab), BINARY, lab.mkdir(MOOSEFS)]
        period = setting.size(60, 2)
        with running(*watch, "--interval", period, "--jitter", 0, lab=lab) as job:
            job.wait_generation(0)
            pids = [job.rank(number).pid for number in range(4)]
            began, before = time.monotonic(), list(map(cpu_seconds_so_far, pids))
            time.sleep(period)
            job.wait_generation(1)
            busiest = max(cpu_seconds_so_far(pid) - used for pid, used in zip(pids, before))
            share = busiest / (time.monotonic() - began)
            job.stop()
        yield Row("busiest idle rank, share of a core", 100 * share, "%", at_most=0.5)
        job = completed(*watch, "--interval", PAUSE, "--generations", setting.size(200, 5), lab=lab)
    late = quantiles(_renewals(job, "start_delay"), n=100, method="inclusive")[-1]
    yield Row("start_delay when idle, 99th percentile", 1e3 * late, "ms", at_most=20)


def jitter(setting: Setting) -> Iterator[Row]:
    """the cost of one jitter decision"""
    [seconds] = setting.in_turn(5, lambda: float(completed(PROGRAMS / "jitter").stdout))
    yield Row("one jitter decision", 1e9 * seconds, "ns")

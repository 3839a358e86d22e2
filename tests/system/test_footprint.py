"""What a rank costs when idle, and that it costs no more after many generations. Run with -rP for figures."""

import json
import os
import subprocess
import time

import pytest

from harness.proof import ALL_KINDS

MEGABYTE = 1e6


def footprint(rank):
    return rank.memory_info().rss / MEGABYTE, rank.num_fds()


def last_records(metrics):
    """Reads the file's end only, so that watching costs the job little."""
    with metrics.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 8192))
        return [json.loads(line) for line in file.read().split(b"\n")[1:-1]]


def last_generation(metrics):
    return max((record.get("generation", 0) for record in last_records(metrics)), default=0)


@pytest.fixture
def loaded_cores():
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    yield
    for loop in loops:
        loop.kill()
        loop.wait()


def soak(launch, shared, generations):
    """Renews as fast as it can, and compares each rank's footprint early and late."""
    metrics = shared.parent / "metrics.jsonl"
    metrics.touch()
    job = launch(shared, *ALL_KINDS, "--interval", "0.1ms", "--metrics", metrics, ranks=3, hosts=2)
    ranks = [job.rank(number) for number in range(3)]

    def sample_at(generation):
        job.wait_until(lambda: last_generation(metrics) >= generation, f"generation {generation}", limit=3600)
        # A generation opens and closes descriptors, so the least of many readings is what stays open.
        return [tuple(map(min, zip(*(footprint(rank) for _ in range(200))))) for rank in ranks]

    early, late = sample_at(generations // 10), sample_at(generations)
    job.stop()
    assert job.wait() == 0
    print(f"(MB, descriptors) of each rank: {early} early, {late} after {generations} generations")
    for (early_memory, early_descriptors), (memory, descriptors) in zip(early, late):
        assert memory < early_memory + 0.5
        assert descriptors < early_descriptors + 20
    totals = last_records(metrics)[-1]["masters"][0]["metrics"]
    assert totals["failures"] == 0 and totals["successes"] >= generations


def test_a_thousand_generations_leave_no_memory_or_descriptors_behind(launch, shared):
    soak(launch, shared, 1000)


@pytest.mark.long
def test_ten_thousand_generations_leave_no_memory_or_descriptors_behind(launch, shared):
    soak(launch, shared, 10_000)


@pytest.mark.long
def test_a_hundred_thousand_generations_on_loaded_cores_raise_no_false_alarm(launch, shared, loaded_cores):
    soak(launch, shared, 100_000)


@pytest.mark.long
def test_an_idle_rank_keeps_to_its_budget(launch, shared):
    job = launch(shared, ranks=3, hosts=2)
    job.wait_generation(0)
    ranks = [job.rank(number) for number in range(3)]
    began, before = time.monotonic(), [sum(rank.cpu_times()[:2]) for rank in ranks]
    job.wait_generation(1)
    elapsed = time.monotonic() - began
    shares = [(sum(rank.cpu_times()[:2]) - used) / elapsed for rank, used in zip(ranks, before)]
    memory = [footprint(rank)[0] for rank in ranks]
    print(f"share of a core over {elapsed:.0f} s: {shares}; MB: {memory}")
    assert max(shares) < 0.01 and max(memory) < 30

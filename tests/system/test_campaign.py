"""A campaign that nothing disturbs: its corpus, its limits and its seeds."""

import errno
import re

import pytest

from harness import METRICS, PROGRESS, ROOT, Fault
from harness.campaign import STAND_IN, GraphCampaign, seed_folder, shelf, work


@pytest.mark.parametrize("file", [False, True], ids=["stdin", "file"])
@pytest.mark.parametrize("layout, masters", [
    ({"ranks": 3}, 1),
    ({"ranks": 5, "hosts": 2}, 2),
    ({"ranks": 8, "hosts": 4}, 4),
    ({"hosts": ["lonely", "a", "a", "a"]}, 2),
], ids=["1 master", "2 masters", "4 masters", "root without workers"])
def test_a_finite_graph_gives_its_corpus_and_each_input_runs_once(launch, tmp_path, layout, masters, file):
    graph = GraphCampaign(tmp_path, 150)
    verdict = graph.check_complete(launch(*graph.command("--interval", 0.1, file=file), **layout))
    graph.check_ran_once(verdict)
    assert len(verdict["masters"]) == masters


def test_it_works_without_any_proof_and_says_so(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 20)
    no_locks = Fault("fail", calls="lock", errno=38)
    verdict = graph.check_complete(launch(*graph.command("--no-probe"), ranks=4, hosts=2, faults=[no_locks]))
    assert no_locks.struck and not verdict["cluster_lock_verified"]


def test_renewals_and_progress_go_on_while_it_waits_for_seeds(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 20)
    job = launch(*graph.command("--interval", 0.1, max_idle=600), ranks=4, hosts=2)
    job.wait_record(PROGRESS, lambda record: (record.get("work") or {}).get("runs") == 20)
    job.wait_generation(3)
    (graph.seeds / "sub").mkdir()
    (graph.seeds / "sub/late").write_text("37")
    job.wait_until(lambda: graph.runs()[37], "the late seed to run")
    job.stop()
    assert job.finish(0)["work"]["corpus"] == 21


def test_a_seed_that_is_added_to_a_running_job_runs_next(run, tmp_path):
    # The fifth run lasts until the seed has had time to reach the worker, whose queue is full by then.
    script = """echo $in >>order; [ $in = A ] && yield $(seq 105); yield A
                [ $(wc -l <order) = 5 ] || exit
                printf late >late; mv late seeds; until [ -e out/$(printf late | sha256sum | cut -c-64) ]; do
                  sleep 0.1; done; sleep 2"""
    assert work(run(script), "runs") == (107,)
    assert (tmp_path / "order").read_text().split().index("late") == 5


def test_each_seed_folder_is_read_and_of_afl_s_output_only_the_test_cases(run, tmp_path):
    for name in ("queue/id:000000,orig:B", "fuzzer_stats", "plot_data", "queue/.state/auto_extras/0"):
        (path := tmp_path / "afl/default" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(name[-1])
    work(run("yield A", "-i", "afl"))
    assert shelf(tmp_path / "out") == {"A", "B"}


def test_a_share_without_hard_links_will_do(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 10)
    no_links = Fault("fail", calls="link", errno=errno.EPERM)
    graph.check_complete(launch(*graph.command(), ranks=4, hosts=2, faults=[no_links]))
    assert no_links.struck


def test_large_inputs_and_results_arrive_whole_between_all_ranks(launch, tmp_path):
    script = """read -r n; [ $n -lt 3 ] || n=0
                for k in 1 2 3; do { echo $((3 * n + k)); seq 700000; } >"$SYMCC_OUTPUT_DIR/$k"; done"""
    job = launch("run", "-i", seed_folder(tmp_path, "0\n"), "-o", tmp_path / "out", "--max-idle", 0,
                 "--interval", 0.1, "--", "sh", "-c", script, ranks=6, hosts=3)
    assert work(job, "runs", "generated") == (10, 30)
    assert len(shelf(tmp_path / "out")) == 10 and job.verdict["dropped_messages"] == 0


def test_the_timeout_of_a_renewal_is_capped_by_the_lease(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 5)
    job = launch(*graph.command("--lease-ttl", 45), ranks=4, hosts=2)
    graph.check_complete(job)
    assert job.records(METRICS)[0]["timeout"] == 15


def test_the_limit_on_runs_is_exact_and_counts_over_resumes(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 500)
    for limit in (37, 37, 50):
        verdict = launch(*graph.command("--max-runs", limit, max_idle=600), ranks=5, hosts=2).finish(0)
        assert verdict["stop_reason"] == "limit"
        assert verdict["work"]["runs"] == graph.runs().total() == limit


def test_the_limit_on_the_corpus_stops_it(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 10**9)
    verdict = launch(*graph.command("--max-corpus", 100, pause_ms=5), ranks=4, hosts=2).finish(0)
    assert verdict["stop_reason"] == "limit"
    assert verdict["work"]["corpus"] == len(shelf(graph.output)) >= 100


def test_a_duplicate_never_reaches_the_shared_disk(launch, tmp_path):
    graph = GraphCampaign(tmp_path, 50)
    one_too_many = Fault("fail", calls="open", path="*.part", skip=50)
    one_too_few = Fault("stall", calls="rename", path=f"{graph.output}/[0-9a-f]*", skip=49, ms=1)
    graph.check_complete(launch(*graph.command(), ranks=3, faults=[one_too_many, one_too_few]))
    assert one_too_few.struck and not one_too_many.struck


def test_relative_paths_and_odd_names_work(launch, tmp_path):
    home = tmp_path / "it's a \"folder\" $x é"
    home.mkdir()
    seed_folder(home, "PACK2zi\x15BUG", "PACK2zi\x15")
    (home / "my target").symlink_to(STAND_IN)
    job = launch("run", "-i", "seeds/", "-o", "seeds/new/out", "-f", "../failed", "--max-runs", 2, "--",
                 "./my target", "@@", cwd=home)
    assert job.finish(0)["work"]["crashes"] == 1
    assert shelf(tmp_path / "failed/crashes") == {"PACK2zi\x15BUG"}


def test_the_demo_renews_and_ends_with_the_crash(start):
    job = start(ROOT / "scripts/demo")
    assert job.wait() == 0
    assert "proof 1 passed" in job.stderr and "5 of 5 workers acknowledged" in job.stderr
    plain = int(re.search(r"campaign +(\d+) runs, .* 1 crash", job.stdout)[1])
    guided = int(re.search(r"(\d+) runs, .* 1 crash.*\ncoverage: \d+ edges", job.stdout)[1])
    assert guided < plain / 10
    assert "PACK2zi025BUG" in job.stdout.replace(" ", "") and job.stdout.endswith("SIGABRT\n")

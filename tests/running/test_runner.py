import errno
import os
import socket
import subprocess
import sys
import time
import uuid
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.learners import recurrent
from lunarbook.networks.design import Network
from lunarbook.running import cache, workers
from lunarbook.running.runner import deal, run

FOLD = Fold(np.random.default_rng(0).gamma(2, 3, 90), np.arange(94) * 30, 80, 3)
FITS = [
    partial(recurrent, Network(name, units=4, steps=150, seed=seed), FOLD)
    for name in ("lstm", "gru")
    for seed in range(4)
]
# Each run of these gives a new value, so an equal result can only come from the cache.
UNREPEATABLE = [partial(os.urandom, size) for size in range(16, 24)]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    def empty():
        monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / uuid.uuid4().hex))

    empty()
    return empty


def test_results_do_not_depend_on_workers_or_order(empty_cache, monkeypatch):
    together = list(run(FITS))
    empty_cache()
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    np.testing.assert_array_equal(together, list(run(FITS[::-1]))[::-1])


def test_an_interrupted_run_resumes():
    results = run(UNREPEATABLE)
    first = [next(results), next(results)]
    results.close()
    again = list(run(UNREPEATABLE))
    assert again[:2] == first
    assert list(run(UNREPEATABLE)) == again


def test_a_result_that_the_caller_rejects_is_not_kept():
    first = list(run(UNREPEATABLE[:2], keep=lambda result: len(result) == 16))
    again = list(run(UNREPEATABLE[:2]))
    assert again[0] == first[0]
    assert again[1] != first[1]


def test_a_job_that_failed_is_run_again(tmp_path):
    job = partial(Path.read_text, tmp_path / "late")
    with pytest.raises(FileNotFoundError):
        list(run([job]))
    (tmp_path / "late").write_text("here")
    assert list(run([job])) == ["here"]


def test_jobs_are_drawn_only_as_workers_need_them():
    jobs = (partial(abs, number) for number in range(100_000))
    assert next(run(jobs)) == 0
    assert len(list(jobs)) > 90_000


def test_data_and_settings_are_in_the_key():
    network = Network("lstm")
    wetter = Fold(FOLD.rate + (np.arange(90) == 45), FOLD.edges, FOLD.trained, FOLD.leads)
    cases = [(network, FOLD), (network, wetter), (Network("lstm", seed=1), FOLD), (network, FOLD)]
    assert len({cache.key_of(partial(recurrent, *case)) for case in cases}) == 3


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:30] + b"x" + b[31:]]
)
def test_a_damaged_entry_is_computed_again(damage):
    job = partial(list, range(50))
    list(run([job]))
    key = cache.key_of(job)
    entry = cache.entry_for(key)
    entry.write_bytes(damage(entry.read_bytes()))
    assert list(run([job])) == [list(range(50))] == [cache.load(key)]


def test_a_full_disk_stops_nothing_and_leaves_no_entry(monkeypatch, caplog):
    def half_written(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half_written)
    assert [len(result) for result in run(UNREPEATABLE)] == list(range(16, 24))
    assert caplog.text.count("Cannot write to the cache") == 1
    assert not [path for path in cache.cache_folder().rglob("*") if path.is_file()]


def test_a_cache_that_cannot_be_a_folder_stops_nothing():
    cache.cache_folder().write_text("a file")
    assert list(run([partial(abs, -2)])) == [2]


def test_a_full_cache_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", cache.FOLDERS * 35_000)
    for age, key in enumerate(["aa1", "aa2", "aa3"]):
        cache.store(key, os.urandom(10_000))
        os.utime(cache.entry_for(key), (age, age))
    cache.load("aa1")
    cache.store("aa4", os.urandom(10_000))
    assert [key for key in ("aa1", "aa2", "aa3", "aa4") if cache.load(key) is None] == ["aa2"]


def test_no_process_outlives_a_killed_command():
    script = (
        "import time; from functools import partial; from lunarbook.running.runner import run\n"
        "for _ in run([partial(time.sleep, n) for n in (0, 600)]): print(flush=True)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as command:
        command.stdout.readline()
        children = psutil.Process(command.pid).children(recursive=True)
        command.kill()
        command.communicate(timeout=60)  # they share its output, which closes when the last ends
    assert len(children) >= 2


def test_two_runs_at_once_share_a_cache():
    script = (
        "from functools import partial; from lunarbook.running.runner import run;"
        "print(sum(run([partial(pow, n, 2) for n in range(300)])))"
    )
    both = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) for _ in "ab"]
    assert [int(one.communicate()[0]) for one in both] == [299 * 300 * 599 // 6] * 2


def test_a_dead_local_worker_is_a_clear_error():
    with pytest.raises(LunarbookError, match="worker process died"):
        list(run([partial(os._exit, 1)]))
    assert list(run([partial(abs, -2)])) == [2]


def test_a_worker_killed_between_runs_is_replaced():
    (first,) = run([os.getpid])
    psutil.Process(first).kill()
    while not workers._pools[0]._flags.broken:  # until its pool has noticed
        time.sleep(0.05)
    assert list(run([partial(abs, -2)])) == [2]


def test_results_keep_their_order_whatever_their_kinds():
    jobs = [partial(pow, number, 2) for number in range(30)]
    list(run(jobs[::4]))  # so that some are cached
    assert list(run(jobs, kinds="abc" * 10)) == [number**2 for number in range(30)]


def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(cluster, empty_cache):
    local = list(run(FITS))
    empty_cache()
    results = run(FITS, cluster.address)
    remote = [next(results)]
    cluster.workers[0].kill()
    np.testing.assert_array_equal([*remote, *results], local)


def test_a_scheduler_that_dies_is_a_clear_error(cluster):
    results = run([partial(abs, 1), *(partial(time.sleep, n) for n in (3, 4, 5))], cluster.address)
    next(results)
    cluster.scheduler.kill()
    with pytest.raises(LunarbookError, match="Dask"):
        list(results)


def test_a_cluster_without_workers_says_so_and_stops(cluster, monkeypatch, caplog):
    monkeypatch.setattr("lunarbook.running.workers.WORKER_SECONDS", 1)
    jobs = [partial(abs, 1), partial(time.sleep, 600)]
    results = run(jobs, cluster.address)
    next(results)
    for worker in cluster.workers:
        worker.kill()
    for lost_or_never_there in (results, run(jobs, cluster.address)):
        with pytest.raises(LunarbookError, match="has no workers"):
            list(lost_or_never_there)
    assert caplog.text.count("Waiting 1 s") == 2


@pytest.mark.parametrize("listening", [False, True])
def test_a_closed_or_silent_port_is_a_clear_error(listening, monkeypatch):
    monkeypatch.setattr("lunarbook.running.workers.CONNECT_SECONDS", 1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        with pytest.raises(LunarbookError, match="No Dask scheduler"):
            list(run(FITS, f"tcp://127.0.0.1:{port.getsockname()[1]}"))


def in_turns(kinds, workers):
    """The positions that each worker takes, if all jobs last as long."""
    hands, taken = deal(kinds, kinds, workers), [[] for _ in range(workers)]
    for turn in range(len(kinds)):
        position, job = next(hands[turn % workers])
        assert job == kinds[position]
        taken[turn % workers].append(position)
    assert not any(next(hand, None) for hand in hands)
    return taken


@given(kinds=st.lists(st.sampled_from("abcd"), max_size=40), workers=st.integers(1, 6))
def test_each_job_is_taken_once_and_no_worker_idles_while_one_is_left(kinds, workers):
    positions = [position for own in in_turns(kinds, workers) for position in own]
    assert sorted(positions) == list(range(len(kinds)))


def test_workers_share_no_kind_while_there_are_kinds_enough():
    kinds = list("abcd" * 6)
    met = [{kinds[position] for position in own} for own in in_turns(kinds, 2)]
    assert met == [{"a", "c"}, {"b", "d"}]

"""The one runner of fits: local processes or a Dask cluster, behind the cache."""

import functools
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

import loky

from lunarbook.errors import LunarbookError
from lunarbook.running import cache
from lunarbook.running.cluster import cluster
from lunarbook.running.progress import progress_bar

Result = TypeVar("Result")
IDLE_SECONDS = 60
# One thread each: thread counts change rounding, and these products are too small to share.
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"),
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "CUDA_VISIBLE_DEVICES": "-1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "3e9",  # or loading TensorFlow would count as a leak
}
_inside_job = ContextVar("inside_job", default=False)


def run(
    jobs: Iterable[Callable[[], Result]], scheduler: str | None = None, total: int | None = None
) -> Iterator[Result]:
    """Yield each job's result, in order. A job is a `functools.partial` of a package function.

    Jobs are drawn only as workers need them, and each result is cached as it arrives.
    A job that itself calls `run` does that work in its own process.
    """
    if _inside_job.get():
        yield from (job() for job in jobs)
        return
    running: dict[Future, tuple[int, Path]] = {}
    finished: dict[int, Result] = {}
    turn = 0

    def collect(most_running: int) -> Iterator[Result]:
        nonlocal turn
        while True:
            while turn in finished:
                yield finished.pop(turn)
                turn += 1
            if len(running) <= most_running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position, entry = running.pop(future)
                finished[position] = future.result()
                cache.store(entry, finished[position])
                bar.update()

    with ExitStack() as stack:
        submit, workers = stack.enter_context(cluster(scheduler) if scheduler else _local())
        stack.callback(lambda: [future.cancel() for future in running])
        bar = stack.enter_context(progress_bar(len(jobs) if isinstance(jobs, list) else total))
        for position, job in enumerate(jobs):
            entry = cache.entry_for(job)
            if (stored := cache.load(entry)) is None:
                running[submit(_work, job, cache.code_fingerprint())] = position, entry
            else:
                finished[position] = stored
                bar.update()
            yield from collect(most_running=2 * workers)
        yield from collect(most_running=0)


def _work(job: Callable[[], Result], fingerprint: str) -> Result:
    if fingerprint != cache.code_fingerprint():
        raise LunarbookError(
            "A worker has other code or library versions than this process. "
            "Install the same lunarbook and requirements everywhere, and restart the workers."
        )
    os.environ.update(WORKER_ENVIRONMENT)  # Dask starts its own workers, without it
    logging.getLogger("lunarbook").setLevel(logging.ERROR)  # a worker has no reader to notify
    _inside_job.set(True)
    return job()


@contextmanager
def _local() -> Iterator[tuple[Callable[..., Future], int]]:
    """One single-threaded process per usable core, started only when a job is not cached."""
    workers = loky.cpu_count()
    try:
        yield lambda *call: _pool(workers).submit(*call), workers
    except KeyboardInterrupt:
        _pool(workers).shutdown(kill_workers=True)
        raise
    except loky.BrokenProcessPool as error:
        raise LunarbookError(
            "A worker process died, perhaps for lack of memory. Finished fits are kept: "
            "run again, with LOKY_MAX_CPU_COUNT set to fewer workers if it recurs."
        ) from error


def _pool(workers: int) -> Any:
    """The processes are kept between runs, and their traces with them."""
    pool = loky.get_reusable_executor(
        workers,
        timeout=IDLE_SECONDS,
        env=WORKER_ENVIRONMENT,
        initializer=signal.signal,  # on Ctrl-C the driver stops them, without a traceback each
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    _stop_with_kernel(pool)
    return pool


@functools.cache
def _stop_with_kernel(pool: Any) -> None:
    """A notebook's kernel is killed before Python's own clean-up, which would leak semaphores."""
    if "ipykernel" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.observe(lambda _: pool.shutdown(kill_workers=True), "exit_now")

"""The one runner of fits: local processes or a Dask cluster, behind the cache."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, TypeVar

from lunarbook.running import cache
from lunarbook.running.cluster import cluster
from lunarbook.running.parcel import Parcel
from lunarbook.running.progress import progress_bar
from lunarbook.running.workers import WORKER_ENVIRONMENT, local

Result = TypeVar("Result")
CHECK_SECONDS = 2
JOBS_PER_WORKER = 2  # one running and one waiting, so that no worker idles
_inside_job = ContextVar("inside_job", default=False)


def run(
    jobs: Iterable[Callable[[], Result]], scheduler: str | None = None, total: int | None = None
) -> Iterator[Result]:
    """Yield each job's result, in order. A job is a function, or a `functools.partial` of one.

    Jobs are drawn only as workers need them, and each result is cached as it arrives.
    A job that itself calls `run` does that work in its own process.
    """
    if _inside_job.get():
        yield from (job() for job in jobs)
        return
    running: dict[Future, tuple[int, str]] = {}
    finished: dict[int, Result] = {}
    turn, can_store = 0, True

    def collect(most_running: int) -> Iterator[Result]:
        """Yield the results whose turn has come, until few enough jobs are running."""
        nonlocal turn, can_store
        while True:
            while turn in finished:
                yield finished.pop(turn)
                turn += 1
            if len(running) <= most_running:
                return
            done, _ = wait(running, CHECK_SECONDS, FIRST_COMPLETED)
            if not done:
                workers.check()
            for future in done:
                position, key = running.pop(future)
                finished[position] = future.result()
                can_store = can_store and cache.store(key, finished[position])
                bar.update()

    with ExitStack() as stack:
        workers = stack.enter_context(cluster(scheduler) if scheduler else local())
        stack.callback(lambda: [future.cancel() for future in running])
        bar = stack.enter_context(progress_bar(len(jobs) if isinstance(jobs, list) else total))
        for position, job in enumerate(jobs):
            parcel = Parcel.of(job)
            if (stored := cache.load(parcel.key)) is None:
                running[workers.submit(_work, parcel)] = position, parcel.key
            else:
                finished[position] = stored
                bar.update()
            yield from collect(most_running=JOBS_PER_WORKER * workers.count)
        yield from collect(most_running=0)


def _work(parcel: Parcel) -> Any:
    os.environ.update(WORKER_ENVIRONMENT)  # Dask starts its own workers, without it
    logging.getLogger("lunarbook").setLevel(logging.ERROR)  # a worker has no reader to notify
    _inside_job.set(True)
    return parcel.open()()

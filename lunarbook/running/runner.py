"""The one runner of fits: local processes or a Dask cluster, behind the cache."""

import logging
import os
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from lunarbook.running import cache
from lunarbook.running.cluster import cluster
from lunarbook.running.dealing import deal
from lunarbook.running.parcel import Parcel
from lunarbook.running.progress import progress_bar
from lunarbook.running.workers import WORKER_ENVIRONMENT, Workers, local

Result = TypeVar("Result")
CHECK_SECONDS = 2
JOBS_PER_WORKER = 2  # one running and one waiting, so that no worker idles
_inside_job = ContextVar("inside_job", default=False)


class _Started(NamedTuple):
    worker: int
    position: int
    key: str


def run(
    jobs: Iterable[Callable[[], Result]],
    scheduler: str | None = None,
    total: int | None = None,
    kinds: Iterable[Hashable] | None = None,
) -> Iterator[Result]:
    """Yield each job's result, in order. A job is a function, or a `functools.partial` of one.

    Each result is cached as it arrives. Jobs of one of the `kinds`, such as a model's name, go to
    few workers. A job that itself calls `run` does that work in its own process.
    """
    if _inside_job.get():
        yield from (job() for job in jobs)
        return
    running: dict[Future, _Started] = {}
    finished: dict[int, Result] = {}
    turn, can_store = 0, True

    with ExitStack() as stack:
        workers = stack.enter_context(cluster(scheduler) if scheduler else local())
        stack.callback(lambda: [future.cancel() for future in running])
        bar = stack.enter_context(progress_bar(len(jobs) if isinstance(jobs, list) else total))
        hands = deal(jobs, kinds, workers.count)
        free = deque([*range(workers.count)] * JOBS_PER_WORKER)
        while free or running:
            if not free:
                for future in _some_done(running, workers):
                    worker, position, key = running.pop(future)
                    finished[position] = future.result()
                    can_store = can_store and cache.store(key, finished[position])
                    free.append(worker)
                    bar.update()
            elif dealt := next(hands[free[0]], None):
                position, job = dealt
                parcel = Parcel.of(job)
                if (stored := cache.load(parcel.key)) is None:
                    worker = free.popleft()
                    future = workers.submit(worker, _work, parcel)
                    running[future] = _Started(worker, position, parcel.key)
                else:
                    finished[position] = stored
                    bar.update()
            else:
                free.clear()  # all the jobs have started
            while turn in finished:
                yield finished.pop(turn)
                turn += 1


def _some_done(running: Iterable[Future], workers: Workers) -> set[Future]:
    while not (done := wait(running, CHECK_SECONDS, FIRST_COMPLETED).done):
        workers.check()
    return done


def _work(parcel: Parcel) -> Any:
    os.environ.update(WORKER_ENVIRONMENT)  # Dask starts its own workers, without it
    logging.getLogger("lunarbook").setLevel(logging.ERROR)  # a worker has no reader to notify
    _inside_job.set(True)
    return parcel.open()()

"""The one runner of fits: local processes or a Dask cluster, behind the cache."""

import functools
import logging
import os
import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from contextvars import ContextVar
from typing import Any, TypeVar

from lunarbook.errors import LunarbookError
from lunarbook.running import cache
from lunarbook.running.parcel import Parcel, forget_own_modules
from lunarbook.running.progress import progress_bar
from lunarbook.running.workers import WORKER_ENVIRONMENT, Workers, cluster, local

Job = TypeVar("Job")
Result = TypeVar("Result")
CHECK_SECONDS = 2
JOBS_PER_WORKER = 2  # one running and one waiting, so that no worker idles
_inside_job = ContextVar("inside_job", default=False)


def run(
    jobs: Iterable[Callable[[], Result]],
    scheduler: str | None = None,
    total: int | None = None,
    kinds: Iterable[Hashable] | None = None,
    keep: Callable[[Result], bool] = lambda result: True,
) -> Iterator[Result]:
    """Yield each job's result, in order. A job is a function, or a `functools.partial` of one.

    Each result is cached as it arrives, unless `keep` rejects it or its job holds any of the
    user's code, which may read anything. Jobs of one of the `kinds`, such as a model's name, go to
    few workers. A job that itself calls `run` does that work in its own process.
    """
    if _inside_job.get():
        yield from (job() for job in jobs)
        return
    early: dict[int, Result] = {}  # results that wait for those before them
    turn = 0
    with (
        cluster(scheduler) if scheduler else local() as workers,
        progress_bar(len(jobs) if isinstance(jobs, list) else total) as bar,
        closing(_as_finished(deal(jobs, kinds, workers.count), workers, keep)) as finished,
    ):
        for position, result in finished:
            bar.update()
            early[position] = result
            while turn in early:
                yield early.pop(turn)
                turn += 1


def deal(
    jobs: Iterable[Job], kinds: Iterable[Hashable] | None, workers: int
) -> list[Iterator[tuple[int, Job]]]:
    """For each worker, the jobs that it is to take next, with their positions.

    A worker compiles each network that it meets, which costs as much as ten fits. So it keeps to
    one kind of job while any is left, and then turns to the kind that most needs another worker.
    Without kinds, the jobs are taken in order, and drawn only then.
    """
    if kinds is None:
        return [enumerate(jobs)] * workers
    waiting: dict[Hashable, deque[tuple[int, Job]]] = defaultdict(deque)
    for kind, numbered in zip(kinds, enumerate(jobs), strict=True):
        waiting[kind].append(numbered)
    takers = dict.fromkeys(waiting, 0)

    def hand() -> Iterator[tuple[int, Job]]:
        while left := [kind for kind in waiting if waiting[kind]]:
            kind = min(left, key=lambda kind: (takers[kind], -len(waiting[kind])))
            takers[kind] += 1
            while waiting[kind]:
                yield waiting[kind].popleft()

    return [hand() for _ in range(workers)]


def _as_finished(hands: list[Iterator], workers: Workers, keep: Callable) -> Generator:
    """Each job's position and result, as soon as the cache or a worker gives it."""
    running: dict[Future, tuple[int, int, str | None]] = {}
    this_run, can_store = uuid.uuid4(), True

    def start_next(worker: int) -> Iterator[tuple[int, Any]]:
        """Start the worker's next job, and yield the cached results that come before it."""
        for position, job in hands[worker]:
            parcel = Parcel.of(job)
            key = None if parcel.holds_own_code else cache.key_of(job)
            if key is None or (stored := cache.load(key)) is None:
                future = workers.submit(worker, _work, parcel, cache.fingerprint(), this_run)
                running[future] = worker, position, key
                return
            yield position, stored

    try:
        for worker in [*range(workers.count)] * JOBS_PER_WORKER:
            yield from start_next(worker)
        while running:
            done = wait(running, CHECK_SECONDS, FIRST_COMPLETED).done
            if not done:
                workers.check()
            for future in done:
                worker, position, key = running.pop(future)
                result = future.result()
                if key and can_store and keep(result):
                    can_store = cache.store(key, result)
                yield position, result
                yield from start_next(worker)
    finally:
        for future in running:
            future.cancel()


def _work(parcel: Parcel, fingerprint: str, run: uuid.UUID) -> Any:
    if fingerprint != cache.fingerprint():
        raise LunarbookError(
            "A worker has other code or library versions than this process. Install the same "
            "lunarbook and libraries everywhere, and restart the workers or the kernel."
        )
    os.environ.update(WORKER_ENVIRONMENT)  # Dask starts its own workers, without it
    logging.getLogger("lunarbook").setLevel(logging.ERROR)  # a worker has no reader to notify
    _inside_job.set(True)
    if parcel.holds_own_code:
        _forget_once(run)
    return parcel.open()()


@functools.cache
def _forget_once(run: uuid.UUID) -> None:
    """Once in each run, for a module may have been edited since this worker imported it."""
    forget_own_modules()

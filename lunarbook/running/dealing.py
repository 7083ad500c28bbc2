"""Which worker takes which job."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

Job = TypeVar("Job")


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

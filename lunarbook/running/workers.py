"""Worker processes on this machine."""

import functools
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any

import loky

from lunarbook.errors import LunarbookError

IDLE_SECONDS = 60
# One thread each: thread counts change rounding, and these products are too small to share.
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"),
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "CUDA_VISIBLE_DEVICES": "-1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "3e9",  # or loading TensorFlow would count as a leak
}


@dataclass(frozen=True)
class Workers:
    """Somewhere to run calls. `check` is called while none finishes, and raises if none can."""

    submit: Callable[..., Future]
    count: int
    check: Callable[[], None] = lambda: None


@contextmanager
def local() -> Iterator[Workers]:
    """One single-threaded process per usable core, started only when a job is not cached."""
    count = loky.cpu_count()
    try:
        yield Workers(lambda *call: _pool(count).submit(*call), count)
    except KeyboardInterrupt:
        _pool(count).shutdown(kill_workers=True)
        raise
    except loky.BrokenProcessPool as error:
        raise LunarbookError(
            "A worker process died, perhaps for lack of memory. Finished fits are kept: "
            "run again, with LOKY_MAX_CPU_COUNT set to fewer workers if it recurs."
        ) from error


def _pool(count: int) -> Any:
    """The processes are kept between runs, and their traces with them."""
    workers_end, _ = _lifeline()
    pool = loky.get_reusable_executor(
        count,
        timeout=IDLE_SECONDS,
        env=WORKER_ENVIRONMENT,
        initializer=_start_worker,
        initargs=(workers_end,),
    )
    _stop_with_kernel(pool)
    return pool


@functools.cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe that is never written to. The system closes it when this process ends, however."""
    return multiprocessing.Pipe(duplex=False)


def _start_worker(lifeline: Connection) -> None:
    def end_with_driver() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=end_with_driver, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C the driver stops them, quietly


@functools.cache
def _stop_with_kernel(pool: Any) -> None:
    """A notebook's kernel is killed before Python's own clean-up, which would leak semaphores."""
    if "ipykernel" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.observe(lambda _: pool.shutdown(kill_workers=True), "exit_now")

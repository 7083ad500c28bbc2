"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import functools
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

import loky

from lunarbook.errors import LunarbookError

IDLE_SECONDS = 60
CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # time for a Dask worker to start, or for a lost one to be replaced
# One thread each: thread counts change rounding, and these products are too small to share.
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"),
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "CUDA_VISIBLE_DEVICES": "-1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "3e9",  # or loading TensorFlow would count as a leak
}
_pools: dict[int, Any] = {}  # by worker: each is kept between runs, with what it has compiled


@dataclass(frozen=True)
class Workers:
    """Somewhere to run calls, by `submit(worker, function, *arguments)`.

    `check` is called while none finishes, and raises if none can.
    """

    submit: Callable[..., Future]
    count: int
    check: Callable[[], None] = lambda: None


@contextmanager
def local() -> Iterator[Workers]:
    """One single-threaded process per usable core, started only when a job is not cached."""
    try:
        yield Workers(_submit, loky.cpu_count())
    except KeyboardInterrupt:
        _stop_all()
        raise
    except loky.BrokenProcessPool as error:
        _stop_all()
        raise LunarbookError(
            "A worker process died, perhaps for lack of memory. Finished fits are kept: "
            "run again, with LOKY_MAX_CPU_COUNT set to fewer workers if it recurs."
        ) from error


def _submit(worker: int, *call: Any) -> Future:
    call = (_in_folder, Path.cwd(), *call)  # a kept worker would still be where it was started
    with suppress(KeyError, loky.BrokenProcessPool):  # not yet started, or killed while idle
        return _pools[worker].submit(*call)
    workers_end, _ = _lifeline()
    _pools[worker] = loky.ProcessPoolExecutor(
        max_workers=1,
        timeout=IDLE_SECONDS,
        env=WORKER_ENVIRONMENT,
        initializer=_start_worker,
        initargs=(workers_end,),
    )
    _stop_with_kernel()
    return _pools[worker].submit(*call)


def _in_folder(folder: Path, function: Callable, *arguments: Any) -> Any:
    os.chdir(folder)
    return function(*arguments)


def _stop_all() -> None:
    while _pools:
        _, pool = _pools.popitem()
        pool.shutdown(kill_workers=True)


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
def _stop_with_kernel() -> None:
    """A notebook's kernel is killed before Python's own clean-up, which would leak semaphores."""
    if "ipykernel" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.observe(lambda _: _stop_all(), "exit_now")


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """The workers of the cluster at an address."""
    try:
        import distributed
    except ImportError:
        raise LunarbookError("A scheduler needs Dask: pip install distributed") from None

    class Client(distributed.Client):
        def start(self, **options: Any) -> None:
            # Dask's own time-out misses a port that is open but silent, such as its dashboard's.
            super().start(callback_timeout=CONNECT_SECONDS + 1, **options)

        def __del__(self) -> None:
            """It is closed below. Closing one that never connected would hang at exit."""

    with ExitStack() as stack:
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            stack.enter_context(client)
        except (OSError, ValueError) as error:
            raise LunarbookError(
                f"No Dask scheduler answers at {address}. Start `dask scheduler` and "
                "`dask worker ADDRESS`, or leave out the scheduler to run on this machine."
            ) from error
        check = functools.partial(_require_worker, client, address)
        try:
            check()
            submit = client.get_executor(pure=False).submit  # Dask chooses the worker itself
            yield Workers(lambda _, *call: submit(*call), sum(client.nthreads().values()), check)
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.client.ClosedClientError,
        ) as error:
            raise _failure(address) from error


def _require_worker(client: Any, address: str) -> None:
    """Return once the cluster has a worker. Say so if that takes time, and do not wait long."""
    try:
        if not client.nthreads():
            logging.getLogger("lunarbook").warning(
                f"The Dask cluster at {address} has no workers. Waiting {WORKER_SECONDS} s for one."
            )
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise LunarbookError(
            f"The Dask cluster at {address} has no workers. Start `dask worker {address}`, and "
            "run again. Finished fits are kept."
        ) from error
    except OSError as error:
        raise _failure(address) from error


def _failure(address: str) -> LunarbookError:
    return LunarbookError(
        f"The Dask cluster at {address} failed. Finished fits are kept: run again."
    )

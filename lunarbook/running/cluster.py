"""The connection to a Dask scheduler."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from lunarbook.errors import LunarbookError
from lunarbook.running.workers import Workers

CONNECT_SECONDS = 10
WORKER_SECONDS = 30  # time for a worker to start, or for a lost one to be replaced


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """The workers of the cluster at an address."""
    try:
        import distributed
    except ImportError:
        raise LunarbookError('A scheduler needs the dask extra: pip install ".[dask]".') from None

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
        check = partial(_require_worker, client, address)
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

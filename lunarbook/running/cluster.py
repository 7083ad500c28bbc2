"""The connection to a Dask scheduler."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from typing import Any

from lunarbook.errors import LunarbookError

CONNECT_SECONDS = 10


@contextmanager
def cluster(address: str) -> Iterator[tuple[Callable[..., Future], int]]:
    """A function that submits a call to the cluster, and the number of its threads."""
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
            stack.enter_context(client).wait_for_workers(1, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise LunarbookError(
                f"No Dask scheduler with a worker answers at {address}. Start `dask scheduler` "
                "and `dask worker ADDRESS`, or leave out the scheduler to run on this machine."
            ) from error
        try:
            yield client.get_executor(pure=False).submit, sum(client.nthreads().values())
        except (
            CancelledError,
            distributed.KilledWorker,
            distributed.client.ClosedClientError,
        ) as error:
            raise LunarbookError(
                f"The Dask cluster at {address} failed. Finished fits are kept: run again."
            ) from error

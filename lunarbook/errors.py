"""The errors that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class LunarbookError(Exception):
    """Bad input or a failed service. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython calls this, so that a notebook shows the message without a stack.
        return [f"LunarbookError: {self}"]


class TooShortError(LunarbookError):
    """The record is too short for an analysis. The message says how much it needs."""


class TooCoarseError(TooShortError):
    """The record holds totals that cannot be split into the months asked for."""


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    """Put the place, such as a file's name, before the message of any error raised inside."""
    try:
        yield
    except LunarbookError as error:
        raise LunarbookError(f"{place}: {error}") from error


def cause_of(error: Exception) -> str:
    """A library's error in words, without the number and path that an `OSError` carries."""
    return str(getattr(error, "strerror", None) or error)

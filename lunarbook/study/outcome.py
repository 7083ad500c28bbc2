"""How one test went at one station. Kept apart, so that a job's key covers only its own test."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lunarbook.errors import LunarbookError, TooShortError

# Whatever an odd record can provoke. A failing machine is not the station's fault, and stops all.
STATION_FAULTS = (LunarbookError, ValueError, LookupError, ArithmeticError)
DONE, TOO_SHORT, FAILED = "done", "too short", "failed"


class Outcome(NamedTuple):
    """A test's `result` at a station, or the `cause` of there being none."""

    station: str
    test: str
    status: str
    cause: str | None = None
    result: Any = None


def attempt(station: str, test: str, work: Callable[[], object]) -> Outcome:
    """Do the work. Its failure does not stop the other stations."""
    try:
        return Outcome(station, test, DONE, result=work())
    except TooShortError as error:
        return Outcome(station, test, TOO_SHORT, str(error))
    except STATION_FAULTS as error:
        return Outcome(station, test, FAILED, str(error))

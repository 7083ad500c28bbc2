"""Which parameters a chapter takes, and how to tell them from its reader's own variables.

papermill only warns of an unknown name, so `-p staton rain.csv` would study Bogor in silence.
The cell that set a name shows what it was meant as; IPython keeps every cell's text in `In`.
"""

import re
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from lunarbook.errors import LunarbookError
from lunarbook.pages.words import listing
from lunarbook.reading.options import ReadOptions
from lunarbook.settings import NETWORK_SETTINGS, Parameters

INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds
NEAR_MISS = 0.8  # how alike a name and a parameter must be to count as a misspelling
EVERY_CHAPTERS = {"station", "name", "scheduler", *ReadOptions.fields()}
COMPANIONS = {"effort": NETWORK_SETTINGS, "predictors": {"predictor_delay"}}


def taken_with(listed: set[str]) -> set[str]:
    """All that reaches a chapter whose parameters cell lists these names."""
    return listed.union(EVERY_CHAPTERS, *(COMPANIONS.get(name, ()) for name in listed))


def refuse_idle(given: Iterable[str], taken: set[str], place: str) -> None:
    """Refuse a parameter that would change nothing. Any run may be told to be quick."""
    if idle := sorted(set(given) - taken - {"effort"}):
        raise LunarbookError(f"Nothing in {place} uses {listing(idle)}. Leave that out.")


def given_in(namespace: dict[str, Any]) -> dict[str, Any]:
    """The parameters in a notebook's `globals()`, with any misspelt ones among them."""
    cells = namespace.get("In", [])
    passed = {name for cell in cells if cell.startswith(INJECTED) for name in set_in(cell)}
    listed = listed_in(namespace)
    # When the set-up is run again, the later cells' variables exist too, and may be called `year`.
    earlier = getattr(namespace.get("chapter"), "given", namespace)

    given = {}
    for name, value in namespace.items():
        is_listed = name in listed and _is_meant_as_parameter(name, value)
        if name in passed or is_listed or (name in earlier and _fits(name, value)):
            given[name] = value
    _reassure(sorted((passed - listed) & Parameters.fields().keys()))
    return given


def set_in(cell: str) -> set[str]:
    """The names that a cell's lines assign."""
    return set(re.findall(r"^(\w+) *=(?!=)", cell, re.MULTILINE))


def listed_in(namespace: dict[str, Any]) -> set[str]:
    """The names in the parameters cell as it was last run, or all of a script's."""
    own = [set_in(cell) for cell in namespace.get("In", []) if not cell.startswith(INJECTED)]
    return next((names for names in reversed(own) if "station" in names), set(namespace))


def _is_meant_as_parameter(name: str, value: object) -> bool:
    if name in Parameters.fields():
        return True
    is_plain = isinstance(value, str | int | float | list | None)
    return is_plain and bool(get_close_matches(name.lower(), Parameters.fields(), 1, NEAR_MISS))


def _fits(name: str, value: Any) -> bool:
    """Whether a variable set in another cell could be the parameter of its name."""
    if name not in Parameters.fields():
        return False
    try:
        Parameters(**{"station": "bogor", name: value})
    except LunarbookError:
        return False
    return True


def _reassure(unlisted: list[str]) -> None:
    """Answer papermill's warning, in the terminal where it was printed."""
    if unlisted:
        names = ", ".join(unlisted)
        print(f"lunarbook: Using {names}, which papermill calls unknown.", file=sys.__stderr__)

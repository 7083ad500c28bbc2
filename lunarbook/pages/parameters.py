"""Tell a notebook's parameters from its reader's own variables.

papermill only warns of an unknown name, so `-p staton rain.csv` would study Bogor in silence.
The cell that set a name shows what it was meant as; IPython keeps every cell's text in `In`.
"""

import re
import sys
from difflib import get_close_matches
from typing import Any

from lunarbook.errors import LunarbookError
from lunarbook.settings import Parameters

INJECTED = "# Parameters\n"  # how papermill begins the cell that it adds
NEAR_MISS = 0.8  # how alike a name and a parameter must be to count as a misspelling


def given_in(namespace: dict[str, Any]) -> dict[str, Any]:
    """The parameters in a notebook's `globals()`, with any misspelt ones among them."""
    cells = namespace.get("In", [])
    passed = {name for cell in cells if cell.startswith(INJECTED) for name in _set_in(cell)}
    listed = _listed(cells) or set(namespace)  # a script has no cells
    # When the set-up is run again, the later cells' variables exist too, and may be called `year`.
    earlier = getattr(namespace.get("chapter"), "given", namespace)

    given = {}
    for name, value in namespace.items():
        is_listed = name in listed and _is_meant_as_parameter(name, value)
        if name in passed or is_listed or (name in earlier and _fits(name, value)):
            given[name] = value
    _reassure(sorted((passed - listed) & Parameters.model_fields.keys()))
    return given


def _set_in(cell: str) -> set[str]:
    return set(re.findall(r"^(\w+) *=(?!=)", cell, re.MULTILINE))


def _listed(cells: list[str]) -> set[str]:
    """The names in the parameters cell, as it was last run."""
    own = [_set_in(cell) for cell in cells if not cell.startswith(INJECTED)]
    return next((names for names in reversed(own) if "station" in names), set())


def _is_meant_as_parameter(name: str, value: object) -> bool:
    if name in Parameters.model_fields:
        return True
    is_plain = isinstance(value, str | int | float | list | None)
    return is_plain and bool(get_close_matches(name.lower(), Parameters.model_fields, 1, NEAR_MISS))


def _fits(name: str, value: Any) -> bool:
    """Whether a variable set in another cell could be the parameter of its name."""
    if name not in Parameters.model_fields:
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

"""The first cell of every chapter: check its parameters and read its station."""

import logging
from functools import cached_property
from typing import Any

import pandas as pd

from lunarbook.pages.display import literal, say
from lunarbook.pages.style import use_style
from lunarbook.paper.protocol import is_papers_gauge
from lunarbook.rain.records import Station
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters


class Chapter:
    """A chapter's checked parameters and its station, from the notebook's `globals()`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        # papermill only warns of an unknown name, so every plain variable set so far is checked.
        # When the cell is run again by hand, later cells' variables exist too and are passed over.
        rerun = "chapter" in namespace
        self.settings = Parameters(
            **{
                name: value
                for name, value in namespace.items()
                if name in Parameters.model_fields or (not rerun and _is_parameter(name, value))
            }
        )
        use_style()
        report_to(_Notes(), logging.WARNING)

    @cached_property
    def station(self) -> Station:
        return self.settings.read(self.settings.station)

    @property
    def record(self) -> pd.DataFrame:
        return self.station.record

    @property
    def name(self) -> str:
        """The station's name, safe to use in `say`."""
        return literal(self.station.name)

    @cached_property
    def is_bogor(self) -> bool:
        """Whether the record is that of the paper's gauge, whatever it is called."""
        return is_papers_gauge(self.record)

    def introduce(self) -> None:
        """Say which record and effort the page uses."""
        first, last = self.record["start"].iloc[0], self.record["end"].iloc[-1]
        effort = self.settings.effort
        warning = "This is a smoke test: its networks are undertrained, and prove nothing."
        say(
            f"**Station:** {self.name}, {first:%B %Y} to {last:%B %Y}.",
            f"**Effort:** {effort}.",
            warning if effort == "quick" else "",
        )


def _is_parameter(name: str, value: object) -> bool:
    plain = isinstance(value, str | int | float | list | dict | None)
    constant = name.isupper() and name.lower() not in Parameters.model_fields
    return plain and not (constant or name in ("In", "Out") or name.startswith("_"))


class _Notes(logging.Handler):
    """Shows a notice as a sentence of the page."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"*Note.* {literal(record.getMessage())}")

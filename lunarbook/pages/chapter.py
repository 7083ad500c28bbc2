"""The first cell of every chapter: check its parameters and read its station."""

import logging
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython

from lunarbook.pages.display import say
from lunarbook.pages.parameters import given_in, listed_in, refuse_idle, taken_with
from lunarbook.pages.style import use_style
from lunarbook.pages.words import SMOKE_TEST, listing, literal
from lunarbook.paper.protocol import is_papers_gauge
from lunarbook.rain.calendars import calendar_title
from lunarbook.rain.records import Station
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters

CELL_DECIMALS = 3  # of the numbers that a cell ends with
HOW_TO_RUN = (
    "*This notebook needs the package lunarbook. To run it elsewhere, download the package from "
    "the book's page “Install”, and give that file to `pip install`.*"
)


class Chapter:
    """A chapter's checked parameters and its station, from the notebook's `globals()`.

    The parameters that it `never` uses are refused even if a reader adds them to its cell.
    """

    def __init__(self, namespace: dict[str, Any], never: Collection[str] = ()) -> None:
        self.given = given_in(namespace)
        self.settings = Parameters(**self.given)
        self._taken = taken_with(listed_in(namespace) - set(never))
        refuse_idle(self.given, self._taken, "this chapter")
        use_style()
        _print_plainly()
        report_to(_Notes(), logging.WARNING)

    @cached_property
    def station(self) -> Station:
        """The station, up to the day of issue if the chapter was given one."""
        report_to(logging.NullHandler())  # `introduce` tells the station's warnings
        station = self.settings.read(self.settings.station)
        report_to(_Notes(), logging.WARNING)
        return station

    @property
    def record(self) -> pd.DataFrame:
        return self.station.record

    @property
    def name(self) -> str:
        """The station's name, safe to use in `say`."""
        return literal(self.station.name)

    @property
    def rival(self) -> str:
        """The challenger's title, as plain text for figures and captions."""
        return calendar_title(self.settings.challenger)

    @cached_property
    def is_bogor(self) -> bool:
        """Whether the record is that of the paper's gauge, whatever it is called."""
        return is_papers_gauge(self.record)

    def introduce(self, record: pd.DataFrame | None = None, suspects: bool = False) -> None:
        """Say what the page rests on. `record` is the part that it uses, if not all.

        A notebook on its own always names the suspect months; a book, in the chapter that asks.
        """
        record = self.record if record is None else record
        first, last = record["start"].iloc[0], record["end"].iloc[-1]
        effort = self.settings.effort if "effort" in self._taken else None
        say(
            f"**Station:** {self.name}, {first:%B %Y} to {last:%B %Y}.",
            f"**Effort:** {effort}." if effort else "",
        )
        if effort == "quick":
            say(f"**{SMOKE_TEST}**", in_book=False)  # the book puts it under the title
        if self.settings.challenger != "hijri":
            rival = literal(self.rival)
            say(f"**Challenger:** {rival}. Where the text says lunar months, it means these.")
        if predictors := self.settings.read_predictors():
            names = listing(map(literal, predictors.names))
            say(f"**Predictors:** {names}. Models that take them see a value once it is known.")
        for warning in self.station.warnings:
            say(f"*Note.* {literal(warning)}", in_book=suspects)
        say(HOW_TO_RUN, in_book=False)


def _print_plainly() -> None:
    """Show a cell's numbers as a reader would write them: 0.125, not np.float64(0.1250000001)."""
    np.set_printoptions(precision=CELL_DECIMALS, suppress=True, legacy="1.25")
    pd.set_option("display.precision", CELL_DECIMALS, "display.multi_sparse", False)
    if shell := get_ipython():
        formatters = shell.display_formatter.formatters
        formatters["text/plain"].float_precision = "%.6g"
        formatters["text/html"].for_type(pd.Series, _series_as_html)


def _series_as_html(series: pd.Series) -> str:
    return series.to_frame("" if series.name is None else series.name)._repr_html_()


class _Notes(logging.Handler):
    """Shows a notice as a sentence of the page."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"*Note.* {literal(record.getMessage())}")

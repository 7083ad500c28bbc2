"""The first cell of every chapter: check its parameters and read its station."""

import logging
import sys
from functools import cached_property
from logging.handlers import MemoryHandler
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import Markdown, display

from lunarbook.pages import downloads
from lunarbook.pages.display import literal, say
from lunarbook.pages.parameters import given_in
from lunarbook.pages.style import use_style
from lunarbook.pages.tables import CELL_DECIMALS
from lunarbook.pages.words import NOTEBOOK_ONLY
from lunarbook.paper.protocol import is_papers_gauge
from lunarbook.rain.calendars import calendar_title
from lunarbook.rain.records import Station
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters

HOW_TO_RUN = (
    "*This notebook needs the package lunarbook. To run it elsewhere, download the package from "
    "the book's page “Install”, and give that file to `pip install`.*"
)


class Chapter:
    """A chapter's checked parameters and its station, from the notebook's `globals()`."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.given = given_in(namespace)
        self.settings = Parameters(**self.given)
        use_style()
        _print_plainly()
        # What reading the station finds is told once `introduce` has said which station it is.
        self._findings = MemoryHandler(sys.maxsize, logging.CRITICAL, _Notes(), flushOnClose=False)
        report_to(_Notes(), logging.WARNING)

    @cached_property
    def station(self) -> Station:
        report_to(self._findings, logging.WARNING)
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

    def introduce(self, record: pd.DataFrame | None = None) -> None:
        """Say which years and effort the page uses. `record` is the part used, if not all."""
        record = self.record if record is None else record
        first, last = record["start"].iloc[0], record["end"].iloc[-1]
        effort = self.settings.effort
        warning = "This is a smoke test: its networks are undertrained, and prove nothing."
        say(
            f"**Station:** {self.name}, {first:%B %Y} to {last:%B %Y}.",
            f"**Effort:** {effort}.",
            warning if effort == "quick" else "",
        )
        if self.settings.challenger != "hijri":
            title = literal(calendar_title(self.settings.challenger))
            say(f"**Challenger:** {title}. Where the text says lunar months, it means these.")
        self._findings.flush()
        self._findings.flushLevel = logging.WARNING  # later notices are told at once
        display(Markdown(HOW_TO_RUN), metadata={NOTEBOOK_ONLY: True})


def _print_plainly() -> None:
    """Show a cell's numbers as a reader would write them: 0.125, not np.float64(0.1250000001)."""
    np.set_printoptions(precision=CELL_DECIMALS, suppress=True, legacy="1.25")
    pd.set_option("display.precision", CELL_DECIMALS, "display.multi_sparse", False)
    if shell := get_ipython():
        formatters = shell.display_formatter.formatters
        formatters["text/plain"].float_precision = "%.6g"
        formatters["text/html"].for_type(pd.Series, _series_as_html)
        for kind in (pd.DataFrame, pd.Series):
            shell.display_formatter.mimebundle_formatter.for_type(kind, downloads.of_cell)


def _series_as_html(series: pd.Series) -> str:
    return series.to_frame("" if series.name is None else series.name)._repr_html_()


class _Notes(logging.Handler):
    """Shows a notice as a sentence of the page."""

    def emit(self, record: logging.LogRecord) -> None:
        say(f"*Note.* {literal(record.getMessage())}")

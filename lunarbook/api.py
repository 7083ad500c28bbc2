"""What the commands do, as functions. Heavy libraries load only when one needs them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.rain.calendars import COMPARED
from lunarbook.rain.months import to_months
from lunarbook.reading import StationLike
from lunarbook.reading.calendar_file import read_calendar
from lunarbook.settings import Settings


def convert(station: StationLike, calendar: str | Path = "hijri", **options: Any) -> pd.DataFrame:
    """A station's rain in the months of a calendar.

    ``observed_mm`` is the plain sum. ``rain_mm`` is the usable total: ``prorated`` where up to
    20% of the days are missing, and empty where more are, or where the record cuts the month.
    """
    calendar = read_calendar(calendar)
    return to_months(Settings(**options).read(station).record, calendar)


def hindcast(
    station: str | Path,
    calendar: str | None = None,
    models: Sequence[str] = (),
    indices: str = "none",
    **options: Any,
) -> pd.DataFrame:
    """Forecasts from every month of the last 15 years, for leads 1 to 24, beside what fell.

    Without a ``calendar``, both are used. Without ``models``, the baselines, the outlook and
    the networks of the ``effort`` are.
    """
    from lunarbook.fair.hindcast import Hindcast
    from lunarbook.outlook import load_indices

    settings = Settings(**options)
    found = settings.read(station)
    calendars = [read_calendar(calendar)] if calendar else COMPARED
    names = [models] if isinstance(models, str) else models
    forecasts = Hindcast(found.record, settings, calendars, names, load_indices(indices)).forecasts
    return forecasts.assign(station=found.name)[["station", *forecasts]]


def rain_outlook(
    station: str | Path,
    calendar: str = "gregorian",
    indices: str = "noaa",
    threshold: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The next 12 months: quantiles, chances, and the hindcast skill behind each.

    ``indices`` is ``noaa`` (a download), ``none`` or a file. ``threshold`` is in mm.
    """
    from lunarbook.outlook import load_indices, make_outlook

    settings = Settings(**options)
    found = settings.read(station)
    return make_outlook(
        found, read_calendar(calendar), load_indices(indices), threshold, settings.scheduler
    )


def run_study(
    stations: str | Path,
    folder: str | Path,
    indices: str = "none",
    only: Sequence[str] = (),
    **options: Any,
) -> dict[str, str]:
    """Study each station of a list, or ``only`` some ids, and write the tables into a folder.

    Returns the cause of failure for each station that could not be studied.
    """
    from lunarbook.study.run import write_study

    return write_study(Path(stations), Path(folder), Settings(**options), indices, only)


def build_book(station: str | Path, folder: str | Path, **parameters: Any) -> Path:
    """Build the whole book for a station, and return the path of its front page."""
    from lunarbook.publishing.station_book import write_book

    return write_book({"station": str(station), **parameters}, Path(folder))

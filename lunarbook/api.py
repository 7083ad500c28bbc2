"""The functions that give one station's tables. Heavy libraries load only when one needs them."""

import logging
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import write_table
from lunarbook.rain.months import to_months
from lunarbook.reading.small_tables import read_calendar
from lunarbook.reading.station import StationLike
from lunarbook.settings import Parameters, Settings, check_outputs

Models = str | Callable | Sequence[str | Callable]
log = logging.getLogger("lunarbook")


def convert(station: StationLike, calendar: str | Path = "hijri", **options: Any) -> pd.DataFrame:
    """A station's rain in the months of a calendar.

    ``observed_mm`` is the plain sum. ``rain_mm`` is the usable total, which allows for missing
    days. It is empty where over 20% of the days are unknown, or the month cannot be weather.
    """
    calendar = read_calendar(calendar)
    return to_months(Settings(**options).read(station).record, calendar, hindsight=True)


def hindcast(
    station: StationLike,
    calendar: str | Path | None = None,
    models: Models = (),
    indices: str = "none",
    scores: str | Path | None = None,
    trials: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Forecasts from every month of the last 15 years, for leads 1 to 24, beside what fell.

    Without a ``calendar``, the Gregorian one and the ``challenger`` are used. A model is one of
    our names, ``FILE.py:NAME`` or a function. Without ``models``, the baselines, the outlook and
    the networks of the ``effort`` are used. ``tune`` holds values to try, such as
    ``{"units": [8, 16]}``. ``scores`` and ``trials`` name files for those tables.
    """
    from lunarbook.fair.hindcasting import Hindcast
    from lunarbook.forecasting.models import OUTLOOK, contenders, portable, require_used
    from lunarbook.outlook.indices import load_indices

    inputs = {"station": station, "calendar": calendar, "indices": indices, "models": models}
    check_outputs(options | inputs, [scores, trials])
    given = Settings(models=models, **options)
    settings = portable(given)
    run = settings.models or (*contenders(settings), OUTLOOK)
    require_used(settings, run)
    _refuse_idle("indices", indices != "none" and OUTLOOK not in run, "the model outlook")
    _refuse_idle("challenger", calendar and "challenger" in given.given, "a run of two calendars")
    _refuse_idle("trials", trials and not settings.grid, "a run that tunes")
    calendars = [read_calendar(calendar)] if calendar else None
    found = given.read(station)
    past = Hindcast(found.record, settings, calendars, run, load_indices(indices))
    if scores:
        write_table(_with_station(found.name, past.scores), Path(scores))
    if trials:
        write_table(_with_station(found.name, past.trials), Path(trials))
    for sentence in past.conclusions:
        log.info(sentence)
    return _with_station(found.name, past.forecasts)


def rain_outlook(
    station: StationLike,
    calendar: str | Path = "gregorian",
    indices: str | None = None,
    threshold: float | None = None,
    issued: str | date | None = None,
    save: str | Path | None = None,
    trials: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The month of the day ``issued``, by default today, and the eleven after it.

    Each has quantiles, chances, and the past skill behind them. ``indices`` is ``noaa`` (a
    download, and the default), ``none``, a file or a folder. ``threshold`` is in mm.

    With one model as ``models``, the forecast is that model's, and the table's
    ``attrs["first_lines"]`` say how far to trust it. ``save`` names a ``.keras`` file for it, and
    ``trials`` a file for the trials of ``tune``.
    """
    from lunarbook.forecasting.models import OUTLOOK, portable, require_used
    from lunarbook.outlook.from_model import ModelOutlook, require_network
    from lunarbook.outlook.indices import load_indices
    from lunarbook.outlook.products import make_outlook

    options |= {"calendar": calendar, "indices": str(indices or "noaa")}
    options |= {"threshold": threshold, "issued": issued}
    given = Parameters(station="", **options)
    check_outputs(options | {"station": station}, [trials], save)
    if len(given.models) > 1:
        raise LunarbookError("An outlook comes from one model. Use hindcast to compare several.")
    day, confirmed = given.day, given.confirmed
    is_ours = given.models in ((), (OUTLOOK,))
    _refuse_idle("trials", trials and (is_ours or not given.grid), "a model that is tuned")
    if is_ours:
        require_used(given, [OUTLOOK])
        _refuse_idle("save", save, "a network, given as the model")
        _refuse_idle("test_years", "test_years" in given.given, "an outlook from a model")
        found, predictors = given.read(station), given.read_predictors()
        oceans = load_indices(given.indices)
        return make_outlook(found, given.calendar, oceans, threshold, day, predictors, confirmed)

    _refuse_idle("indices", indices not in (None, "none"), "our own outlook. Give predictors")
    settings = portable(given)
    require_used(settings, settings.models)
    (model,) = settings.models
    if save:
        require_network(model, settings)
    found = given.read(station)
    outlook = ModelOutlook(found.record, given.calendar, model, settings, day, confirmed)
    table = _with_station(found.name, outlook.table(threshold))
    table.attrs["first_lines"] = outlook.first_lines()
    if save:
        outlook.save(save)
    if trials:
        write_table(_with_station(found.name, outlook.tuning.trials), Path(trials))
    return table


def _refuse_idle(option: str, is_idle: object, needed: str) -> None:
    if is_idle:
        raise LunarbookError(f"{option} would change nothing here: it is for {needed}.")


def _with_station(name: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(station=name)[["station", *table]]

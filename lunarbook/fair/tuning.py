"""Which models a hindcast compares, and the grid search that sizes the networks."""

import logging
from collections.abc import Iterable
from itertools import product

import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.forecasting.backtesting import GREGORIAN_MONTHS, Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.model_files import Model
from lunarbook.forecasting.models import RIDGE, SEASON, members
from lunarbook.forecasting.scores import point_scores
from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.settings import Settings

GRID = list(product((8, 16, 32), (12, 24)))  # units and lags
VALIDATION_YEARS = 5
log = logging.getLogger("lunarbook")


def contenders(settings: Settings) -> list[Model]:
    """The baselines, ridge, the effort's networks without and with the season, and the user's."""
    networks = settings.budget.networks
    with_season = [name + SEASON for name in networks]
    return [*BASELINES, RIDGE, *networks, *with_season, *settings.models]


def sized(settings: Settings, months: pd.DataFrame, units: int, lags: int) -> Settings:
    """The settings with a size. Lags count months, so a window of dekads is thrice as long."""
    periods_in_month = round(YEAR_DAYS / GREGORIAN_MONTHS / months["days"].mean())
    return settings.model_copy(update={"units": units, "lags": lags * max(periods_in_month, 1)})


def choose_sizes(
    past: pd.DataFrame, names: Iterable[str], settings: Settings
) -> dict[str, Settings]:
    """Each network's settings: at full effort, with the grid's best size on the end of `past`."""
    defaults = {name: sized(settings, past, settings.units, settings.lags) for name in names}
    if not (settings.budget.grid_search and defaults):
        return defaults
    try:
        validation_start = first_test_day(past, VALIDATION_YEARS)
    except TooShortError:
        log.warning("Too few years precede the test for a grid search, so the sizes are as set.")
        return defaults
    schedule = Schedule(validation_start, refit_years=VALIDATION_YEARS + 1, leads=1)
    sizes = {f"{units} by {lags}": sized(settings, past, units, lags) for units, lags in GRID}
    chosen = {}
    for name in defaults:
        candidates = {size: members(name, sizes[size], seeds=1) for size in sizes}
        forecasts = backtest(past, candidates, schedule, settings.scheduler)
        rmse = point_scores(forecasts, ["model"]).set_index("model")["rmse"]
        chosen[name] = sizes[rmse.idxmin()]
    return chosen

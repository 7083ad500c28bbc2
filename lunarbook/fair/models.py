"""Models by name, and the grid search that sizes the networks."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.backtest import Models, Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import BASELINES
from lunarbook.forecasting.recurrent import recurrent
from lunarbook.forecasting.scores import point_scores
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.settings import Settings

SEASON, OUTLOOK = "+season", "outlook"
MODELS = [*BASELINES, *NETWORKS, *(name + SEASON for name in NETWORKS), OUTLOOK]
GRID = [{"units": units, "lags": lags} for units, lags in product((8, 16, 32), (12, 24))]
VALIDATION_YEARS = 5
log = logging.getLogger("lunarbook")


def contenders(settings: Settings) -> list[str]:
    """The baselines, and the effort's networks without and with the season."""
    networks = settings.budget.networks
    return [*BASELINES, *networks, *(name + SEASON for name in networks)]


def check_names(names: Iterable[str]) -> None:
    """Refuse a model that does not exist."""
    for name in names:
        if name not in MODELS:
            raise LunarbookError(
                f"Unknown model {name!r}. Use {', '.join([*BASELINES, *NETWORKS])} or outlook; "
                f"add {SEASON} to a network to give it the date."
            )


def forecasters(names: Iterable[str], networks: Mapping[str, Network], seeds: int) -> Models:
    """Each named baseline, and each named network under every seed."""

    def members(name: str) -> list:
        if name in BASELINES:
            return [BASELINES[name]]
        network = replace(networks[name.removesuffix(SEASON)], season=name.endswith(SEASON))
        return [partial(recurrent, replace(network, seed=seed)) for seed in range(seeds)]

    return {name: members(name) for name in names}


def choose_networks(
    past: pd.DataFrame, names: Iterable[str], settings: Settings
) -> dict[str, Network]:
    """The networks for one calendar: at full effort, the best of the grid on the end of `past`."""
    defaults = {name: settings.network(name) for name in names}
    if not (settings.budget.grid_search and defaults):
        return defaults
    try:
        schedule = Schedule(first_test_day(past, VALIDATION_YEARS), VALIDATION_YEARS + 1, leads=1)
    except TooShortError:
        log.warning("Too few years precede the test for a grid search, so the sizes are as set.")
        return defaults
    candidates = {
        f"{name} {size}": replace(network, **size)  # type: ignore[arg-type]
        for name, network in defaults.items()
        for size in GRID
    }
    forecasts = backtest(past, forecasters(candidates, candidates, 1), schedule, settings.scheduler)
    worst_first = point_scores(forecasts, ["model"]).sort_values("rmse", ascending=False)["model"]
    return defaults | {candidates[key].name: candidates[key] for key in worst_first}

"""The tables of the `calendars` test, from every gauge's trials."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.fair.across_gauges import ACROSS_GAUGES, forecast_across
from lunarbook.fair.losses import SUMS
from lunarbook.fair.placebo import PLACEBOS
from lunarbook.fair.planting import PLANTED_PERCENTS
from lunarbook.fair.verdict import BROAD_GROUPS, groups_of
from lunarbook.forecasting.models import NETWORK_MEAN, RIDGE
from lunarbook.running.runner import run
from lunarbook.settings import Settings
from lunarbook.study.pooling import Pool
from lunarbook.study.results import Results
from lunarbook.study.trials import OWN_MONTHS, SAME_DAYS, GaugeTrials, Pair, Trial, scored

TABLES = ("pooled", "controls", "replies", "coverage", "differences")
TEACHERS_PER_REGION = 10  # more would repeat the same weather, and drown out the other regions
ACROSS_STEPS = 10  # times the effort's, unless the network stops early
NO_CONTROL_FOUND = "no control found"  # in place of "equivalent"
FIRST = ["gauges", "gap", "low", "high"]
Losses = Mapping[Trial, Mapping[str, pd.DataFrame]]  # by trial, then by station
Groups = dict[str, pd.Index]


def calendar_tables(
    trials: Mapping[str, GaugeTrials], gauges: pd.DataFrame, settings: Settings
) -> dict[str, pd.DataFrame]:
    """Each of `TABLES`. `gauges` gives each station's `region`, `country` and `lat`."""
    gauges = gauges.loc[list(trials)]
    losses: dict[Trial, dict[str, pd.DataFrame]] = defaultdict(dict)
    for station, own in trials.items():
        for trial, years in own.losses.items():
            losses[trial][station] = years
    for station, percent, pair in _across(trials, gauges["region"], settings):
        for trial, years in scored(pair, ACROSS_GAUGES, percent).items():
            losses[trial][station] = years
    return pooled_tables(losses, gauges)


def stored_tables(results: Results) -> dict[str, pd.DataFrame]:
    """A study's `TABLES`. Without them, as in format 1, its `years` give those of the networks."""
    if "pooled" in results:
        return {name: results[name] for name in TABLES}
    if "years" not in results:
        raise TooShortError(
            "No station of this study took the test `calendars` or `paper`. Run `lunarbook "
            "study` with one of them, or see the causes in the study's tests.csv and gauges.csv."
        )
    years = results["years"].set_index("year").groupby("station", sort=False)
    losses = {Trial(NETWORK_MEAN): {str(station): own[SUMS] for station, own in years}}
    return pooled_tables(losses, results["gauges"].set_index("station"))


def pooled_tables(losses: Losses, gauges: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each of `TABLES`, from the yearly losses."""
    regions = gauges["region"]
    own_groups = list(map(groups_of, gauges["country"], gauges["lat"]))
    broad = {name: gauges.index[[name in own for own in own_groups]] for name in BROAD_GROUPS}
    groups = broad | {
        f"{name} (region)" if name in broad else str(name): stations
        for name, stations in regions.groupby(regions).groups.items()
    }
    learners = dict.fromkeys([NETWORK_MEAN, RIDGE, ACROSS_GAUGES, *(key.model for key in losses)])
    models = [model for model in learners if Trial(model) in losses]
    pools = {model: Pool(losses[Trial(model)], regions) for model in models}
    controls = _controls(losses, regions, groups, models)
    return {
        "pooled": _pooled(pools, groups, controls),
        "controls": controls,
        "replies": _replies(losses, regions, broad),
        "coverage": _coverage(losses, regions, broad),
        "differences": _differences(pools),
    }


def _across(
    trials: Mapping[str, GaugeTrials], regions: pd.Series, settings: Settings
) -> Iterator[tuple[str, int, Pair]]:
    """Each station's pairs by percent planted, with the network across gauges as a column."""
    teaching = (regions.groupby(regions).cumcount() < TEACHERS_PER_REGION).tolist()
    steps = ACROSS_STEPS * settings.budget.steps
    percents = (0, *PLANTED_PERCENTS)
    jobs = [
        partial(
            forecast_across,
            [own.pairs[percent][side] for own in trials.values()],
            teaching,
            calendar,
            steps,
        )
        for percent, (side, calendar) in product(percents, enumerate(settings.calendars))
    ]
    rates = list(run(jobs, settings.scheduler))
    for percent, solar, other in zip(percents, rates[::2], rates[1::2], strict=True):
        for position, (station, own) in enumerate(trials.items()):
            gregorian, challenger, windows = own.pairs[percent]
            gregorian = gregorian.assign(**{ACROSS_GAUGES: solar[position]})
            challenger = challenger.assign(**{ACROSS_GAUGES: other[position]})
            yield station, percent, Pair(gregorian, challenger, windows)


def _rows(pool: Pool, groups: Groups, **labels: object) -> list[dict[str, object]]:
    """The pooled result of each group that has a gauge in the pool."""
    chosen = {name: pool.stations.isin(stations) for name, stations in groups.items()}
    return [{"group": name, **labels, **pool.of(own)} for name, own in chosen.items() if own.any()]


def _table(rows: list[dict[str, object]], *labels: str) -> pd.DataFrame:
    """The rows, with the labels and the interval as their first columns."""
    table = pd.DataFrame(rows)
    return table.reindex(columns=list(dict.fromkeys([*labels, *FIRST, *table])))


def _controls(
    losses: Losses, regions: pd.Series, groups: Groups, models: list[str]
) -> pd.DataFrame:
    """Each learner on real and on planted rain, at the gauges that ran its controls."""
    rows = []
    for model, windows in product(models, (OWN_MONTHS, SAME_DAYS)):
        stations = losses.get(Trial(model, windows, PLANTED_PERCENTS[0]), {})
        for percent in (0, *PLANTED_PERCENTS) if stations else ():
            own = losses[Trial(model, windows, percent)]
            pool = Pool({station: own[station] for station in stations}, regions)
            rows += _rows(pool, groups, model=model, windows=windows, planted=percent)
    labels = ["group", "model", "windows", "planted"]
    return _table(rows, *labels)[[*labels, *FIRST]]


def smallest_found(controls: pd.DataFrame) -> float:
    """The least percent that one learner finds, as it does all larger ones. NaN if none.

    An effect is found where the interval lies above both zero and the gap on real rain.
    """
    by_size = controls.set_index("planted").sort_index(ascending=False)
    found = by_size["low"] > max(0, by_size["gap"].get(0, np.inf))
    return by_size.index[found.cummin()].min()


def _pooled(pools: Mapping[str, Pool], groups: Groups, controls: pd.DataFrame) -> pd.DataFrame:
    """The result of each learner in each group, whose `weight` is its share of `all`."""
    by_learner = controls[controls["windows"] == OWN_MONTHS].groupby(["group", "model"])
    finds = {key: smallest_found(own) for key, own in by_learner}
    rows = []
    for model, pool in pools.items():
        weights = pool.weights(np.ones(len(pool.stations), bool))
        for row in _rows(pool, groups, model=model):
            row["weight"] = weights[pool.stations.isin(groups[str(row["group"])])].sum()
            row["finds"] = found = finds.get((row["group"], model), np.nan)
            if row["verdict"] == "equivalent" and np.isnan(found):
                row["verdict"] = NO_CONTROL_FOUND
            rows.append(row)
    return _table(rows, "group", "model")


def _replies(losses: Losses, regions: pd.Series, groups: Groups) -> pd.DataFrame:
    """Each variant on real rain, beside the `usual_gap`: that of the same gauges without it."""
    rows = []
    for (model, variant, percent), own in losses.items():
        if own and not percent and variant not in (OWN_MONTHS, *PLACEBOS):
            usual = Pool({station: losses[Trial(model)][station] for station in own}, regions)
            usual_gaps = {row["group"]: row["gap"] for row in _rows(usual, groups)}
            for row in _rows(Pool(own, regions), groups, model=model, reply=variant):
                rows.append(row | {"usual_gap": usual_gaps.get(row["group"])})
    table = _table(rows, "group", "model", "reply")
    return table.drop(columns="verdict", errors="ignore")  # no control ran beside these


def _coverage(losses: Losses, regions: pd.Series, groups: Groups) -> pd.DataFrame:
    """`ridge`'s pooled gap between each two calendars that owe nothing to the Moon's phase."""
    placebos = {trial.variant: own for trial, own in losses.items() if trial.variant in PLACEBOS}
    contrasts = {("gregorian", name): own for name, own in placebos.items()}
    rows = []
    for first, second in [*contrasts, *combinations(placebos, 2)]:
        own = contrasts.get((first, second)) or {
            station: _challengers(years, placebos[second][station])
            for station, years in placebos[first].items()
        }
        rows += _rows(Pool(own, regions), groups, first=first, second=second)
    labels = ["group", "first", "second"]
    return _table(rows, *labels)[[*labels, *FIRST]]


def _challengers(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The challengers' halves of two tables of yearly losses, side by side."""
    years, in_first, in_second = np.intersect1d(first.index, second.index, return_indices=True)
    halves = [first.to_numpy()[in_first, 2:], second.to_numpy()[in_second, 2:]]
    return pd.DataFrame(np.hstack(halves), years)


def _differences(pools: Mapping[str, Pool]) -> pd.DataFrame:
    """Each gauge's own result under each learner, and its weight in `all`."""
    rows = []
    for model, pool in pools.items():
        weights = pool.weights(np.ones(len(pool.stations), bool))
        for station, weight in zip(pool.stations, weights, strict=True):
            result = pool.of(pool.stations == station)
            rows.append({"station": station, "model": model, **result, "weight": weight})
    table = _table(rows, "station", "model")
    return table.drop(columns=["gauges", "regions", "verdict"], errors="ignore")

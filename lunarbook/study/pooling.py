"""The `calendars` test: one answer from many gauges, which share their regions' weather."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.fair import ranks
from lunarbook.fair.across_gauges import ACROSS_GAUGES, forecast_across
from lunarbook.fair.losses import SUMS
from lunarbook.fair.planting import PLANTED_PERCENTS
from lunarbook.fair.verdict import BROAD_GROUPS, groups_of, judge, skills
from lunarbook.forecasting.models import NETWORK_MEAN, RIDGE
from lunarbook.forecasting.scores import MIN_RESAMPLED_YEARS
from lunarbook.running.runner import run
from lunarbook.settings import Settings
from lunarbook.study.gauge_losses import OWN_MONTHS, SAME_DAYS, Case, GaugeLosses, Pair
from lunarbook.study.results import Results

TABLES = ("pooled", "controls", "replies", "differences", "pooled_trials")
FIRST = ["gauges", "gap", "low", "high"]  # the columns that follow a table's labels
FURTHER = [
    *("regions", "years", "gregorian_skill", "challenger_skill"),
    *("standard_error", "p_value", "verdict", "weight"),
]
FULL_WEIGHT_YEARS = 30  # a region with fewer test years counts in proportion
MIN_REGIONS = 5  # fewer say too little about the spread between regions
TEACHERS_PER_REGION = 10  # more would repeat the same weather, and drown out the other regions
ACROSS_STEPS = 10  # times the effort's, unless the network stops early
Losses = Mapping[Case, Mapping[str, pd.DataFrame]]  # by case, then by station
Groups = dict[str, pd.Index]


class Pool:
    """The gaps of one case at many gauges, from each one's yearly losses and its region.

    The weights follow from the test years alone, so no climate and no result can tilt them.
    """

    def __init__(self, losses: Mapping[str, pd.DataFrame], regions: pd.Series) -> None:
        years = np.unique(np.concatenate([own.index for own in losses.values()]))
        sums = np.zeros((len(losses), len(years), 4))
        tested = np.zeros((len(losses), len(years)), bool)
        for row, own in enumerate(losses.values()):
            columns = years.searchsorted(own.index)
            sums[row, columns], tested[row, columns] = own.to_numpy(), True
        totals = sums.sum(axis=1, keepdims=True)
        left_out = np.diff(skills(totals - sums))[..., 0]  # the gap without each year in turn
        usable = tested.any(axis=1) & np.isfinite(left_out).all(axis=1)

        self.stations = pd.Index(list(losses))[usable]
        self.regions = regions[self.stations].to_numpy(str)
        self.tested = tested[usable]
        self.skills = skills(totals[usable, 0])
        self.gaps = np.diff(self.skills)[:, 0]
        # The jackknife: a gauge's variance is the sum of the squares of its years' pulls.
        left_out, count = left_out[usable], self.tested.sum(axis=1, keepdims=True)
        centre = left_out.mean(axis=1, keepdims=True, where=self.tested)
        self.pulls = np.where(self.tested, left_out - centre, 0) * np.sqrt(1 - 1 / count)

    def weights(self, chosen: np.ndarray) -> np.ndarray:
        """Each gauge's share: a region's by the years it covers, split by its gauges' years."""
        weights = np.zeros(len(chosen))
        for region in set(self.regions[chosen]):
            own = chosen & (self.regions == region)
            covered = self.tested[own].any(axis=0).sum()
            years = self.tested[own].sum(axis=1)
            weights[own] = min(covered, FULL_WEIGHT_YEARS) * years / years.sum()
        return weights / weights.sum()

    def of(self, chosen: np.ndarray) -> dict[str, object]:
        """The weighted gap of the chosen gauges, with its interval and verdict.

        One interval leaves out a year at a time at all gauges at once; another leaves out a
        region at a time. The wider one is kept.
        """
        weights = self.weights(chosen)
        gap = weights @ self.gaps
        years = weights @ self.tested.sum(axis=1)
        error = float(np.linalg.norm(weights @ self.pulls))
        result = judge(gap, error if round(years) >= MIN_RESAMPLED_YEARS else np.nan, years - 1)

        names, region = np.unique(self.regions[chosen], return_inverse=True)
        if len(names) >= MIN_REGIONS:
            shares = np.bincount(region, weights[chosen])
            parts = np.bincount(region, (weights * self.gaps)[chosen])
            left_out = (gap - parts) / (1 - shares)
            error = np.sqrt(len(names) - 1) * left_out.std()
            between = judge(gap, error, len(names) - 1)
            result = max(result, between, key=lambda one: one["high"])
        gregorian, challenger = weights @ self.skills
        sizes = {"gauges": chosen.sum(), "regions": len(names), "years": years}
        return sizes | {"gregorian_skill": gregorian, "challenger_skill": challenger} | result

    def rows(self, groups: Groups, **labels: object) -> list[dict]:
        """The result of each group that has a gauge in the pool, and its `weight` in the whole."""
        weights = self.weights(np.ones(len(self.stations), bool))
        chosen = {name: self.stations.isin(stations) for name, stations in groups.items()}
        return [
            {"group": name, **labels, **self.of(own), "weight": weights[own].sum()}
            for name, own in chosen.items()
            if own.any()
        ]


def calendar_tables(
    parts: Iterable[tuple[str, GaugeLosses]], gauges: pd.DataFrame, settings: Settings
) -> dict[str, pd.DataFrame]:
    """Each of `TABLES`. `gauges` gives each station's `region`, `country` and `lat`."""
    by_station = dict(parts)
    gauges = gauges.loc[list(by_station)]
    own_losses = [(station, part.losses) for station, part in by_station.items()]
    losses: dict[Case, dict[str, pd.DataFrame]] = defaultdict(dict)
    for station, cases in [*own_losses, *_across(by_station, gauges["region"], settings)]:
        for case, years in cases.items():
            losses[case][station] = years
    trials = pd.concat({name: part.trials for name, part in by_station.items()}, names=["station"])
    return pooled_tables(losses, gauges) | {"pooled_trials": trials.reset_index("station")}


def stored_tables(results: Results) -> dict[str, pd.DataFrame]:
    """The tables of `calendars` and `ranks`, with no rows where a study lacks them.

    Without the test `calendars`, the full hindcasts of the test `paper` are pooled.
    """
    if not any(name in results for name in ("pooled", "ranks", "years")):
        raise TooShortError(
            "No station of this study took the test `calendars`, `ranks` or `paper`. Run "
            "`lunarbook study` with one, or see the causes in the study's tests.csv and gauges.csv."
        )
    losses = {}
    if "years" in results and "pooled" not in results:
        years = results["years"].set_index("year").groupby("station", sort=False)
        losses[Case(NETWORK_MEAN)] = {str(station): own[SUMS] for station, own in years}
    tables = pooled_tables(losses, results["gauges"].set_index("station"))
    tables |= {name: pd.DataFrame(columns=columns) for name, columns in ranks.TABLES.items()}
    return tables | {name: results[name] for name in tables if name in results}


def pooled_tables(losses: Losses, gauges: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The tables of gaps, from the yearly losses."""
    regions = gauges["region"]
    own_groups = list(map(groups_of, gauges["country"], gauges["lat"]))
    broad = {name: gauges.index[[name in own for own in own_groups]] for name in BROAD_GROUPS}
    groups = broad | {
        f"{name} (region)" if name in broad else str(name): stations
        for name, stations in regions.groupby(regions).groups.items()
    }
    alone = {station: pd.Index([station]) for station in gauges.index}
    pooled, controls, differences = [], [], []
    for model in dict.fromkeys([NETWORK_MEAN, RIDGE, ACROSS_GAUGES, *(c.model for c in losses)]):
        if Case(model) in losses:
            pool = Pool(losses[Case(model)], regions)
            pooled += pool.rows(groups, model=model)
            differences += pool.rows(alone, model=model)
            controls += _controls(losses, regions, groups, model)

    checks = pd.DataFrame(controls, columns=["group", "model", "windows", "planted", *FIRST])
    by_learner = checks[checks["windows"] == OWN_MONTHS].groupby(["group", "model"])
    finds = {key: smallest_found(own) for key, own in by_learner}
    pooled = [row | {"finds": finds.get((row["group"], row["model"]), np.nan)} for row in pooled]
    by_gauge = _table(differences, ["group", "model"]).rename(columns={"group": "station"})
    replies = _table(_replies(losses, regions, broad), ["group", "model", "reply"], "usual_gap")
    return {
        "pooled": _table(pooled, ["group", "model"], "finds"),
        "controls": checks,
        "replies": replies.drop(columns=["verdict", "weight"]),
        "differences": by_gauge.drop(columns=["gauges", "regions", "verdict"]),
    }


def smallest_found(controls: pd.DataFrame) -> float:
    """The least percent that one learner finds, as it does all larger ones. NaN if none.

    An effect is found where the interval lies above both zero and the gap on real rain.
    """
    by_size = controls.set_index("planted").sort_index(ascending=False)
    found = by_size["low"] > max(0, by_size["gap"].get(0, np.inf))
    return by_size.index[found.cummin()].min()


def _across(
    parts: Mapping[str, GaugeLosses], regions: pd.Series, settings: Settings
) -> Iterator[tuple[str, dict[Case, pd.DataFrame]]]:
    """Each station's losses under the shared networks, for one percent planted at a time."""
    teaching = (regions.groupby(regions).cumcount() < TEACHERS_PER_REGION).tolist()
    forecast = partial(
        forecast_across, teaching=teaching, steps=ACROSS_STEPS * settings.budget.steps
    )
    percents = (0, *PLANTED_PERCENTS)
    jobs = [
        partial(forecast, [part.pairs[percent][side] for part in parts.values()], calendar=calendar)
        for percent, (side, calendar) in product(percents, enumerate(settings.calendars))
    ]
    rates = list(run(jobs, settings.scheduler))
    for percent, solar, other in zip(percents, rates[::2], rates[1::2], strict=True):
        for position, (station, part) in enumerate(parts.items()):
            gregorian, challenger, windows = part.pairs[percent]
            gregorian = gregorian.assign(**{ACROSS_GAUGES: solar[position]})
            challenger = challenger.assign(**{ACROSS_GAUGES: other[position]})
            yield station, Pair(gregorian, challenger, windows).losses(ACROSS_GAUGES, percent)


def _controls(losses: Losses, regions: pd.Series, groups: Groups, model: str) -> list[dict]:
    """A learner on real and on planted rain, at the gauges that ran its controls."""
    stations = losses.get(Case(model, planted=PLANTED_PERCENTS[0]), {})
    rows = []
    for windows, percent in product((OWN_MONTHS, SAME_DAYS), (0, *PLANTED_PERCENTS)):
        if stations and (own := losses.get(Case(model, windows, percent))):
            pool = Pool({station: own[station] for station in stations}, regions)
            rows += pool.rows(groups, model=model, windows=windows, planted=percent)
    return rows


def _replies(losses: Losses, regions: pd.Series, groups: Groups) -> list[dict]:
    """Each variant on real rain, beside the `usual_gap`: that of the same gauges without it."""
    rows = []
    for (model, variant, percent), own in losses.items():
        if not percent and variant != OWN_MONTHS:
            usual = Pool({station: losses[Case(model)][station] for station in own}, regions)
            usual_gaps = {row["group"]: row["gap"] for row in usual.rows(groups)}
            for row in Pool(own, regions).rows(groups, model=model, reply=variant):
                rows.append(row | {"usual_gap": usual_gaps.get(row["group"])})
    return rows


def _table(rows: list[dict], labels: list[str], *last: str) -> pd.DataFrame:
    """The rows, with the labels and the interval as their first columns."""
    return pd.DataFrame(rows, columns=[*labels, *FIRST, *FURTHER, *last])

"""The paper's protocol: plain sums, stub months kept, whole-series scaling, one split a length.

It flatters any forecast, so it is never a default. `lunarbook.backtest` is the fair alternative.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from lunarbook.calendars import COMPARED, edges_of
from lunarbook.errors import TooShortError
from lunarbook.forecasters.fold import Fold
from lunarbook.forecasters.recurrent import fit
from lunarbook.months import in_calendars, shared_span, to_months
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, recurse, windows
from lunarbook.reading import read_station
from lunarbook.records import span_years
from lunarbook.runner import run
from lunarbook.scores import point_scores
from lunarbook.settings import Settings

LENGTHS = (3, 4, 6, 12, 16, 18, 24)
PAPER_YEARS = ("2000-01-01", "2022-12-31")
MIN_YEARS = 5
FIT = ["calendar", "model", "length", "seed"]


@dataclass(frozen=True)
class Split:
    """One calendar's months, of which the last `tested` are held out."""

    months: pd.DataFrame
    length: int
    tested: int
    scale_on_everything: bool = True

    @property
    def fold(self) -> Fold:
        """The paper models monthly totals, so here they stand in for rates."""
        totals = self.months["rain_mm"].to_numpy()
        return Fold(totals, edges_of(self.months), len(totals) - self.tested, leads=0)


def is_papers_gauge(record: pd.DataFrame) -> bool:
    """Whether a record has the same months as the bundled Bogor record."""
    ours, bogor = (
        to_months(one, "gregorian")[["start", "observed_mm"]].round({"observed_mm": 2})
        for one in (record, read_station("bogor").record)
    )
    return ours.equals(bogor)


def paper_record(record: pd.DataFrame) -> pd.DataFrame:
    """The paper's years for its own gauge; for another, all that both calendars cover."""
    if is_papers_gauge(record):
        return record[record["start"].between(*PAPER_YEARS)]
    shared = shared_span(record)
    if span_years(shared) < MIN_YEARS - 0.01:
        raise TooShortError(
            f"The paper's protocol needs {MIN_YEARS} years (the last two are held out), and this "
            f"record spans {span_years(shared):.1f}. Use a longer record."
        )
    return shared


def paper_months(record: pd.DataFrame, calendars: Iterable[str] = COMPARED) -> pd.DataFrame:
    """Months as the paper has them: a missing day counts as dry, and cut months stay in."""
    months = in_calendars(record, calendars)
    return months.assign(rain_mm=months["observed_mm"].fillna(0))


def paper_splits(months: pd.DataFrame) -> list[Split]:
    """For each calendar and length, the split that holds out that many last months."""
    calendars = months.groupby("calendar", sort=False)
    return [Split(own, length, length) for _, own in calendars for length in LENGTHS]


def seeded(settings: Settings, names: Iterable[str], seeds: int | None = None) -> list[Network]:
    """Each named network under each seed."""
    count = seeds or settings.budget.seeds
    return [settings.network(name, seed=seed) for name in names for seed in range(count)]


def reproduce(
    splits: Sequence[Split], networks: Sequence[Network], scheduler: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit every network, and the training `mean`, on every split: forecasts and learning curves.

    A forecast's `mode` is `training`, `one-step` (from observed months) or `recursive` (from
    the network's own forecasts). `split` is its position in `splits`.
    """
    folds = [split.fold for split in splits]
    fits = [(network, at) for network in networks[::-1] for at in range(len(splits))]
    jobs = [partial(_fit, net, folds[at], splits[at].scale_on_everything) for net, at in fits]
    results = [
        (network.name, network.seed, at, *result)
        for (network, at), result in zip(fits, list(run(jobs, scheduler)), strict=True)
    ][::-1]
    for at, fold in enumerate(folds):
        constant = np.full(len(fold.rate), np.nanmean(fold.rate[: fold.trained]))
        results.append(("mean", 0, at, constant, constant[fold.trained :], np.empty(0)))
    forecasts, curves = [], []
    for model, seed, at, one_step, recursive, losses in sorted(results, key=lambda fit: fit[2]):
        split, size = splits[at], len(folds[at].rate)
        key = {"calendar": split.months["calendar"].iloc[0], "model": model}
        key |= {"length": split.length, "seed": seed, "split": at}
        month = np.r_[size - len(one_step) : size, size - split.tested : size]
        counts = [len(one_step) - split.tested, split.tested, split.tested]
        rows = {name: split.months[name].to_numpy()[month] for name in ("start", "end")}
        rows["mode"] = np.repeat(["training", "one-step", "recursive"], counts)
        rows |= {"actual_mm": folds[at].rate[month], "forecast_mm": np.r_[one_step, recursive]}
        forecasts.append(pd.DataFrame(key | rows))
        curves.append(pd.DataFrame(key | {"epoch": np.arange(len(losses)) + 1, "loss": losses}))
    return pd.concat(forecasts, ignore_index=True), pd.concat(curves, ignore_index=True)


def paper_scores(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The scores of each fit in each mode."""
    return point_scores(forecasts, [*FIT, "split", "mode"])


def mape_by_calendar(scores: pd.DataFrame, by: list[str], mode: str = "one-step") -> pd.DataFrame:
    """Mean MAPE for each group, with a column for each calendar."""
    rows = scores[scores["mode"] == mode]
    return rows.groupby([*by, "calendar"])["mape"].mean().unstack("calendar")


def _fit(network: Network, fold: Fold, scale_on_everything: bool) -> tuple[np.ndarray, ...]:
    scaler = MinMax.of(fold.rate if scale_on_everything else fold.rate[: fold.trained])
    trained, inputs = fit(network, fold, scaler)
    one_step = scaler.restore(trained.predict(windows(inputs, network.lags)[:-1]))
    origin, tested = fold.origins[:1], len(fold.rate) - fold.trained
    (recursive,) = recurse(trained.predict, inputs, scaler, origin, network.lags, tested)
    return one_step.clip(min=0), recursive.clip(min=0), trained.losses

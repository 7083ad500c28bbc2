"""The paper's protocol: plain sums, stub months kept, whole-series scaling, one split a length.

It flatters any forecast, so it is never a default. The backtest is the fair alternative.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.recurrent import fit
from lunarbook.forecasting.scores import point_scores
from lunarbook.networks.design import Network
from lunarbook.networks.series import MinMax, recurse, windows
from lunarbook.rain.calendars import COMPARED, edges_of
from lunarbook.rain.months import in_calendars, shared_span, to_months
from lunarbook.rain.records import span_years
from lunarbook.reading import read_station
from lunarbook.running.runner import run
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

    @cached_property
    def calendar(self) -> str:
        return self.months["calendar"].iloc[0]

    @cached_property
    def fold(self) -> Fold:
        """The paper models monthly totals, so here they stand in for rates."""
        totals = self.months["rain_mm"].to_numpy()
        return Fold(totals, edges_of(self.months), len(totals) - self.tested, leads=0)

    def columns(self, one_step: np.ndarray, recursive: np.ndarray) -> dict[str, np.ndarray]:
        """Two runs of forecasts, both up to the last month, beside their dates and totals."""
        month = np.r_[-len(one_step) : 0, -self.tested : 0]
        counts = [len(one_step) - self.tested, self.tested, self.tested]
        return {
            "mode": np.repeat(["training", "one-step", "recursive"], counts),
            **{name: self.months[name].to_numpy()[month] for name in ("start", "end")},
            "actual_mm": self.fold.rate[month],
            "forecast_mm": np.r_[one_step, recursive],
        }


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
    the network's own forecasts).
    """
    jobs = [
        partial(_fit, network, split.fold, split.scale_on_everything)
        for split in splits
        for network in networks
    ]
    results = iter(list(run(jobs, scheduler)))
    forecasts, curves = [], []
    for split in splits:
        fold = split.fold
        constant = np.full(len(fold.rate), np.nanmean(fold.rate[: fold.trained]))
        fits = {(network.name, network.seed): next(results) for network in networks}
        fits["mean", 0] = constant, constant[fold.trained :], np.empty(0)
        for (model, seed), (one_step, recursive, losses) in fits.items():
            key = dict(zip(FIT, (split.calendar, model, split.length, seed), strict=True))
            forecasts.append(pd.DataFrame(key | split.columns(one_step, recursive)))
            curves.append(pd.DataFrame(key | {"epoch": np.arange(len(losses)) + 1, "loss": losses}))
    return pd.concat(forecasts, ignore_index=True), pd.concat(curves, ignore_index=True)


def paper_scores(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The scores of each fit in each mode."""
    return point_scores(forecasts, [*FIT, "mode"])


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

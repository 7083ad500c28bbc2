"""The paper's protocol: plain sums, stub months kept, whole-series scaling, one split a length.

It flatters any forecast, so it is never a default. The backtest is the fair alternative.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.files import DATA
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.member import Member
from lunarbook.forecasting.model_files import Model
from lunarbook.forecasting.models import OUTLOOK, by_name, members
from lunarbook.forecasting.scores import point_scores
from lunarbook.networks.design import Network
from lunarbook.paper.one_split import Runs, fit_split
from lunarbook.rain.calendars import COMPARED, edges_of
from lunarbook.rain.months import in_calendars, shared_span, to_months
from lunarbook.rain.records import span_years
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

    def columns(self, runs: Runs) -> dict[str, np.ndarray]:
        """Both runs of forecasts, beside their modes, dates and totals."""
        in_training = len(runs.one_step) - self.tested
        counts = {"training": in_training, "one-step": self.tested, "recursive": self.tested}
        month = np.append(np.arange(-len(runs.one_step), 0), np.arange(-self.tested, 0))
        return {
            "mode": np.repeat(list(counts), list(counts.values())),
            "start": self.months["start"].to_numpy()[month],
            "end": self.months["end"].to_numpy()[month],
            "actual_mm": self.fold.rate[month],
            "forecast_mm": np.append(runs.one_step, runs.recursive),
        }


def is_papers_gauge(record: pd.DataFrame) -> bool:
    """Whether a record has the same months as the bundled Bogor record."""
    bogor = pd.read_csv(DATA / "bogor.csv", parse_dates=["start", "end"])
    ours, theirs = (
        to_months(one, "gregorian")[["start", "observed_mm"]].round({"observed_mm": 2})
        for one in (record, bogor)
    )
    return ours.equals(theirs)


def paper_record(record: pd.DataFrame, calendars: Sequence[str] = COMPARED) -> pd.DataFrame:
    """The paper's years for its own gauge; for another, all that both calendars cover."""
    if is_papers_gauge(record):
        record = record[record["start"].between(*PAPER_YEARS)]
    shared = shared_span(record, calendars)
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


def seeded(settings: Settings, models: Iterable[Model], seeds: int | None = None) -> list[Member]:
    """Each model under each seed. A model is a name, a function or FILE.py:NAME.

    `reproduce` always adds the `mean`, and the outlook has no place in this protocol.
    """
    settings = settings.portable()
    named = by_name(models, settings)
    fitted = [model for name, model in named.items() if name not in ("mean", OUTLOOK)]
    return [member for model in fitted for member in members(model, settings, seeds)]


def reproduce(
    splits: Sequence[Split], networks: Sequence[Member | Network], scheduler: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit every model, and the training `mean`, on every split: forecasts and learning curves.

    A forecast's `mode` is `training`, `one-step` (from observed months) or `recursive` (from
    the model's own forecasts).
    """
    models = [Member(one.name, one) if isinstance(one, Network) else one for one in networks]
    jobs = [
        partial(fit_split, model, split.fold, split.scale_on_everything)
        for split in splits
        for model in models
    ]
    names = [model.name for model in models] * len(splits)
    results = iter(list(run(jobs, scheduler, kinds=names)))
    forecasts, curves = [], []
    for split in splits:
        fits = {(model.name, model.seed): next(results) for model in models}
        fits["mean", 0] = _constant(split.fold)
        for (name, seed), runs in fits.items():
            key = {"calendar": split.calendar, "model": name, "length": split.length, "seed": seed}
            epochs = np.arange(1, len(runs.losses) + 1)
            forecasts.append(pd.DataFrame(key | split.columns(runs)))
            curves.append(pd.DataFrame(key | {"epoch": epochs, "loss": runs.losses}))
    return pd.concat(forecasts, ignore_index=True), pd.concat(curves, ignore_index=True)


def paper_scores(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The scores of each fit in each mode."""
    return point_scores(forecasts, [*FIT, "mode"])


def mape_by_calendar(scores: pd.DataFrame, by: list[str], mode: str = "one-step") -> pd.DataFrame:
    """Mean MAPE for each group, with a column for each calendar."""
    rows = scores[scores["mode"] == mode]
    return rows.groupby([*by, "calendar"])["mape"].mean().unstack("calendar")


def _constant(fold: Fold) -> Runs:
    mean = np.full(len(fold.rate), np.nanmean(fold.rate[: fold.trained]))
    return Runs(one_step=mean, recursive=mean[fold.trained :], losses=np.empty(0))

"""The paper's protocol: plain sums, stub months kept, whole-series scaling, one split a length.

It flatters any forecast, so it is never a default. The backtest is the fair alternative.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.files import DATA
from lunarbook.forecasting.fold import Fold
from lunarbook.forecasting.learners import Fitted, Member
from lunarbook.forecasting.models import OUTLOOK, built_by, by_name, members, portable
from lunarbook.forecasting.own import Model, OwnModel, load_model, name_of
from lunarbook.forecasting.scores import point_scores
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.rain.calendars import COMPARED, edges_of
from lunarbook.rain.months import in_calendars, shared_span, to_months
from lunarbook.rain.records import span_years
from lunarbook.running.runner import run
from lunarbook.settings import Settings

LENGTHS = (3, 4, 6, 12, 16, 18, 24)
PAPER_YEARS = ("2000-01-01", "2022-12-31")
MIN_YEARS = 5
FIT = ["calendar", "model", "length", "seed"]
SCORED_SHARE = 0.1  # of the training months, for a model that has no fitted values


class Runs(NamedTuple):
    """Totals up to the last month: `one_step` from within training, `recursive` from its end."""

    one_step: np.ndarray
    recursive: np.ndarray
    losses: np.ndarray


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
    """Whether a record has the bundled Bogor record's months in all of the paper's years."""
    bogor = pd.read_csv(DATA / "bogor.csv", parse_dates=["start", "end"])

    def totals(one: pd.DataFrame) -> list[float]:
        years = one[one["start"].between(*PAPER_YEARS)]
        return [] if years.empty else list(to_months(years, "gregorian")["observed_mm"].fillna(0))

    ours, theirs = totals(record), totals(bogor)
    return len(ours) == len(theirs) and np.allclose(ours, theirs, atol=0.01)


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
    settings = portable(settings)
    written, others = [], []
    for model in map(load_model, dict.fromkeys(models)):
        if isinstance(model, OwnModel) and model.builds and _network_name(model) in NETWORKS:
            written.append(_as_network(model, settings))
        else:
            others.append(model)
    named = by_name(others)
    if clash := named.keys() & set(map(name_of, written)):
        raise LunarbookError(f"Another model is already called {min(clash)}. Rename your function.")
    fitted = [*written, *(model for name, model in named.items() if name not in ("mean", OUTLOOK))]
    return [member for model in fitted for member in members(model, settings, seeds)]


def _network_name(own: OwnModel) -> str:
    return own.name.replace("_", "-")


def _as_network(own: OwnModel, settings: Settings) -> str | OwnModel:
    """A chapter's own definition of one of the paper's networks is ours, until it is edited."""
    from lunarbook.networks.keras_model import keras_model

    name = _network_name(own)
    ours = keras_model(settings.network(name))
    built = built_by(own, settings.model_copy(update={"tune": {}, "predictors": None}))
    is_plain = type(built) is type(ours) and not built.compiled
    if is_plain and _unnamed(built.get_config()["layers"]) == _unnamed(ours.get_config()["layers"]):
        return name
    return replace(own, name=name)


def _unnamed(config: Any) -> Any:
    """A Keras configuration, less the names and numbers that tell one layer from its copy."""
    if isinstance(config, list):
        return [_unnamed(item) for item in config]
    if not isinstance(config, dict):
        return config
    is_layer = "dtype" in config
    ignored = {"shared_object_id", "name"} if is_layer else {"shared_object_id"}
    return {key: _unnamed(value) for key, value in config.items() if key not in ignored}


def reproduce(
    splits: Sequence[Split], networks: Sequence[Member | Network], scheduler: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit every model, and the training `mean`, on every split: forecasts and learning curves.

    A forecast's `mode` is `training`, `one-step` (from observed months) or `recursive` (from
    the model's own forecasts).
    """
    models = [Member(one.name, one) if isinstance(one, Network) else one for one in networks]
    jobs = [
        partial(_fit_split, model, split.fold, split.scale_on_everything)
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


def _fit_split(member: Member, fold: Fold, scale_on_everything: bool) -> Runs:
    """Fit on the fold's training months, and forecast the rest in both ways."""
    if not isinstance(network := member.method, Network):
        return _function_of_fold(member, fold)
    fitted = Fitted(network, member.informed(fold), member.anomaly, peeks=scale_on_everything)
    count = len(fold.rate)
    one_step = fitted.forecast(np.arange(network.lags - 1, count - 1), leads=1).ravel()
    recursive = fitted.forecast(fold.origins[:1], leads=count - fold.trained).ravel()
    return Runs(one_step.clip(min=0), recursive.clip(min=0), fitted.losses)


def _function_of_fold(member: Member, fold: Fold) -> Runs:
    """It only forecasts, so its training error is that of the last training months' forecasts."""
    days = np.diff(fold.edges)
    rate = fold.rate / days
    trained, count = fold.trained, len(rate)

    def totals(fitted_on: int, seen: int, leads: int) -> np.ndarray:
        part = Fold(rate[:seen], fold.edges[: seen + leads + 1], fitted_on, leads)
        rates = member(part)
        point = np.median(rates, axis=2) if rates.ndim == 3 else rates
        return (point.clip(min=0) * days[part.targets]).ravel()

    in_training = totals(trained - round(SCORED_SHARE * trained), seen=trained - 1, leads=1)
    in_test = totals(trained, seen=count - 1, leads=1)
    recursive = totals(trained, seen=trained, leads=count - trained)
    return Runs(np.append(in_training, in_test), recursive, losses=np.empty(0))


def _constant(fold: Fold) -> Runs:
    mean = np.full(len(fold.rate), np.nanmean(fold.rate[: fold.trained]))
    return Runs(one_step=mean, recursive=mean[fold.trained :], losses=np.empty(0))

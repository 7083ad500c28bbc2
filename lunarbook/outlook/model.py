"""The outlook: a smooth climatology, shifted by a Bayesian regression for each lead.

Every coefficient is fitted to the station's own past. The constants were chosen on years
before the scored ones; book/manual/outlook-model.md says how.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lunarbook.forecasting.backtesting import MAX_TRAINING_YEARS
from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.outlook.evidence import Evidence, gather, with_future
from lunarbook.outlook.predictors import (
    MONTH_DAYS,
    PREDICTORS,
    Predictor,
    months_late,
    recent_rain,
    standardised,
)
from lunarbook.outlook.regression import posterior_effects
from lunarbook.rain.calendars import DAY, YEAR_DAYS
from lunarbook.rain.climate import ORDER, Rain, fit_climate
from lunarbook.rain.months import MIN_COVERAGE

MIN_MONTHS = 12
MIN_YEARS_SEEN = 2  # a time of year that the gauge has seen less often gets no forecast
# An effect may change with the season, through three harmonics with ever narrower priors.
PRIOR_BY_WAVE = np.array([1, 1, 0.7, 0.4])[ORDER[ORDER <= 3]]
# A fit is too sure of itself, so: spread × (1 + WIDENING_YEARS / the years fitted).
WIDENING_YEARS = 2 / 3
MIN_UNEXPLAINED = 0.3


class Outlooks(NamedTuple):
    """Three forecasts of the same months. Each is empty where the past says too little."""

    outlook: Rain
    smooth: Rain  # what is measured already, and climatology for the other days
    usual: Rain  # climatology alone


def issue(
    evidence: Evidence,
    months: np.ndarray,
    leads: int,
    like: int | None = None,
    predictors: Mapping[str, Predictor] = PREDICTORS,
) -> Outlooks:
    """Outlooks by month of issue and lead, from a fit that is renewed once a year.

    Months are given by their position. With `like`, no predictor is fresher than it is in that
    month, which gets a fit of its own.
    """
    predictors = {name: each for name, each in predictors.items() if name in evidence.present}
    limits = {name: each.max_late_days / evidence.month_days for name, each in predictors.items()}
    all_late = np.column_stack([months_late(evidence.present[n], limits[n]) for n in predictors])
    late = all_late[months]
    year = np.arange(len(months)) // round(YEAR_DAYS / evidence.month_days)
    if like is not None:
        late = np.maximum(late, all_late[like])
        year[months == like] = -1

    # By kind of forecast; centre, spread and rain measured; month of issue; and lead.
    found = np.full((len(Outlooks._fields), 3, len(months), leads), np.nan)
    for each_year in np.unique(year):
        training = _training_months(evidence, before=months[year == each_year][0])
        if len(training) < MIN_MONTHS:
            continue
        fit = Fit(evidence, training, predictors)
        for lateness in np.unique(late[year == each_year], axis=0):
            alike = (year == each_year) & (late == lateness).all(axis=1)
            forecasts = fit.forecast(months[alike], leads, lateness)
            found[:, :, alike] = [(rain.centre, rain.spread, rain.measured) for rain in forecasts]
    return Outlooks(*(Rain(*parts) for parts in found))


def _training_months(evidence: Evidence, before: int) -> np.ndarray:
    """The usable months before this one, back to 50 years from the last of them."""
    known_faulty = evidence["ruled_out"] < evidence["cut"][before]
    usable = np.flatnonzero((np.isfinite(evidence["rate"]) & ~known_faulty)[:before])
    ends = evidence["after"][usable]
    return usable[ends[-1:] - ends < MAX_TRAINING_YEARS * YEAR_DAYS]


class Fit:
    """The climatology of the training months, and every month's rain and predictors beside it."""

    def __init__(
        self, evidence: Evidence, training: np.ndarray, predictors: Mapping[str, Predictor]
    ) -> None:
        self.evidence, self.training = evidence, training
        self.priors = list(predictors.values())
        climate = fit_climate(evidence["rate"][training], evidence.season[training])
        days = evidence.days
        known_share, early_share = evidence["known_days"] / days, evidence["early_days"] / days
        rest_share = known_share - early_share

        # A month is taken whole, or as its early days and the rest.
        self.usual = climate.rain(evidence.season, days)
        early = climate.rain(evidence.early_season, days).part(early_share)
        rest = climate.rain(evidence.rest_season, days)
        self.unmeasured = rest.part(1 - early_share)
        whole_anomaly = self.usual.part(known_share).anomalies(evidence["known_mm"])
        early_anomaly = early.anomalies(evidence["early_mm"])
        rest_mm = evidence["known_mm"] - evidence["early_mm"]
        self.whole_anomaly = np.where(known_share > 0, whole_anomaly, 0)
        self.rest_anomaly = np.where(rest_share > 0, rest.part(rest_share).anomalies(rest_mm), 0)

        # Some of a month's days tell of its anomaly in proportion to the root of their share.
        recent = recent_rain(
            whole_anomaly * np.sqrt(known_share),
            early_anomaly * np.sqrt(early_share),
            (evidence["cut"] - evidence["start"]) / days,
            evidence.month_days,
        )
        self.predictors = np.column_stack(
            [
                recent
                if name == "recent"
                else standardised(evidence[name], evidence.season[:, : each.waves], training)
                for name, each in predictors.items()
            ]
        )
        self.familiar = _familiar_months(evidence, training)

    def forecast(self, months: np.ndarray, leads: int, late: np.ndarray) -> Outlooks:
        """Outlooks from some months, in which each predictor is so many months late."""
        targets = months[:, None] + np.arange(leads)
        running = np.arange(leads) == 0
        usual, unmeasured = self.usual[targets], self.unmeasured[targets]
        centre = np.where(running, unmeasured.centre, usual.centre)
        spread = np.where(running, unmeasured.spread, usual.spread)
        measured = np.where(running, self.evidence["early_mm"][targets], 0)

        years = len(self.training) * self.evidence.month_days / YEAR_DAYS
        widening = np.where(self.familiar[targets], 1 + WIDENING_YEARS / years, np.nan)
        shift, unexplained = self._regress(targets, late)
        return Outlooks(
            Rain(centre + spread * shift, spread * widening * np.sqrt(unexplained), measured),
            Rain(centre, spread * widening, measured),
            Rain(usual.centre, usual.spread * widening),
        )

    def _regress(self, targets: np.ndarray, late: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The anomaly expected in each target, and the share of variance left at each lead.

        anomaly = Σ predictor × (its prior mean + Σ wave × effect) + noise

        A late predictor is fitted as that late, and a missing one is left out of the fit, so
        neither borrows the weight of a fresh one.
        """
        used = np.flatnonzero(np.isfinite(late))
        ahead = np.arange(targets.shape[1])
        if len(used) == 0:
            return np.zeros(targets.shape), np.ones(len(ahead))
        priors = [self.priors[column] for column in used]
        age = ahead[:, None] + late[used].astype(int)  # in months, by lead and predictor
        prior_mean = self._prior_means(priors, age)
        sizes = np.kron(np.array([each.sizes for each in priors]).T, PRIOR_BY_WAVE)

        def terms(months: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """For months by lead: what the prior means expect, and each predictor × each wave."""
            source = months[..., None] - age[:, None]
            values = np.where(source >= 0, self.predictors[source.clip(min=0), used], 0)
            season = self.evidence.season[months, : len(PRIOR_BY_WAVE)]
            products = values[..., None] * season[..., None, :]
            return np.vecdot(values, prior_mean[:, None]), products.reshape(*months.shape, -1)

        def by_lead(first: np.ndarray, later: np.ndarray) -> np.ndarray:
            return np.where(ahead[:, None] == 0, first[self.training], later[self.training])

        anomaly = by_lead(self.rest_anomaly, self.whole_anomaly)
        weight = by_lead(self.unmeasured.information(), self.usual.information())
        expected, design = terms(np.tile(self.training, (len(ahead), 1)))
        effects = posterior_effects(design, anomaly - weight * expected, weight, sizes)[:, None]

        fitted = expected + np.vecdot(design, effects)
        explained = np.vecdot(fitted**2, weight) / (weight.sum(axis=1) + 1)
        expected, design = terms(targets.T)
        shift = expected + np.vecdot(design, effects)
        return shift.T, (1 - explained).clip(min=MIN_UNEXPLAINED)

    def _prior_means(self, priors: list[Predictor], age: np.ndarray) -> np.ndarray:
        means = np.array([each.mean for each in priors])
        fading = np.array([each.fading for each in priors])
        return means * fading ** (age * self.evidence.month_days / MONTH_DAYS)


def _familiar_months(evidence: Evidence, training: np.ndarray) -> np.ndarray:
    """Whether the training months have covered each month's time of year."""
    counts = np.bincount(
        evidence.solar_day[np.isin(evidence.month_of_day, training)], minlength=366
    )
    seen_days = np.bincount(evidence.month_of_day, counts[evidence.solar_day] >= MIN_YEARS_SEEN)
    return seen_days >= MIN_COVERAGE * evidence.days


def forecasters(
    record: pd.DataFrame, months: pd.DataFrame, indices: pd.DataFrame | None
) -> dict[str, Forecaster]:
    """The outlook as one more model of the backtest, issued on the eve of each month."""
    table = gather(record, with_future(months, months["end"].iloc[-1] + DAY, 1), indices)
    return {"outlook": partial(_forecast_fold, table=table.set_index("start"))}


def _forecast_fold(fold: Fold, table: pd.DataFrame) -> np.ndarray:
    """Quantiles in mm a day, by origin and lead."""
    start, after = fold.edges[:-1], fold.edges[1:]
    table = table.reindex(start).assign(start=start, cut=start, after=after)
    table["rate"] = np.append(fold.rate, np.full(fold.leads, np.nan))
    table = table.fillna(dict.fromkeys(["known_mm", "known_days", "early_mm", "early_days"], 0))
    outlook = issue(Evidence(table), fold.origins + 1, fold.leads).outlook
    return outlook.quantiles() / (after - start)[fold.targets][..., None]

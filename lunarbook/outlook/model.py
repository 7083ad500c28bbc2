"""The outlook: a smooth climatology, shifted by a Bayesian regression for each lead.

Every coefficient is fitted to the station's own past. The constants were chosen on years
before the scored ones; book/manual/outlook-model.md says how.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lunarbook.forecasting.backtesting import MAX_TRAINING_YEARS
from lunarbook.forecasting.fold import Fold, Forecaster
from lunarbook.outlook.evidence import MAX_SCORE, MONTH_DAYS, RECENT, Evidence, gather
from lunarbook.outlook.regression import WAVES, posterior_effects, priors_of
from lunarbook.rain.calendars import DAY, YEAR_DAYS
from lunarbook.rain.climate import Rain, fit_climate
from lunarbook.rain.months import MIN_COVERAGE
from lunarbook.rain.predictors import Predictors

MIN_MONTHS = 12
MIN_YEARS_SEEN = 2  # a time of year that the gauge has seen less often gets no forecast
# A fit is too sure of itself, so: spread × (1 + WIDENING_YEARS / the years fitted).
WIDENING_YEARS = 2 / 3
MIN_UNEXPLAINED = 0.3
HALF_LIFE_DAYS = 2 * MONTH_DAYS  # of a month's weight among the recent ones
MEMORY_DAYS = 24 * MONTH_DAYS
MIN_VALUES = 24
# How many annual waves, from the constant on, are taken out of a series. An index has no season.
SEASON_WAVES, ANOMALIES = 9, ("nino34", "dmi")


class Outlooks(NamedTuple):
    """Three forecasts of the same months. Each is empty where the past says too little."""

    outlook: Rain
    smooth: Rain  # what is measured already, and climatology for the other days
    usual: Rain  # climatology alone


def issue(evidence: Evidence, months: np.ndarray, like: int | None = None) -> Outlooks:
    """Outlooks by month of issue and lead, from a fit that is renewed once a year.

    Months are given by their position. With `like`, no series is fresher than it is in that
    month, which gets a fit of its own.
    """
    late = evidence.late[months]
    year = (months - months[0]) // round(YEAR_DAYS / evidence.month_days)
    if like is not None:
        late = np.maximum(late, evidence.late[like])
        year[months == like] = -1

    empty = np.full((len(months), evidence.leads), np.nan)
    found = Outlooks(*(Rain(empty.copy(), empty.copy(), empty) for _ in Outlooks._fields))
    for each_year in np.unique(year):
        first = months[year == each_year][0]
        training = _training_months(evidence, before=first)
        if len(training) < MIN_MONTHS:
            continue
        fit = Fit(evidence, training, fitted_on=evidence["issue_day"][first])
        for lateness in np.unique(late[year == each_year], axis=0):
            alike = (year == each_year) & (late == lateness).all(axis=1)
            for whole, part in zip(found, fit.forecast(months[alike], lateness), strict=True):
                whole[alike] = part
    return found


def _training_months(evidence: Evidence, before: int) -> np.ndarray:
    """The usable months before this one, back to 50 years from the last of them."""
    known_faulty = evidence["ruled_out"] < evidence["cut"][before]
    usable = np.flatnonzero((np.isfinite(evidence["rate"]) & ~known_faulty)[:before])
    ends = evidence["after"][usable]
    return usable[ends[-1:] - ends < MAX_TRAINING_YEARS * YEAR_DAYS]


class Fit:
    """The climatology of the training months, and every month's rain and predictors beside it."""

    def __init__(self, evidence: Evidence, training: np.ndarray, fitted_on: int) -> None:
        self.evidence, self.training = evidence, training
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
        recent = _recent_rain(
            whole_anomaly.clip(-MAX_SCORE, MAX_SCORE) * np.sqrt(known_share),
            early_anomaly.clip(-MAX_SCORE, MAX_SCORE) * np.sqrt(early_share),
            (evidence["cut"] - evidence["start"]) / days,
            evidence.month_days,
        )
        self.observed = {RECENT: recent}  # standard scores, by month of issue
        for name, values in evidence.observed.items():
            season = evidence.season[:, : 1 if name in ANOMALIES else SEASON_WAVES]
            self.observed[name] = _standardised(values, season, training)
        # Standard scores too, by lead and by the month that is forecast.
        self.outside = {name: each.scores(fitted_on) for name, each in evidence.forecasts.items()}
        self.familiar = _familiar_months(evidence, training)

    def forecast(self, months: np.ndarray, late: np.ndarray) -> Outlooks:
        """Outlooks by month of issue and lead, when each series is so many months late."""
        ahead = np.arange(self.evidence.leads)
        targets = months[:, None] + ahead
        usual, unmeasured = self.usual[targets], self.unmeasured[targets]
        centre = np.where(ahead == 0, unmeasured.centre, usual.centre)
        spread = np.where(ahead == 0, unmeasured.spread, usual.spread)
        measured = np.where(ahead == 0, self.evidence["early_mm"][targets], 0)

        years = len(self.training) * self.evidence.month_days / YEAR_DAYS
        widening = np.where(self.familiar[targets], 1 + WIDENING_YEARS / years, np.nan)
        shift, unexplained = self._regress(targets, late)
        return Outlooks(
            Rain(centre + spread * shift, spread * widening * np.sqrt(unexplained), measured),
            Rain(centre, spread * widening, measured),
            Rain(usual.centre, usual.spread * widening),
        )

    def _regress(self, targets: np.ndarray, late: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By month of issue and lead: the anomaly expected, and the share of variance left.

        anomaly = Σ predictor × wave × effect + noise, with other effects at each lead

        A late series is fitted as that late, and a missing one is left out of the fit, so
        neither borrows the weight of a fresh one.
        """
        ahead = np.arange(self.evidence.leads)
        lateness = zip(self.observed, late, strict=True)
        ages = {name: ahead + int(months) for name, months in lateness if np.isfinite(months)}
        if not ages and not self.outside:
            return np.zeros(targets.shape), np.ones(targets.shape)

        def by_lead(running: np.ndarray, later: np.ndarray) -> np.ndarray:
            return np.where(ahead[:, None] == 0, running[self.training], later[self.training])

        anomaly = by_lead(self.rest_anomaly, self.whole_anomaly)
        weight = by_lead(self.unmeasured.information(), self.usual.information())
        past_terms, past_guided = self._terms(np.tile(self.training, (len(ahead), 1)), ages)
        month_length = self.evidence.month_days / MONTH_DAYS
        months_old = {name: age * month_length for name, age in ages.items()}
        means, sizes = priors_of(months_old, list(self.outside), len(ahead))
        effects = posterior_effects(past_terms, anomaly, weight, means, sizes)

        terms, guided = self._terms(targets.T, ages)
        shift = np.vecdot(terms, effects[:, None])  # by lead and month of issue
        # A month that an outside forecast covers is as sure as the past ones that one covered.
        fitted = np.vecdot(past_terms, effects[:, None])
        explained_with, explained_without = (
            np.vecdot(fitted**2, weight * alike) / (np.vecdot(weight, alike) + 1)
            for alike in (past_guided, ~past_guided)
        )
        explained = np.where(guided.T, explained_with, explained_without)
        return shift.T, (1 - explained).clip(min=MIN_UNEXPLAINED)

    def _terms(
        self, targets: np.ndarray, ages: dict[str, np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each predictor × each wave, by lead, month and term; and if a forecast covers the month.

        `targets` is by lead and month. `ages` has each series' age at each lead, in months.
        """
        values = []  # for each predictor, by lead and month
        for name, age in ages.items():
            source = targets - age[:, None]
            values.append(np.where(source >= 0, self.observed[name][source.clip(min=0)], 0))
        guided = np.zeros(targets.shape, bool)
        for scores in self.outside.values():
            values.append(np.take_along_axis(scores, targets, axis=1))
            guided |= values[-1] != 0
        season = self.evidence.season[targets, :WAVES]  # by lead, month and wave
        return np.concatenate([each[..., None] * season for each in values], axis=2), guided


def _recent_rain(
    whole: np.ndarray, early: np.ndarray, early_share: np.ndarray, month_days: float
) -> np.ndarray:
    """A fading sum of the anomalies before each month's cut, scaled to a variance of about 1."""
    decay = 0.5 ** (month_days / HALF_LIFE_DAYS)
    weights = decay ** np.arange(round(MEMORY_DAYS / month_days))
    earlier_months = np.append(0, np.convolve(whole, weights))[: len(whole)]
    return (earlier_months * decay**early_share + early) / np.linalg.norm(weights)


def _standardised(values: np.ndarray, terms: np.ndarray, training: np.ndarray) -> np.ndarray:
    """Standard scores of what the terms leave unexplained in training; 0 where unknown."""
    known = training[np.isfinite(values[training])]
    if len(known) < MIN_VALUES or np.ptp(values[known]) == 0:
        return np.zeros(len(values))
    rest = values - terms @ np.linalg.lstsq(terms[known], values[known])[0]
    scores = rest / (rest[known].std() + 1e-6 * values[known].std())
    return np.nan_to_num(scores).clip(-MAX_SCORE, MAX_SCORE)


def _familiar_months(evidence: Evidence, training: np.ndarray) -> np.ndarray:
    """Whether the training months have covered each month's time of year."""
    counts = np.bincount(
        evidence.solar_day[np.isin(evidence.month_of_day, training)], minlength=366
    )
    seen_days = np.bincount(evidence.month_of_day, counts[evidence.solar_day] >= MIN_YEARS_SEEN)
    return seen_days >= MIN_COVERAGE * evidence.days


def as_model(record: pd.DataFrame, months: pd.DataFrame, indices: Predictors | None) -> Forecaster:
    """The outlook as one more model of the backtest, issued on the eve of each month."""
    # The last origin needs the eve of one month more. Its fold knows how long that month is.
    next_day = months["end"].iloc[-1] + DAY
    one_more = pd.DataFrame({"start": [next_day], "end": [next_day], "days_known": 0})
    table = gather(record, pd.concat([months, one_more], ignore_index=True)).set_index("start")
    return partial(_forecast_fold, table=table, indices=indices)


def _forecast_fold(fold: Fold, table: pd.DataFrame, indices: Predictors | None) -> np.ndarray:
    """Quantiles in mm a day, by origin and lead."""
    start, after = fold.edges[:-1], fold.edges[1:]
    table = table.reindex(start).assign(start=start, cut=start, after=after, issue_day=start - 1)
    table["rate"] = np.append(fold.rate, np.full(fold.leads, np.nan))
    table = table.fillna(dict.fromkeys(["known_mm", "known_days", "early_mm", "early_days"], 0))
    outlook = issue(Evidence(table, indices, fold.leads), fold.origins + 1).outlook
    return outlook.quantiles() / (after - start)[fold.targets][..., None]

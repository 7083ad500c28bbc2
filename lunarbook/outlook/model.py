"""The outlook: a smooth climatology, shifted by a Bayesian regression for each lead.

Every coefficient is fitted to the station's own past, afresh at each origin. The constants
were chosen on years before the scored ones; book/manual/outlook-model.md says how.
"""

from functools import partial

import numpy as np
import pandas as pd

from lunarbook.forecasting.backtest import MAX_TRAINING_YEARS
from lunarbook.forecasting.fold import QUANTILES, Fold, Forecaster
from lunarbook.outlook.distribution import HARMONICS, ORDER, Rain, fit_climate
from lunarbook.outlook.indices import known_on
from lunarbook.rain.calendars import YEAR_DAYS, day_numbers
from lunarbook.rain.records import daily_rain
from lunarbook.rain.seasons import waves

MIN_MONTHS = 12
LAST_DAYS = 2
MEMORY = 0.5 ** (np.arange(24) / 2)  # a month's weight among the recent ones halves in two months
# Priors on the effects of recent months, the last days, Niño 3.4 and the DMI, in standard
# deviations. Each row of sizes is one view of how much the oceans matter; the evidence weighs them.
PRIOR_SIZES = np.array([[0.03, 0.03, ocean, ocean / 2] for ocean in (0.01, 0.05, 0.15)])
PRIOR_BY_WAVE = np.array([1, 1, 0.7, 0.4])[ORDER[:7]]
PERSISTENCE, FADING = np.array([0.04, 0.06, 0, 0]), np.array([0.8, 0, 0, 0])


def forecasters(
    record: pd.DataFrame, months: pd.DataFrame, indices: pd.DataFrame | None, together: int = 1
) -> dict[str, Forecaster]:
    """The outlook, and the smooth climatology that its skill is measured against.

    With `together=3` they forecast the mean rate of the next three months, at each of 3 leads.
    """
    last_days = daily_rain(record).rolling(LAST_DAYS).mean().reindex(months["end"])
    signals = np.column_stack([np.sqrt(last_days), known_on(months["end"], indices)])
    each = partial(_from_each_origin, ends=day_numbers(months["end"]), together=together)
    return {"outlook": partial(each, signals=signals), "smooth": partial(each, signals=None)}


def _from_each_origin(
    fold: Fold, ends: np.ndarray, signals: np.ndarray | None, together: int
) -> np.ndarray:
    """Quantiles by origin and lead. They are empty where 50 years hold almost no readings."""
    quantiles = np.full((*fold.targets.shape, len(QUANTILES)), np.nan)
    for row, seen in enumerate(fold.origins + 1):
        first = fold.edges.searchsorted(fold.edges[seen] - MAX_TRAINING_YEARS * YEAR_DAYS)
        first += (seen - first) % together
        rate = fold.rate[first:seen].reshape(-1, together).mean(axis=1)
        edges = fold.edges[first : seen + fold.leads + 1 : together]
        if np.isfinite(rate).sum() >= MIN_MONTHS:
            past = ends.searchsorted(edges[1 : len(rate) + 1] - 1)
            forecast = predict(rate, edges, None if signals is None else signals[past])
            quantiles[row] = forecast.quantiles().repeat(together, axis=0)
    return quantiles


def predict(rate: np.ndarray, edges: np.ndarray, signals: np.ndarray | None) -> Rain:
    """Mm a day in the months after those of `rate`. With no signals, the smooth climatology."""
    seen, season = len(rate), waves(edges, HARMONICS)
    climate = fit_climate(rate, season)
    past = Rain(climate.centre[:seen], climate.spread[:seen])
    shift, unexplained = np.zeros(1), np.ones(1)
    if signals is not None:
        anomaly = past.anomalies(rate)
        recent = np.convolve(np.nan_to_num(anomaly), MEMORY / np.linalg.norm(MEMORY))[:seen]
        last_days = _standardised(signals[:, 0], season[:seen, :9])
        oceans = [_standardised(index, season[:seen, :1]) for index in signals[:, 1:].T]
        predictors = np.column_stack([recent, last_days, *oceans])
        shift, unexplained = _regress(anomaly, past.information(), predictors, season)
    # A fit is too sure of itself, and the more so the fewer months it has seen.
    widening = 1.04 + 8 / np.isfinite(rate).sum()
    centre, spread = climate.centre[seen:], climate.spread[seen:]
    return Rain(centre + spread * shift, spread * np.sqrt(unexplained) * widening)


def _standardised(values: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Standard scores of what the terms leave unexplained; 0, which is neutral, where unknown."""
    known = np.isfinite(values)
    if known.sum() < 2 * MIN_MONTHS:
        return np.zeros(len(values))
    rest = values - terms @ np.linalg.lstsq(terms[known], values[known])[0]
    return np.nan_to_num(rest / (rest[known].std() + 1e-6)).clip(-4, 4)


def _regress(
    anomaly: np.ndarray, information: np.ndarray, predictors: np.ndarray, season: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each lead, the anomaly expected and the share of its variance left unexplained."""
    seen, count = predictors.shape
    leads = np.arange(1, len(season) - seen + 1)
    weight = np.where(np.isfinite(anomaly), information, 0)
    # By lead, month and predictor: what was known that many months before.
    earlier = np.vstack([np.zeros((len(leads), count)), predictors])
    earlier = earlier[np.arange(seen) + len(leads) - leads[:, None]]
    wave = season[:, : len(PRIOR_BY_WAVE)] * PRIOR_BY_WAVE
    design = (earlier[..., None] * wave[:seen, None]).reshape(len(leads), seen, -1)
    latest = (predictors[-1][:, None] * wave[seen:, None]).reshape(len(leads), -1)
    prior = PERSISTENCE * FADING ** (leads[:, None] - 1)
    expected = np.vecdot(earlier, prior[:, None])

    sizes = PRIOR_SIZES.repeat(len(PRIOR_BY_WAVE), axis=1)[:, None]
    gram = design.mT * weight @ design
    precision = gram * sizes[..., None] * sizes[..., None, :] + np.eye(sizes.shape[-1])
    pull = ((np.nan_to_num(anomaly) - weight * expected)[:, None] @ design)[:, 0]
    effects = np.linalg.solve(precision, (pull * sizes)[..., None])[..., 0] * sizes
    evidence = (np.vecdot(effects, pull) - np.linalg.slogdet(precision)[1]) / 2
    belief = np.exp(evidence - np.logaddexp.reduce(evidence))
    effect = (belief[..., None] * effects).sum(axis=0)

    explained = (expected + np.vecdot(design, effect[:, None])) ** 2 @ weight / (weight.sum() + 1)
    return prior @ predictors[-1] + np.vecdot(latest, effect), (1 - explained).clip(min=0.3)

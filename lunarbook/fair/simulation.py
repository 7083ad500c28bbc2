"""Made-up rain, with and without a lunar signal, to show that the tests can fail and succeed."""

from functools import partial

import numpy as np
import pandas as pd

from lunarbook.fair.phase import lunar_phase, phase_test
from lunarbook.fair.verdict import errors_by_year, skill_gap
from lunarbook.forecasting.backtest import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import REFERENCE, filled, harmonic, normals
from lunarbook.forecasting.fold import Fold
from lunarbook.rain.calendars import COMPARED, calendar_months, day_numbers
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.rain.records import daily_rain, daily_record
from lunarbook.running.runner import run

ALTERNATIONS = (0, 20, 40)  # percent of rain
YEARS = 50


def simulate(rain: pd.Series, seed: int) -> pd.Series:
    """Rain with the seasons, wet spells and gaps of `rain`, and no knowledge of the Moon.

    Wet days follow a Markov chain for each month (Richardson 1981); amounts are drawn from the
    wet days of that month.
    """
    random, month = np.random.default_rng(seed), rain.index.month.to_numpy()
    wet = (rain > 0).astype(float).where(rain.notna())
    chance = wet.groupby([month, wet.shift()]).mean().unstack()
    chance = chance.reindex(index=month, columns=[0, 1]).fillna(0).to_numpy()
    is_wet, states = False, []
    for after_dry, after_wet in (random.random((len(rain), 1)) < chance).tolist():
        states.append(is_wet := after_wet if is_wet else after_dry)
    amounts = np.zeros(len(rain))
    for name, own in rain[rain > 0].groupby(month[rain > 0]):
        amounts[month == name] = random.choice(own.to_numpy(), (month == name).sum())
    return pd.Series(amounts * states, rain.index).where(rain.notna())


def calibration(record: pd.DataFrame, runs: int, scheduler: str | None = None) -> pd.DataFrame:
    """The percentage of simulated records in which each `test` finds an effect of each size.

    The phase test meets a 29.53-day wave, up to 1.5 times the size it should detect. The
    calendar test meets Hijri months that are wet and dry in turn.
    """
    rain = daily_rain(shared_span(record)).iloc[-YEARS * 365 :]
    detectable = phase_test(rain)["detectable"].iloc[0]
    waves = np.minimum(100, detectable * np.array([0, 0.5, 1, 1.5])).round(1).tolist()
    jobs = [partial(_trial, rain, waves, seed) for seed in range(runs)]
    trials = pd.concat(run(jobs, scheduler))
    found = trials.groupby(["test", "planted"], sort=False)["found"]
    return pd.DataFrame({"found": 100 * found.mean(), "runs": runs}).reset_index()


def _trial(rain: pd.Series, waves: list[float], seed: int) -> pd.DataFrame:
    rain, rows = simulate(rain, seed), []
    wave = np.cos(2 * np.pi * lunar_phase(day_numbers(rain.index)))
    for size in waves:
        p_values = phase_test(rain * (1 + size / 100 * wave))["p_value"]
        rows.append(("phase", size, p_values.min() <= 0.05))
    starts = calendar_months("hijri", rain.index[0], rain.index[-1])["start"]
    turns = (-1) ** starts.searchsorted(rain.index, "right")
    for size in ALTERNATIONS:
        months = in_calendars(daily_record(rain * (1 + size / 100 * turns)), COMPARED)
        schedule = Schedule(first_test_day(months), refit_years=5, leads=1)
        forecasts = backtest(months, {REFERENCE: [harmonic], "echo": [_echo]}, schedule)
        gap = skill_gap(errors_by_year(forecasts, "echo"))
        rows.append(("calendar", size, gap["p_value"] <= 0.05))
    return pd.DataFrame(rows, columns=["test", "planted", "found"])


def _echo(fold: Fold) -> np.ndarray:
    """A regression on last month's anomaly: a stand-in for the networks, cheap enough to repeat."""
    normal = normals(fold)
    anomaly = filled(fold) - normal[: len(fold.rate)]
    past = anomaly[: fold.trained]
    slope = np.linalg.lstsq(past[:-1, None], past[1:])[0]
    return normal[fold.targets] + slope * anomaly[fold.origins, None]

"""An outlook from any model: its own forecasts, with ranges and chances from its past errors."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from lunarbook.errors import LunarbookError
from lunarbook.files import write_files
from lunarbook.forecasting.backtesting import (
    MAX_LEAD,
    MAX_TRAINING_YEARS,
    ONE_FIT,
    Schedule,
    backtest,
    first_test_day,
    last_fold,
)
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.models import by_name, is_network
from lunarbook.forecasting.own import Model
from lunarbook.forecasting.saving import keras_file
from lunarbook.forecasting.tuning import Tuning
from lunarbook.outlook.products import outlook_table, sound_until
from lunarbook.outlook.verification import LEADS, RANGE, covered, past_outlooks, skill, standing
from lunarbook.rain.calendars import DAY, YEAR_DAYS, calendar_months, day_numbers, days_in
from lunarbook.rain.climate import HARMONICS, TINY, Rain, fit_climate, waves
from lunarbook.rain.months import to_months
from lunarbook.running.runner import run
from lunarbook.settings import TEST_YEARS, Settings

SEASON_DAYS = 25  # the width of the bell that weighs a past error by its time of year
MIN_ERRORS = 3
FLAT_SHARE = 0.25  # of the normals' variation over the twelve months
SAVED_YEARS = 10
DID = {
    "better": "did better than",
    "slightly_better": "did barely better than",
    "worse": "did worse than",
}
NO_SKILL = "has shown no clear skill over"


class ModelOutlook:
    """One model's outlook on a day, and the same from each month of the test years.

    It is tuned before those years, as in the hindcast. The day's own forecast comes from a fit on
    the whole record, and starts from the last usable month before the day's.
    """

    def __init__(
        self,
        record: pd.DataFrame,
        calendar: str,
        model: Model,
        settings: Settings,
        day: pd.Timestamp,
        confirmed: str | None = None,
    ) -> None:
        record = sound_until(record, day, confirmed)
        self.calendar, self.settings = calendar, settings
        usual = past_outlooks(record, calendar, None, day)
        running = usual.rows[usual.latest].iloc[0]
        self._unused_days = running["days_measured"]
        months = to_months(record, calendar)
        months = months[months["end"] < running["start"]]
        self.months = months.loc[: months["rain_mm"].last_valid_index()]
        if predictors := settings.read_predictors():
            predictors.require_overlap(self.months)

        test_start = first_test_day(self.months, settings.test_years)
        self.tuning = Tuning(self.months, [calendar], by_name([model]), settings, test_start)
        (self.name,) = self.tuning.models
        self.origin = self.months["end"].iloc[-1]
        self.skipped = len(calendar_months(calendar, self.origin + DAY, day)) - 1
        self.hindcast = self._backtest(self._first_error_day(test_start), MAX_LEAD)
        today = self._backtest(self.origin + DAY, self.skipped + LEADS)

        # Past outlooks skip as many months as today's, or as many as the hindcast's leads allow.
        rows = usual.rows.assign(days_measured=0, origin=self.origin)
        rows["model_lead"] = rows["lead"] + min(self.skipped, MAX_LEAD - LEADS)
        tested = self.hindcast[self.hindcast["end"] >= test_start]
        for column, name in {"reference_mm": REFERENCE, "own_mm": self.name}.items():
            earlier = tested[tested["model"] == name].set_index(["start", "lead"])
            earlier = earlier.reindex(rows[["start", "model_lead"]])
            now = today[today["model"] == name].set_index("start").reindex(rows["start"])
            rows[column] = np.where(usual.latest, now["forecast_mm"], earlier["forecast_mm"])
        if rows.loc[usual.latest, "own_mm"].isna().all():
            raise LunarbookError(
                f"{self.name} gives no forecast for the months from {day:%Y-%m-%d}, which are "
                f"its leads {self.skipped + 1} to {self.skipped + LEADS}."
            )
        rows["origin"] = rows["origin"].where(usual.latest, earlier["origin"].to_numpy())
        errors = self.hindcast[self.hindcast["model"] == self.name]
        rain = with_errors(rows, errors, self.months[self.months["end"] < test_start])
        rain[usual.latest] = with_errors(rows[usual.latest], errors, self.months)
        self.past = replace(usual, rows=rows, outlook=rain, smooth=usual.usual)

    def table(self, threshold: float | None = None) -> pd.DataFrame:
        """The outlook's table, whose `forecast_mm` and `skill` are those of the model itself."""
        return outlook_table(self.past, threshold).assign(model=self.name, origin=self.origin)

    def first_lines(self) -> list[str]:
        """What a reader must know of the model before its numbers."""
        rows, lines = self.past.rows, []
        found = skill("skill", *self.past.losses(), rows["year"].to_numpy())
        value, low, high = found.values()
        if np.isfinite(value):
            unclear = "did worse, though not clearly, than" if round(value, 2) < 0 else NO_SKILL
            interval = f" (95% interval {low:+z.2f} to {high:+z.2f})" if np.isfinite(low) else ""
            lines.append(
                f"{self.name} {DID.get(standing(found), unclear)} climatology: over all leads, "
                f"the skill of its past forecasts is {value:+z.2f}{interval}."
            )
        now = rows[self.past.latest]
        own, normal = (now[column] / days_in(now) for column in ("own_mm", "reference_mm"))
        if own.std() < FLAT_SHARE * normal.std():
            lines.append("Its forecast barely varies from month to month: it misses the seasons.")
        lines.append("The ranges and chances come from its past errors, and allow for its bias.")
        if np.isfinite(held := pd.Series(covered(self.past.outlook, self.past.actual)).mean()):
            lines[-1] += f" Made in this way, past 80% ranges held {held:.0%} of the months."
        if self._unused_days:
            lines.append(f"It does not use the days of {now['label'].iloc[0]} that are measured.")
        return [*lines, *self.tuning.choices]

    def save(self, path: str | Path) -> None:
        """Write the network that made the day's forecast, as a file that plain Keras loads."""
        require_network(self.tuning.models[self.name], self.settings)
        until = self.past.rows["end"].max() + pd.DateOffset(years=SAVED_YEARS)
        leads = len(calendar_months(self.calendar, self.origin + DAY, until))
        members = self.tuning.members(self.name, self.calendar)
        job = partial(keras_file, members, last_fold(self.months, self.calendar, leads))
        (content,) = run([job], self.settings.scheduler)
        write_files({Path(path): content})

    def _first_error_day(self, test_start: pd.Timestamp) -> pd.Timestamp:
        """Whole refits before the test, so that its first ranges have errors to come from."""
        lags = self.tuning.chosen(self.name, self.calendar).get("lags", self.settings.lags)
        earliest = first_test_day(self.months, None) + pd.DateOffset(months=lags)
        spare_years = np.clip((test_start - earliest).days // YEAR_DAYS, 0, TEST_YEARS)
        refit_years = self.settings.budget.refit_years
        return test_start - pd.DateOffset(years=int(spare_years // refit_years * refit_years))

    def _backtest(self, start: pd.Timestamp, leads: int) -> pd.DataFrame:
        models = {name: self.tuning.members(name, self.calendar) for name in (REFERENCE, self.name)}
        refit_years = self.settings.budget.refit_years if start < self.origin else ONE_FIT
        schedule, scheduler = Schedule(start, refit_years, leads), self.settings.scheduler
        return backtest(self.months, models, schedule, scheduler, calendars=[self.calendar])


def require_network(model: Model, settings: Settings) -> None:
    """Refuse to save what is no Keras model."""
    ((name, loaded),) = by_name([model]).items()
    if not is_network(loaded, settings):
        raise LunarbookError(f"Only a network can be saved as a .keras file, and {name} is none.")


def with_errors(rows: pd.DataFrame, past: pd.DataFrame, months: pd.DataFrame) -> Rain:
    """Each row's forecast, plus the errors at its lead and season that were known by its origin.

    Errors are in standard scores of the climatology of `months`, so that those of a wet month
    can serve the drier one beside it. They are taken as normal, with a weighted mean and variance.
    """
    sound = months[~(months["ruled_out"] <= months["end"].max())].dropna(subset="rain_mm")
    sound = sound[sound["days"][::-1].cumsum()[::-1] <= MAX_TRAINING_YEARS * YEAR_DAYS]
    climate = fit_climate((sound["rain_mm"] / sound["days"]).to_numpy(), _season(sound))

    def in_scores(table: pd.DataFrame, column: str) -> tuple[Rain, np.ndarray]:
        usual = climate.rain(_season(table), days_in(table).to_numpy())
        return usual, (np.sqrt(table[column].to_numpy()) - np.sqrt(usual.mean())) / usual.spread

    bias, spread = np.full((2, len(rows)), np.nan)
    for lead, scored in past.dropna(subset=["actual_mm", "forecast_mm"]).groupby("lead"):
        usual, forecast = in_scores(scored, "forecast_mm")
        errors = usual.anomalies(scored["actual_mm"].to_numpy()) - forecast
        hidden = 1 - usual.information()  # the variance of scores that all read as no rain
        at_lead = (rows["model_lead"] == lead).to_numpy()
        weights = _weights(rows[at_lead], scored)
        n = 1 / (weights**2).sum(axis=1)  # so many equal errors would tell as much
        mean = weights @ errors
        scatter = (weights @ (errors**2 + hidden) - mean**2).clip(min=TINY)
        # A mean within its standard error is no bias, lest noise make the odds lean.
        bias[at_lead] = mean * (1 - scatter / (n - 1) / (mean**2 + TINY)).clip(min=0)
        variance = (scatter + (mean - bias[at_lead]) ** 2) * (n + 1) / (n - 1)
        # Few errors call for Student's t, so the normal is widened to have its 80% range.
        spread[at_lead] = np.sqrt(variance) * stdtrit(n - 1, RANGE[1]) / ndtri(RANGE[1])
    usual, forecast = in_scores(rows, "own_mm")
    return Rain(usual.centre + usual.spread * (forecast + bias), usual.spread * spread)


def _weights(rows: pd.DataFrame, scored: pd.DataFrame) -> np.ndarray:
    """By row and past error, shares that fall with the days between their times of year."""
    apart = day_numbers(rows["start"])[:, None] - day_numbers(scored["start"])
    apart = (apart + YEAR_DAYS / 2) % YEAR_DAYS - YEAR_DAYS / 2
    is_known = scored["end"].to_numpy() <= rows["origin"].to_numpy()[:, None]
    weights = np.exp(-((apart / SEASON_DAYS) ** 2) / 2) * is_known
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total >= MIN_ERRORS, total, np.nan)


def _season(months: pd.DataFrame) -> np.ndarray:
    """The climatology's waves, for months that need not follow each other."""
    edges = np.column_stack([day_numbers(months["start"]), day_numbers(months["end"]) + 1])
    return waves(edges.ravel(), HARMONICS)[::2]

"""The fair comparison of two calendars at one station."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.fair.losses import errors_by_year
from lunarbook.fair.verdict import in_words, skill_gap
from lunarbook.forecasting.backtesting import Models, Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.models import (
    ANOMALY,
    NETWORK_MEAN,
    OUTLOOK,
    RIDGE,
    by_name,
    contenders,
    portable,
    require_tuned,
)
from lunarbook.forecasting.own import Model
from lunarbook.forecasting.scores import TARGET, score_table
from lunarbook.forecasting.tuning import Tuning
from lunarbook.networks.design import NETWORKS
from lunarbook.outlook import model as outlook
from lunarbook.rain.calendars import DAY, Calendar, calendar_months
from lunarbook.rain.months import in_calendars, shared_span, to_months
from lunarbook.rain.predictors import Predictors, joined
from lunarbook.rain.records import is_daily
from lunarbook.settings import Settings, listed

# A calendar of such months has a few more of them to train on than the Gregorian one.
SLIGHTLY_SHORT_DAYS = (27, 30.2)


class Hindcast:
    """Rolling-origin forecasts of a record, and the tables that follow from them.

    Without `calendars`, the Gregorian one meets the challenger. Without `models`, the effort's
    contenders and the outlook do.
    """

    def __init__(
        self,
        record: pd.DataFrame,
        settings: Settings,
        calendars: Sequence[str] | None = None,
        models: Model | Sequence[Model] = (),
        indices: Predictors | None = None,
    ) -> None:
        self.settings = settings = portable(settings)
        self.calendars, self.indices = calendars or settings.calendars, indices
        self._models = by_name(listed(models) or [*contenders(settings), OUTLOOK])
        require_tuned(settings, self._models.values())
        self.models = list(self._models)
        ours = [name for name, model in self._models.items() if isinstance(model, str)]
        self.own = [name for name in self.models if name not in ours]
        self.plain_networks = [name for name in ours if name in NETWORKS]

        is_comparison = len(self.calendars) > 1
        self.record = shared_span(record, self.calendars) if is_comparison else record
        self.months = in_calendars(self.record, self.calendars)
        test_start = first_test_day(self.months, settings.test_years)
        self.schedule = Schedule(test_start, settings.budget.refit_years)
        if predictors := settings.read_predictors():
            predictors.require_overlap(self.months)
        self.tuning = Tuning(self.months, self.calendars, self._models, settings, test_start)
        self.trials = self.tuning.trials

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Every model's forecasts for leads 1 to 24. A network's is the mean over its seeds."""
        return self._scored[self._scored["model"].isin(self.models)].reset_index(drop=True)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores of every model, of the reference, and of the mean of the paper's networks."""
        return score_table(self._scored, self.months)

    @cached_property
    def years(self) -> pd.DataFrame:
        """The yearly errors behind the primary endpoint."""
        return errors_by_year(self._scored, NETWORK_MEAN)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each model, the gap in skill between the calendars, its interval and its verdict."""
        if len(self.calendars) < 2:
            raise LunarbookError("A verdict compares two calendars. Name a challenger instead.")
        first_lead = self._scored[self._scored["lead"] == 1]
        return pd.DataFrame(
            {"model": name, **skill_gap(errors_by_year(first_lead, name))}
            for name in first_lead["model"].unique()
            if name != REFERENCE
        )

    @property
    def conclusions(self) -> list[str]:
        """In plain words, what was tuned, and the verdicts of the models that could learn."""
        worded = [NETWORK_MEAN, RIDGE, *self.own, *(n for n in self.models if ANOMALY in n)]
        if len(self.calendars) < 2 or not (self.plain_networks or set(worded) & set(self.models)):
            return self.tuning.choices
        return self.tuning.choices + [
            f"With {row['model']}, {in_words(row, self.calendars[1]).replace('**', '')}."
            for _, row in self.verdicts.iterrows()
            if row["model"] in worded
        ]

    @property
    def sizes(self) -> pd.DataFrame:
        """The units and lags of each of the paper's networks in each calendar."""
        rows = []
        for calendar, name in product(self.calendars, self.plain_networks):
            network: Any = self.tuning.members(name, calendar)[0].method
            rows.append((str(calendar), name, network.units, network.lags))
        return pd.DataFrame(rows, columns=["calendar", "model", "units", "lags"])

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The primary endpoint, then the same under other reasonable choices."""
        months, one_lead = self.months, replace(self.schedule, leads=1)
        rerun = partial(self._backtest, names=self.plain_networks, schedule=one_lead)
        gregorian = self._scored.query("calendar == 'gregorian'")
        challenger = months.query("calendar != 'gregorian'")

        variants = {"primary": self._scored, "plain sums": self._scored}
        if months["prorated"].any():
            sums = months["observed_mm"].where(months["rain_mm"].notna())
            variants["plain sums"] = rerun(months.assign(rain_mm=sums))
        if is_daily(self.record):
            shifted = _a_day_later(self.calendars[1], challenger)
            record = self.record[self.record["start"] >= shifted.starts.iloc[0]]
            later = rerun(to_months(record, shifted), calendars=[shifted])
            variants["a day later"] = pd.concat([gregorian, later])
        shortest, longest = SLIGHTLY_SHORT_DAYS
        if shortest < challenger["days"].mean() < longest:
            shorter = rerun(challenger, schedule=replace(one_lead, equal_lengths=True))
            variants["equal lengths"] = pd.concat([gregorian, shorter])
        return pd.DataFrame(
            {"variant": name, **skill_gap(errors_by_year(rows, NETWORK_MEAN))}
            for name, rows in variants.items()
        )

    @cached_property
    def _scored(self) -> pd.DataFrame:
        return self._backtest(self.months, self.models, self.schedule)

    def _backtest(
        self,
        months: pd.DataFrame,
        names: Sequence[str],
        schedule: Schedule,
        calendars: Sequence[str] = (),
    ) -> pd.DataFrame:
        """The named models' forecasts, with the reference's and the paper's networks' mean."""
        names = names if REFERENCE in names else [REFERENCE, *names]
        known = joined(self.indices, self.settings.read_predictors())

        def models(calendar: str) -> Models:
            own = months[months["calendar"] == calendar]
            return {
                name: outlook.as_model(self.record, own, known)
                if name == OUTLOOK
                else self.tuning.members(name, calendar)
                for name in names
            }

        calendars = calendars or self.calendars
        forecasts = backtest(months, models, schedule, self.settings.scheduler, calendars=calendars)
        networks = forecasts[forecasts["model"].isin(self.plain_networks)]
        targets = networks.groupby([*TARGET, "start", "end"], as_index=False, sort=False)
        mean = targets[["actual_mm", "forecast_mm"]].mean()
        return pd.concat([forecasts, mean.assign(model=NETWORK_MEAN)], ignore_index=True)


def _a_day_later(name: str, months: pd.DataFrame) -> Calendar:
    """A calendar of the same name, in which these months and the next each start a day later."""
    months = calendar_months(name, months["start"].iloc[0], months["end"].iloc[-1] + DAY)
    starts = pd.concat([months["start"], months["end"].tail(1) + DAY]) + DAY
    return Calendar(str(name), starts.set_axis(starts.astype(str)))

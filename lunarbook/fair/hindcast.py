"""The fair comparison of the two calendars at one station."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import pandas as pd

from lunarbook.fair.models import (
    OUTLOOK,
    SEASON,
    check_names,
    choose_networks,
    contenders,
    forecasters,
)
from lunarbook.fair.verdict import errors_by_year, skill_gap
from lunarbook.forecasting.backtest import Schedule, backtest, first_test_day
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.scores import TARGET, score_table
from lunarbook.networks.design import NETWORKS
from lunarbook.outlook import model as outlook
from lunarbook.rain.calendars import COMPARED, SHIFTABLE_FROM
from lunarbook.rain.months import in_calendars, shared_span, to_months
from lunarbook.rain.records import is_daily
from lunarbook.settings import Settings

NETWORK_MEAN = "network-mean"


class Hindcast:
    """Rolling-origin forecasts of a record, and the tables that follow from them."""

    def __init__(
        self,
        record: pd.DataFrame,
        settings: Settings,
        calendars: Sequence[str] = COMPARED,
        models: Sequence[str] = (),
        indices: pd.DataFrame | None = None,
    ) -> None:
        check_names(models)
        self.settings, self.indices = settings, indices
        self.models = list(dict.fromkeys(models or [*contenders(settings), OUTLOOK]))
        self.plain_networks = [name for name in self.models if name in NETWORKS]
        self.record = shared_span(record) if len(calendars) > 1 else record
        self.months = in_calendars(self.record, calendars)
        self.schedule = Schedule(first_test_day(self.months), settings.budget.refit_years)
        used = [name for name in NETWORKS if {name, name + SEASON} & set(self.models)]
        past = self.months[self.months["end"] < self.schedule.test_start]
        self.networks = {
            calendar: choose_networks(own, used, settings)
            for calendar, own in past.groupby("calendar", sort=False)
        }

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Every model's forecasts for leads 1 to 24. A network's is the mean over its seeds."""
        return self._backtest(self.months, self.models, self.schedule)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores of every model, and of the mean of the paper's networks."""
        return score_table(self._with_mean(self.forecasts), self.months)

    @cached_property
    def years(self) -> pd.DataFrame:
        """The yearly errors behind the primary endpoint."""
        return errors_by_year(self._with_mean(self.forecasts), NETWORK_MEAN)

    @property
    def sizes(self) -> pd.DataFrame:
        """The units and lags of each network in each calendar."""
        return pd.DataFrame(
            {"calendar": calendar, "model": name, "units": network.units, "lags": network.lags}
            for calendar, networks in self.networks.items()
            for name, network in networks.items()
        )

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """The primary endpoint, then the same under other reasonable choices."""
        months, one_lead = self.months, replace(self.schedule, leads=1)
        rerun = partial(self._backtest, names=[REFERENCE, *self.plain_networks], schedule=one_lead)
        gregorian = self.forecasts[self.forecasts["calendar"] == "gregorian"]
        variants = {"primary": self.forecasts, "plain sums": self.forecasts}
        if months["prorated"].any():
            sums = months["observed_mm"].where(months["rain_mm"].notna())
            variants["plain sums"] = rerun(months.assign(rain_mm=sums))
        if is_daily(self.record):
            later = rerun(to_months(self.record[self.record["start"] >= SHIFTABLE_FROM], "hijri+1"))
            variants["Hijri a day later"] = pd.concat([gregorian, later])
        hijri = months[months["calendar"] == "hijri"]
        shorter = rerun(hijri, schedule=replace(one_lead, equal_lengths=True))
        variants["equal lengths"] = pd.concat([gregorian, shorter])
        return pd.DataFrame(
            {"variant": name, **skill_gap(errors_by_year(self._with_mean(rows), NETWORK_MEAN))}
            for name, rows in variants.items()
        )

    def _backtest(
        self, months: pd.DataFrame, names: Sequence[str], schedule: Schedule
    ) -> pd.DataFrame:
        tables = []
        for calendar, own in months.groupby("calendar", sort=False):
            networks = self.networks.get(calendar) or self.networks.get("hijri", {})
            others = [name for name in names if name != OUTLOOK]
            models = dict(forecasters(others, networks, self.settings.budget.seeds))
            if OUTLOOK in names:
                models[OUTLOOK] = [outlook.forecasters(self.record, own, self.indices)[OUTLOOK]]
            tables.append(backtest(own, models, schedule, self.settings.scheduler))
        return pd.concat(tables, ignore_index=True)

    def _with_mean(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        members = forecasts[forecasts["model"].isin(self.plain_networks)]
        targets = members.groupby([*TARGET, "start", "end"], as_index=False, sort=False)
        mean = targets[["actual_mm", "forecast_mm"]].mean()
        return pd.concat([forecasts, mean.assign(model=NETWORK_MEAN)], ignore_index=True)

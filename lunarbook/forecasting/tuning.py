"""Choosing settings on validation years, which come before all that is tested."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.forecasting.backtesting import GREGORIAN_MONTHS, ONE_FIT, Schedule, backtest
from lunarbook.forecasting.baselines import REFERENCE
from lunarbook.forecasting.learners import Member
from lunarbook.forecasting.models import Named, is_learner, members, reaches
from lunarbook.forecasting.scores import TARGET, against_reference, skill
from lunarbook.rain.calendars import YEAR_DAYS
from lunarbook.settings import Settings

MAX_VALIDATION_YEARS = 5
VALIDATION_SHARE = 1 / 3  # of a shorter past
MIN_YEARS = 6
RESULTS = ["validation_start", "validation_end", "validation_skill", "chosen"]
Values = dict[str, Any]
log = logging.getLogger("lunarbook")


class Tuning:
    """Each model in each calendar, with the values of `settings.grid` that did best before a test.

    Every combination is fitted once, under one seed, and scored by its skill a month ahead. The
    validation years have the same dates in all calendars. `trials` holds every score.
    """

    def __init__(
        self,
        months: pd.DataFrame,
        calendars: Sequence[str],
        models: Named,
        settings: Settings,
        test_start: pd.Timestamp,
    ) -> None:
        self.models, self.settings = models, settings
        past = months[months["end"] < test_start]
        past = past.assign(suspect=past["ruled_out"] < test_start)  # as known by then
        days = past.groupby("calendar")["days"].mean()
        # Lags count months, so a window of dekads is thrice as long.
        self._in_month = (YEAR_DAYS / GREGORIAN_MONTHS / days).round().clip(lower=1).astype(int)
        self._chosen: dict[tuple[str, str], Values] = {}
        self.trials = pd.DataFrame(columns=["calendar", "model", *RESULTS])

        grids = {name: self._combinations(name) for name in models}
        searched = {name: grid for name, grid in grids.items() if len(grid) > 1}
        for calendar, name in product(days.index, grids.keys() - searched.keys()):
            self._chosen[calendar, name] = grids[name][0]
        if searched and (start := self._validation_start(past)):
            self.trials = self._search(past, calendars, searched, start)

    def chosen(self, name: str, calendar: str) -> Values:
        """The values that a model takes in a calendar."""
        return self._chosen.get((calendar, name), {})

    @property
    def choices(self) -> list[str]:
        """A sentence for each model that was tuned in each calendar."""
        sentences = []
        for row in self.trials[self.trials["chosen"].astype(bool)].itertuples():
            values = self.chosen(row.model, row.calendar).items()
            sentences.append(
                f"Tuned on {row.validation_start:%Y-%m} to {row.validation_end:%Y-%m}, {row.model} "
                f"takes {', '.join(f'{k}={v}' for k, v in values)} in the {row.calendar} calendar."
            )
        return sentences

    def members(
        self, name: str, calendar: str, seeds: int | None = None, **changes: Any
    ) -> list[Member]:
        """A model's forecasters in a calendar. `changes` are fields of a learner's `Network`."""
        return self._members(name, calendar, self.chosen(name, calendar), seeds, **changes)

    def _members(
        self, name: str, calendar: str, values: Values, seeds: int | None, **changes: Any
    ) -> list[Member]:
        model = self.models.get(name, name)
        if is_learner(model):
            lags: Any = changes.get("lags", values.get("lags", self.settings.lags))
            changes["lags"] = lags * int(self._in_month[calendar])
        return members(model, self.settings, seeds, values, **changes)

    def _combinations(self, name: str) -> list[Values]:
        model, settings = self.models[name], self.settings
        grid = {key: tried for key, tried in settings.grid.items() if reaches(key, model, settings)}
        return [dict(zip(grid, one, strict=True)) for one in product(*grid.values())]

    def _validation_start(self, past: pd.DataFrame) -> pd.Timestamp | None:
        """The day that leaves every calendar its validation years, counted in usable months."""
        starts = []
        for _, own in past.groupby("calendar"):
            usable = own.dropna(subset="rain_mm")
            years_left = usable["days"][::-1].cumsum() / YEAR_DAYS
            if (years := years_left.max()) < MIN_YEARS:
                cause = (
                    f"Tuning needs {MIN_YEARS} usable years before the test, and there are "
                    f"{years // 0.1 / 10:g}. Shorten the test with --test-years"
                )
                if self.settings.tune:
                    raise TooShortError(f"{cause}, or use a longer record.")
                log.warning(f"{cause}; for now, nothing is tuned.")
                return None
            wanted = min(MAX_VALIDATION_YEARS, VALIDATION_SHARE * years)
            starts.append(usable["start"].loc[(years_left - wanted).abs().idxmin()])
        return min(starts)

    def _search(
        self,
        past: pd.DataFrame,
        calendars: Sequence[str],
        grids: dict[str, list[Values]],
        start: pd.Timestamp,
    ) -> pd.DataFrame:
        trials = {f"{name} {one}": (name, one) for name, grid in grids.items() for one in grid}

        def candidates(calendar: str) -> dict[str, list[Member]]:
            tried = {
                label: self._members(name, calendar, values, seeds=1)
                for label, (name, values) in trials.items()
            }
            return tried | {REFERENCE: members(REFERENCE, self.settings)}

        schedule = Schedule(start, ONE_FIT, leads=1)
        scheduler = self.settings.scheduler
        forecasts = backtest(past, candidates, schedule, scheduler, calendars=calendars)
        targets = [forecasts[name] for name in TARGET]
        all_forecast = forecasts["forecast_mm"].notna().groupby(targets).transform("all")
        if not (all_forecast & forecasts["actual_mm"].notna()).any():
            raise LunarbookError("The trials have no validation month that they all forecast.")
        # Where it never rained there is no skill, and the first combination stands.
        skills = skill(against_reference(forecasts[all_forecast]), ["calendar", "model"])
        table = skills.drop(REFERENCE, level=1).reset_index(name="validation_skill")
        table["model"], values = zip(*map(trials.get, table["model"]), strict=True)
        best = table.fillna(0).groupby(["calendar", "model"])["validation_skill"].idxmax()
        self._chosen |= {key: values[row] for key, row in best.items()}
        table = table.assign(validation_start=start, validation_end=past["end"].max())
        table["chosen"] = table.index.isin(best)
        # A keyword may bear the name of another column.
        renamed = {name: f"{name}_tried" for name in ("station", *table)}
        tried = pd.DataFrame(list(values), dtype=object).rename(columns=renamed)
        return table.join(tried)[["calendar", "model", *tried, *RESULTS]]

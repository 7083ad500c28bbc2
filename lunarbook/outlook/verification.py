"""Past outlooks, issued as a real one is, and how well they did."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from lunarbook.errors import TooShortError
from lunarbook.forecasting.backtesting import first_test_day
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.forecasting.scores import skill_interval
from lunarbook.outlook.evidence import Evidence, gather
from lunarbook.outlook.model import issue
from lunarbook.outlook.normals import MIN_NORMAL_YEARS, normals
from lunarbook.rain.calendars import DAY, DEKADS, calendar_months, days_in, midpoints
from lunarbook.rain.climate import QUANTILES, SEASONS, Rain, season_of
from lunarbook.rain.months import MIN_COVERAGE, to_months
from lunarbook.rain.predictors import Predictors, joined

LEADS = 12
TOTAL_MONTHS = 3
FITTED = "fitted"  # the `normal_period` of the smooth climatology's mean
LONGEST_MONTH = 32 * DAY
REFERENCE_YEARS = 30
NEGLIGIBLE = 0.01  # a reference with a mean score under this leaves nothing to improve on
USEFUL_SKILL = 0.02
RANGE = np.array([0.1, 0.9])  # the levels at the ends of the 80% range
THIRDS = np.array([1, 2]) / 3
TERCILE_COLUMNS = ["lower_tercile_mm", "upper_tercile_mm"]


@dataclass(frozen=True)
class PastOutlooks:
    """Rows by month of issue and lead, and the three forecasts of `Outlooks` for each row.

    They were made from the `record` and its `months`, the last on the day `issued`, if any.
    `without` is the outlook that did not see the user's predictors, where there are some.
    The rows of another model have its forecast as `own_mm`, and its rival's as `reference_mm`.
    """

    rows: pd.DataFrame
    outlook: Rain
    smooth: Rain
    usual: Rain
    record: pd.DataFrame
    months: pd.DataFrame
    issued: pd.Timestamp | None = None
    without: Rain | None = None

    @property
    def actual(self) -> np.ndarray:
        return self.rows["actual_mm"].to_numpy()

    @property
    def latest(self) -> np.ndarray:
        """Which rows belong to the last outlook."""
        return (self.rows["issue"] == self.rows["issue"].max()).to_numpy()

    def table(self) -> pd.DataFrame:
        """The rows, with the outlook's quantiles and the climatology's terciles."""
        quantiles = pd.DataFrame(self.outlook.quantiles(), columns=QUANTILE_COLUMNS)
        terciles = pd.DataFrame(self.usual.quantiles(THIRDS), columns=TERCILE_COLUMNS)
        return self.rows.join([quantiles, terciles])

    def next_three(self) -> "PastOutlooks":
        """The total of each outlook's first three months that are still to come.

        The running month is one of them only on its first day, and without that day's reading.
        """
        running = self.rows.loc[self.latest, "start"].iloc[0]
        first_lead = 1 if self.issued in (None, running) else 2
        chosen = self.rows["lead"].between(first_lead, first_lead + TOTAL_MONTHS - 1)
        share_left = 1 - self.rows["days_measured"] / days_in(self.rows)
        months = self.rows.assign(
            normal_mm=self.rows["normal_mm"] * share_left,
            start=self.rows["start"] + self.rows["days_measured"] * DAY,
            actual_mm=(self.actual - self.smooth.measured).clip(min=0),
        )[chosen]
        by_issue = months.groupby("issue")
        rows = by_issue.agg({"start": "min", "end": "max", "informed": "any"})
        amounts = months.columns[months.columns.str.endswith("_mm")]
        rows = rows.join(by_issue[amounts].sum(min_count=TOTAL_MONTHS))
        positions = months.index.to_numpy().reshape(-1, TOTAL_MONTHS)
        smooth = self.smooth[positions].total()
        return replace(
            self,
            rows=_dated(rows.assign(lead=TOTAL_MONTHS).reset_index()),
            outlook=self.outlook[positions].total(),
            smooth=smooth,
            usual=smooth,
            without=self.without and self.without[positions].total(),
        )

    def terciles(self) -> np.ndarray:
        """The climatology's middle third; empty where it starts at 0 mm, as none can be below."""
        bounds = self.usual.quantiles(THIRDS)
        return np.where(bounds[:, :1] > 0, bounds, np.nan)

    def crps(self) -> tuple[np.ndarray, np.ndarray]:
        """The CRPS of each outlook, and of the smooth climatology."""
        outlook, smooth = self.outlook.quantiles(), self.smooth.quantiles()
        return crps(outlook, self.actual), crps(smooth, self.actual)

    def losses(self) -> tuple[np.ndarray, np.ndarray]:
        """What `skill` is of: the CRPS, or as in the hindcast a model's own squared errors."""
        if "own_mm" not in self.rows:
            return self.crps()
        own, reference = self.rows[["own_mm", "reference_mm"]].to_numpy().T
        return (own - self.actual) ** 2, (reference - self.actual) ** 2

    def crps_without(self) -> np.ndarray:
        """The CRPS of each outlook that did not see the user's predictors."""
        return crps((self.without or self.outlook).quantiles(), self.actual)

    def rps(self, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their ranked probability scores for the classes between some bounds."""
        return rps(self.outlook, self.actual, bounds), rps(self.smooth, self.actual, bounds)

    def scores(self, **references: np.ndarray) -> pd.DataFrame:
        """Scores by lead and season, with 95% intervals.

        `skill` (CRPS) and `tercile_skill` (RPS) are against the smooth climatology. Each named
        reference adds a CRPS skill against its own quantiles.
        """
        errors, smooth = self.crps()
        pairs = {"skill": (errors, smooth)}
        for name, quantiles in references.items():
            pairs[name] = errors, crps(quantiles, self.actual)
        pairs["tercile_skill"] = self.rps(self.terciles())
        inside = covered(self.outlook, self.actual)
        leads, seasons, years = (self.rows[name].to_numpy() for name in ("lead", "season", "year"))
        table = []
        for lead, season in product(np.unique(leads), ("all", *SEASONS)):
            kept = (leads == lead) & np.isfinite(errors) & ((seasons == season) | (season == "all"))
            row = {"lead": lead, "season": season, "months": kept.sum()}
            row["crps_mm"] = errors[kept].mean() if kept.any() else np.nan
            for name, (score, reference) in pairs.items():
                row |= skill(name, score[kept], reference[kept], years[kept])
            table.append(row | share("coverage", inside[kept], years[kept]))
        return pd.DataFrame(table)


def past_outlooks(
    record: pd.DataFrame,
    calendar: str,
    indices: Predictors | None = None,
    issued: pd.Timestamp | None = None,
    leads: int = LEADS,
    predictors: Predictors | None = None,
    hindcast: bool = True,
) -> PastOutlooks:
    """An outlook on the eve of each month of the last 15 years.

    With `issued`, where the record must have ended, that day's outlook comes last, or alone if
    there is no `hindcast`. The others are then issued at the same point of their months, from
    readings and predictors as late.
    """
    in_months = calendar == "dekad" and issued is not None
    months = to_months(record, calendar, hindsight=issued is not None)
    if issued is not None:
        months["rain_mm"] = months["rain_mm"].mask(months["end"] > issued)
    first = months["end"].searchsorted(first_test_day(months))
    issues = np.arange(first, months["rain_mm"].last_valid_index() + 1)
    if predictors and hindcast:
        predictors.require_overlap(months)
    reach = leads + len(DEKADS) - 1 if in_months else leads  # so that the last month is whole
    every = _with_future(months, calendar, issued or months["end"].iloc[-1] + DAY, reach)
    running = None if issued is None else len(every) - reach
    if running is not None:
        issues = np.union1d(issues, running) if hindcast else np.array([running])
        if in_months:
            issues = issues[(running - issues) % len(DEKADS) == 0]

    table, known = gather(record, every, issued), joined(indices, predictors)
    evidence = Evidence(table, known, reach)
    given = known.names[-len(predictors.names) :] if known and predictors else ()
    issue_of, ahead = np.indices((len(issues), reach)).reshape(2, -1)
    target = issues[issue_of] + ahead
    rows = every.loc[target, ["label", "start", "end"]].assign(
        issue=issue_of,
        lead=ahead + 1,
        actual_mm=every["rain_mm"].mask(every["suspect"]).to_numpy()[target],
        days_measured=np.where(ahead == 0, evidence["early_days"][target], 0).astype(int),
        informed=evidence.informed(issues, given).ravel(),
    )
    outlook, smooth, usual = (rain[issue_of, ahead] for rain in issue(evidence, issues, running))
    without = None
    if predictors:
        plain = issue(Evidence(table, indices, reach), issues, running)
        without = plain.outlook[issue_of, ahead]
    rows = _dated(rows.reset_index(drop=True))
    past = PastOutlooks(rows, outlook, smooth, usual, record, months, issued, without)
    if in_months:
        count = reach // len(DEKADS) + 1
        monthly = past_outlooks(record, "gregorian", indices, issued, count, predictors, hindcast)
        past = _added_up(past, monthly, leads)
    return _with_normals(past)


def _with_normals(past: PastOutlooks) -> PastOutlooks:
    """The fitted normals; but for the day's outlook, the gauge's own where it has many years.

    With fewer, one wet July would set what is called normal in the next.
    """
    rows = past.rows.assign(normal_mm=past.usual.mean(), normal_period=FITTED)
    known = rows["normal_mm"].notna()
    if past.issued is not None:
        own = normals(past.record, rows[past.latest])
        rows.update(own[known[past.latest] & (own["normal_years"] >= MIN_NORMAL_YEARS)])
    return replace(past, rows=rows.assign(normal_period=rows["normal_period"].where(known)))


def _with_future(
    months: pd.DataFrame, calendar: str, issued: pd.Timestamp, leads: int
) -> pd.DataFrame:
    """The months, then empty ones until `leads` are there from the one that holds the day."""
    every = calendar_months(calendar, months["start"].iloc[0], issued + leads * LONGEST_MONTH)
    needed = every["end"].searchsorted(issued) + leads
    if len(every) < needed:
        raise TooShortError(
            f"The calendar {calendar} ends on {every['end'].iloc[-1]:%Y-%m-%d}, and an outlook "
            f"needs {leads} months from {issued:%Y-%m-%d}. Use a calendar that runs further."
        )
    future = every[len(months) : needed].assign(days_known=0, suspect=False)
    return pd.concat([months, future], ignore_index=True)


def _added_up(dekads: PastOutlooks, months: PastOutlooks, leads: int) -> PastOutlooks:
    """The dekads of the first leads, scaled so that each month's add up to its own mean."""

    def sums(past: PastOutlooks) -> pd.DataFrame:
        """What is not yet measured of each row's month: its days, and each forecast's mean."""
        rows = past.rows
        left = {
            "days": days_in(rows) - rows["days_measured"],
            "smooth": past.smooth.moments()[0],
            "outlook": past.outlook.moments()[0],
            "without": (past.without or past.outlook).moments()[0],
        }
        month = rows["start"].dt.to_period("M")
        keys = [month.groupby(rows["issue"]).transform("min").rename("issued"), month]
        return pd.DataFrame(left).groupby(keys).transform("sum", skipna=False).set_index(keys)

    parts = sums(dekads)
    whole = sums(months).reindex(parts.index)
    # The dekads get their share of the month by days, unless many of its days lie before them.
    by_days, by_climate = (parts[name] / whole[name] for name in ("days", "smooth"))
    portion = by_days.where(by_days >= MIN_COVERAGE, by_climate)
    shown = (dekads.rows["lead"] <= leads).to_numpy()

    def scaled(rain: Rain, name: str) -> Rain:
        factor = portion * whole[name] / parts[name]
        return rain.scaled(factor.fillna(1).to_numpy())[shown]

    return replace(
        dekads,
        rows=dekads.rows[shown].reset_index(drop=True),
        outlook=scaled(dekads.outlook, "outlook"),
        smooth=scaled(dekads.smooth, "smooth"),
        usual=scaled(dekads.usual, "smooth"),
        without=dekads.without and scaled(dekads.without, "without"),
    )


def verify(record: pd.DataFrame, indices: Predictors | None) -> pd.DataFrame:
    """The Gregorian hindcast's `scores`, with `skill_30_years` against a plain 30-year normal."""
    past = past_outlooks(record, "gregorian", indices)
    return past.scores(skill_30_years=thirty_years(past.rows, past.months))


def skill(
    name: str, score: np.ndarray, reference: np.ndarray, years: np.ndarray
) -> dict[str, float]:
    """The skill and its 95% interval, by the one rule of `forecasting.scores`."""
    both = np.isfinite(score + reference)
    value = low = high = np.nan
    if both.any() and reference[both].mean() > NEGLIGIBLE:
        year = np.unique(years[both], return_inverse=True)[1]
        sums = np.column_stack([np.bincount(year, scores[both]) for scores in (score, reference)])
        found = skill_interval(sums)
        value, low, high = found.value, found.low, found.high
    return {name: value, f"{name}_low": low, f"{name}_high": high}


def standing(found: Mapping[str, float]) -> str:
    """What a `skill` and its interval show. They are judged as they are printed."""
    value, low, high = (round(found[f"skill{end}"], 2) for end in ("", "_low", "_high"))
    if np.isnan(low):
        return "too_little"
    if low > 0:
        return "better" if value >= USEFUL_SKILL else "slightly_better"
    return "worse" if high < 0 else "no_clear_gain"


def share(name: str, came: np.ndarray, years: np.ndarray) -> dict[str, float]:
    """How often something came, with the same interval: its skill over never coming."""
    found = skill(name, 1 - came, np.ones(len(came)), years)
    return {key: np.clip(value, 0, 1) for key, value in found.items()}


def crps(quantiles: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The continuous ranked probability score in mm, from 19 quantiles."""
    from scoringrules import crps_quantile

    return crps_quantile(actual, quantiles, QUANTILES)


def passed(actual: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """1 where the rain passed a bound and 0 where not, by month and bound."""
    return np.where(np.isnan(actual[:, None] + bounds), np.nan, actual[:, None] > bounds)


def rps(rain: Rain, actual: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The ranked probability score of the classes between some bounds."""
    return ((rain.chance_over(bounds) - passed(actual, bounds)) ** 2).sum(axis=1)


def covered(rain: Rain, actual: np.ndarray) -> np.ndarray:
    """Whether the 80% range held each month. A tie at no more rain counts for its share inside.

    If a forecast is 40% dry, a dry month lies anywhere from its level 0 to its level 0.4, and
    three quarters of that is above 0.1. Counting it whole would flatter every desert.
    """
    low, high = rain.quantiles(RANGE).T
    dry_chance = (1 - rain.chance_over(rain.measured[:, None])[:, 0]).clip(min=1e-9)
    dry_share = (dry_chance.clip(*RANGE) - RANGE[0]) / dry_chance
    inside = np.where(actual <= rain.measured, dry_share, (low <= actual) & (actual <= high))
    return np.where(np.isnan(actual + low), np.nan, inside)


def thirty_years(rows: pd.DataFrame, months: pd.DataFrame) -> np.ndarray:
    """For Gregorian rows, the Hazen quantiles of the same month in the 30 years before."""
    rain = months["rain_mm"].to_numpy()
    wanted, row_of = np.unique(months["start"].searchsorted(rows["start"]), return_inverse=True)
    quantiles = np.full((len(wanted), len(QUANTILES)), np.nan)
    for position, month in enumerate(wanted):
        earlier = rain[month % 12 : month : 12][-REFERENCE_YEARS:]
        if len(earlier := earlier[np.isfinite(earlier)]):
            quantiles[position] = np.quantile(earlier, QUANTILES, method="hazen")
    return quantiles[row_of]


def _dated(rows: pd.DataFrame) -> pd.DataFrame:
    """With each row's season, and its year counted from December so that no season is split."""
    middle = midpoints(rows)
    return rows.assign(season=season_of(middle), year=(middle + 31 * DAY).dt.year)

"""The outlook as users get it: amounts and chances, each beside its past skill."""

import logging

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.outlook.indices import CARRIED_MONTHS, NAMES, known_on
from lunarbook.outlook.scoring import distribution, skill, year_of
from lunarbook.outlook.verification import PastOutlooks, past_outlooks
from lunarbook.rain.calendars import calendar_months, midpoints
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station
from lunarbook.rain.seasons import season_of

TOTAL_MONTHS = 3
TOTAL = "three_month_"
STALE_DAYS = 62
# Each set of classes, from dry to wet. The CSV has `chance_CLASS` and `SET_skill`.
CLASSES = {
    "tercile": ("below_normal", "near_normal", "above_normal"),
    "any_rain": ("no_rain", "any_rain"),
    "amount": ("0_to_100_mm", "100_to_300_mm", "300_to_500_mm", "over_500_mm"),
    "percent": ("under_85_percent", "85_to_115_percent", "over_115_percent"),
    "threshold": ("up_to_threshold", "over_threshold"),
}
log = logging.getLogger("lunarbook")


def make_outlook(
    station: Station,
    calendar: str,
    indices: pd.DataFrame | None,
    threshold: float | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The 12 months after the record's last usable one, a row for each.

    The first three months together are in the `three_month_` columns of the row for lead 3.
    """
    if threshold is not None and not 0 <= threshold < np.inf:
        raise LunarbookError(f"Bad threshold {threshold!r}. Give a total of 0 mm or more.")
    months = to_months(station.record, calendar)
    monthly, total = (
        _latest(past_outlooks(station.record, months, indices, scheduler, together), threshold)
        for together in (1, TOTAL_MONTHS)
    )
    if monthly["forecast_mm"].isna().any():
        raise TooShortError("An outlook needs 12 usable months in the record's last 50 years.")
    _warn_of_old_inputs(monthly["origin"][:1], indices)
    labels = calendar_months(calendar, monthly["start"].min(), monthly["end"].max())["label"]
    monthly.insert(0, "station", station.name)
    monthly.insert(monthly.columns.get_loc("q95") + 1, "label", labels)
    total = total.set_index("lead").loc[:, "start":].drop(columns="actual_mm")
    total = total.drop(columns=["amount_skill", *(f"chance_{name}" for name in CLASSES["amount"])])
    return monthly.join(total.add_prefix(TOTAL), on="lead")


def _latest(past: PastOutlooks, threshold: float | None) -> pd.DataFrame:
    """The last origin's rows, with their chances and the past skill at that lead and season."""
    rows, normal = past.outlook, distribution(past.smooth).mean()
    bounds = {
        "tercile": past.terciles(),
        "any_rain": np.zeros(1),
        "amount": np.array([100, 300, 500]),  # BMKG's classes, as are the next
        "percent": np.outer(np.where(normal >= 0.1, normal, np.nan), [0.85, 1.15]),
    }
    rows = rows.assign(season=season_of(midpoints(rows)), normal_mm=normal.round(3))
    rows[["lower_tercile_mm", "upper_tercile_mm"]] = past.normal_range()
    if threshold is not None:
        bounds["threshold"], rows["threshold_mm"] = np.array([threshold]), threshold
    for name, limits in bounds.items():
        over = distribution(rows).chance_over(limits)
        chances = np.abs(np.diff(over, prepend=1, append=0)).round(6)
        rows[[f"chance_{each}" for each in CLASSES[name]]] = chances

    scores = {f"{name}_skill": past.rps(limits) for name, limits in bounds.items()}
    errors, smooth = past.crps()
    latest, years, skills = rows[rows["origin"] == rows["origin"].max()], year_of(rows), []
    for lead, season in zip(latest["lead"], latest["season"], strict=True):
        alike = ((rows["lead"] == lead) & (rows["season"] == season)).to_numpy()
        found = {"months_scored": np.isfinite(errors[alike]).sum()}
        found |= skill("skill", errors[alike], smooth[alike], years[alike])
        for name, (score, reference) in scores.items():
            found[name] = skill(name, score[alike], reference[alike], years[alike])[name]
        skills.append(found)
    return latest.reset_index(drop=True).join(pd.DataFrame(skills).round(4))


def _warn_of_old_inputs(origin: pd.Series, indices: pd.DataFrame | None) -> None:
    day = origin.iloc[0]
    if (age := (pd.Timestamp.today() - day).days) > STALE_DAYS:
        ago = f"{age / 365.25:.0f} years" if age > 730 else f"{age / 30.44:.0f} months"
        log.warning(
            f"The record's last usable month ended on {day:%Y-%m-%d}, {ago} ago. The outlook "
            "starts there, not today. Add newer readings for a current one."
        )
    if indices is not None:
        latest, carried = known_on(origin, indices, carried=0)[0], known_on(origin, indices)[0]
        for name, value, older in zip(NAMES.values(), latest, carried, strict=True):
            if np.isnan(older):
                log.warning(
                    f"The indices lack {name} for the {CARRIED_MONTHS + 1} months to "
                    f"{day:%Y-%m-%d}, so the outlook takes it as neutral."
                )
            elif np.isnan(value):
                log.warning(f"The indices lack the last month of {name}. An earlier one is used.")

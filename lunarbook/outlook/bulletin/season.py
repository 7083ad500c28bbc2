"""Watching the season by BMKG's rules: days without rain, the SPI, and the start of each season."""

from bisect import bisect_left
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammainc, ndtri
from scipy.stats import gamma

from lunarbook.outlook.normals import same_dates
from lunarbook.rain.calendars import DAY, calendar_months, days_in
from lunarbook.rain.months import to_months

PAST_YEARS = 50
RAINY_DAY_MM = 1
SPELL_BOUNDS = (0, 5, 10, 20, 30, 60)
SPELL_CLASSES = ("raining", "very_short", "short", "medium", "long", "very_long", "extremely_long")
SPI_MONTHS = (1, 3, 6, 12)
MIN_SPI_YEARS, MIN_WET_YEARS = 8, 4
MAX_SPI = 3.09  # one in a thousand, which no record here can tell from rarer
SEASONS = ("wet_season", "dry_season")
WET_DEKAD_MM = 50
RUN, HALF_YEAR, YEAR = 3, 18, 36  # in dasarian
MIN_STARTS = 5
SPREAD = {"usual_from": 0.1, "usual": 0.5, "usual_to": 0.9}


def days_without_rain(record: pd.DataFrame) -> dict[str, Any]:
    """The days under 1 mm, counted back from the last reading.

    A day that may have had rain, for all that is known, ends the count and makes it `at_least`.
    """
    last_day = record["end"].iloc[-1]
    days_known = record["days_observed"] + record["days_inferred"]
    sound = record[~record["suspect"] & (days_known == days_in(record))]
    is_dry = sound["rain_mm"] + sound["inferred_mm"] < RAINY_DAY_MM
    follows_on = sound["end"] + DAY == sound["start"].shift(-1, fill_value=last_day + DAY)
    in_the_run = (is_dry & follows_on)[::-1].cummin()
    days = days_in(sound)[in_the_run].sum()
    rained_before = (sound["start"] == last_day - days * DAY) & ~is_dry
    if days == 0 and not rained_before.any():
        return {}
    return {
        "days_without_rain": days,
        "days_without_rain_at_least": not rained_before.any(),
        "days_without_rain_class": SPELL_CLASSES[bisect_left(SPELL_BOUNDS, days)],
    }


def spi_until(record: pd.DataFrame, months: pd.DataFrame) -> dict[str, float]:
    """The SPI of the last 1, 3, 6 and 12 months, each among the same dates in earlier years."""
    found, years = {}, []
    for count in SPI_MONTHS:
        recent = months.tail(count)
        if recent["rain_mm"].count() < count:
            continue
        span = pd.DataFrame({"start": [recent["start"].min()], "end": [recent["end"].max()]})
        year = span["start"][0].year
        earlier = same_dates(record, span, range(year - PAST_YEARS, year))[0]
        totals = np.append(earlier[np.isfinite(earlier)], recent["rain_mm"].sum())
        if np.isfinite(index := spi(totals)):
            found[f"spi_{count}"] = round(index, 2)
            years.append(len(totals))
    return found | {"spi_years": min(years, default=np.nan)}


def spi(totals: np.ndarray) -> float:
    """The standardised precipitation index of the last total among all (McKee et al. 1993).

    SPI = Φ⁻¹(dry share + wet share × G(total)), where G is a gamma fitted to the wet totals.
    """
    wet = totals[totals > 0]
    if len(totals) < MIN_SPI_YEARS or len(np.unique(wet)) < MIN_WET_YEARS:
        return np.nan
    shape, _, scale = gamma.fit(wet, floc=0)
    wet_share = len(wet) / len(totals)
    # A total of 0 mm takes the middle of the dry years, lest a desert's usual read as wet.
    dry_below = (1 - wet_share) / (2 if totals[-1] == 0 else 1)
    level = dry_below + wet_share * gammainc(shape, totals[-1] / scale)
    return float(np.clip(ndtri(level), -MAX_SPI, MAX_SPI))


def season_starts(record: pd.DataFrame) -> dict[str, Any]:
    """For the wet and the dry season: the usual start, and where this year's stands."""
    rain, first_days = dekad_rain(record)
    years_read = rain.notna().groupby(rain.index % YEAR).sum()
    is_wet = _mean_sums(rain, RUN) >= RUN * WET_DEKAD_MM
    if years_read.min() < MIN_STARTS:
        return dict.fromkeys(SEASONS, "too_short")
    if is_wet.all() or not is_wet.any():
        return dict.fromkeys(SEASONS, "always_wet" if is_wet.all() else "never_wet")
    found: dict[str, Any] = {}
    for name in SEASONS:
        found[name], found[f"{name}_dasarian_late"], positions = _this_year(rain, name)
        found |= {f"{name}_{key}": first_days[at] for key, at in positions.items()}
    return found


def dekad_rain(record: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The rain of each dasarian that has ended, and the first days of these and of later ones.

    Both are by position, counted from January I of the year before the record.
    """
    first_day, last_day = record["start"].iloc[0], record["end"].iloc[-1]
    new_year = pd.Timestamp(first_day.year - 1, 1, 1)
    dekads = calendar_months("dekad", new_year, last_day + pd.DateOffset(years=2))
    totals = to_months(record, "dekad", hindsight=True).set_index("start")["rain_mm"]
    return dekads.loc[dekads["end"] <= last_day, "start"].map(totals), dekads["start"]


def yearly_starts(rain: pd.Series, name: str) -> dict[int, float]:
    """Each year's start of a season, by the position at which the season's half-year opens.

    Three dasarian in a row of 50 mm or more start a wet spell, which lasts until three in a row
    under 50 mm start a dry one. A season is the first spell of its kind to reach into its half of
    the year, the wetter or the drier. A start is empty if unread dasarian could change it.
    """
    fits, sums = _fits(rain, name), _mean_sums(rain, HALF_YEAR)
    half = int(sums.argmax() if name == "wet_season" else sums.argmin())
    either_way = [_spell_starts(fits), _spell_starts(fits | rain.isna())]
    starts = {}
    for opening in range(half + YEAR, len(rain) + HALF_YEAR, YEAR):
        one, other = (_first_spell(spells, opening) for spells in either_way)
        starts[opening] = one if one == other else np.nan
    return starts


def _this_year(rain: pd.Series, name: str) -> tuple[str, float, dict[str, int]]:
    """The state of a season's start, how many dasarian late it is, and its dates as positions."""
    starts = yearly_starts(rain, name)
    opening = max(starts)
    if opening >= len(rain) and starts[opening] == -np.inf:
        opening -= YEAR  # last year's season still runs, so it is the one to tell of

    earlier = np.array([start - each for each, start in starts.items() if each < opening])
    offsets = earlier[np.isfinite(earlier)][-PAST_YEARS:]
    dates = {}
    if len(offsets) >= MIN_STARTS:
        quantiles = np.quantile(offsets, list(SPREAD.values()), method="nearest")
        dates = dict(zip(SPREAD, opening + quantiles.astype(int), strict=True))
    start, usual = starts[opening], dates.get("usual", np.nan)
    if np.isfinite(start):
        # A spell can still break before it reaches into its half of the year.
        state = "provisional" if opening + RUN > len(rain) else "started"
        return state, start - usual, dates | {"start": int(start)}
    if start == np.inf:
        may_be_the_start = (_fits(rain, name) | rain.isna()).tail(RUN - 1)[::-1].cummin().sum()
        overdue = len(rain) - may_be_the_start - usual
        return "not_yet", overdue if overdue > 0 else np.nan, dates
    return "unbroken" if start == -np.inf else "gaps", np.nan, dates


def _fits(rain: pd.Series, name: str) -> pd.Series:
    return rain >= WET_DEKAD_MM if name == "wet_season" else rain < WET_DEKAD_MM


def _mean_sums(rain: pd.Series, count: int) -> np.ndarray:
    """The mean rain of so many dasarian, from each one of the year on."""
    mean_year = rain.groupby(rain.index % YEAR).mean().to_numpy()
    return np.sum([np.roll(mean_year, -ahead) for ahead in range(count)], axis=0)


def _spell_starts(fits: pd.Series) -> np.ndarray:
    """For each dasarian in a spell of the kind, the position of the spell's start; else empty."""
    fitting = fits.rolling(RUN).sum().shift(1 - RUN)
    in_spell = fitting.map({RUN: 1, 0: 0}).ffill() == 1
    begins = in_spell & ~in_spell.shift(fill_value=False)
    return begins.index.to_series().where(begins).ffill().where(in_spell).to_numpy()


def _first_spell(spells: np.ndarray, opening: int) -> float:
    """The start of the first spell in a half-year, or of the running one if that lies ahead.

    It is ∞ if there is none, and -∞ if the spell ran unbroken through the half-year before.
    """
    within = spells[min(opening, len(spells) - 1) : opening + HALF_YEAR]
    start = np.nanmin(within, initial=np.inf)
    return -np.inf if start < opening - HALF_YEAR else start

"""Does daily rain follow the Moon? Gauges are added up by day, and the sum is tested.

A wave is judged against the periods beside it. Weather has no favourite among them, so their
waves show what chance alone gives, however much weather the gauges share.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.fft import fft, fftfreq, next_fast_len
from scipy.special import chdtri, chndtrinc, fdtrc

from lunarbook.errors import TooShortError
from lunarbook.fair.verdict import ALL, groups_of
from lunarbook.rain.calendars import day_numbers
from lunarbook.rain.climate import seasonal_cycle
from lunarbook.rain.crescent import LUNATION_DAYS

HALF_LUNATION_DAYS = LUNATION_DAYS / 2
NEW_MOON_DAY = 10962.6  # the mean new moon of 6 January 2000, in days since 1970
BAND = 0.15  # neighbours differ in frequency by up to this share
LEVEL, POWER = 0.05, 0.8
# In standard errors: how far chance reaches 19 times in 20, and the amplitude found with POWER.
CHANCE_REACH = np.sqrt(chdtri(2, LEVEL))
DETECTABLE = np.sqrt(chndtrinc(CHANCE_REACH**2, 2, 1 - POWER))

TABLES = ["moon", "moon_bounds", "moon_power", "moon_days", "moon_gauges"]
KEY = ["group", "measure", "period_days"]
MEASURES = ("mean", "records")
PERIODS = (HALF_LUNATION_DAYS, LUNATION_DAYS)
MIN_DAYS = 8 * 365
US_THEN, US_SINCE, ELSEWHERE = "US 1871-1961", "US since 1962", "outside the US"
US_NAMES = ("us", "usa", "united states")
PLANTED_PERCENT = (0, 1, 2, 4)
PLACEBO_PERIODS = np.r_[np.linspace(11, 14.5, 100), np.linspace(15, 19, 100)]
# A day with less than this share of a record cannot take its place under any planted wave.
CONTENDER_SHARE = (100 - max(PLANTED_PERCENT)) / (100 + max(PLANTED_PERCENT))


class Wave(NamedTuple):
    """A wave of `amplitude` percent, which peaks `peak_day` days after the new moon."""

    period_days: float
    amplitude: float
    peak_day: float
    p_value: float
    standard_error: float
    bound: float  # an upper limit on the true amplitude, at 95% or better
    detectable: float  # the amplitude that this series would show four times in five


def angle(days: np.ndarray, period: float) -> np.ndarray:
    """The phase at noon of each day number, in radians from a new moon."""
    return 2 * np.pi * (days + 0.5 - NEW_MOON_DAY) / period


def find_wave(days: np.ndarray, excess: np.ndarray, total: float, period: float) -> Wave:
    """The wave in `excess`, given for consecutive `days`, in percent of `total`."""
    # c = (2 / total) Σ excess · exp(-i angle) is the first term of this transform.
    # The other terms are the same sum at other frequencies.
    length = next_fast_len(len(days))
    terms = 200 / total * fft(excess * np.exp(-1j * angle(days, period)), length)
    offset = np.abs(fftfreq(length))
    neighbours = terms[(offset > 0) & (offset <= BAND / period)]

    # Under chance, |c|² over its neighbours' mean follows F(2, 2 × their number).
    amplitude = abs(terms[0])
    noise = np.mean(np.abs(neighbours) ** 2)
    p_value = fdtrc(2, 2 * len(neighbours), amplitude**2 / noise)
    peak_day = -np.angle(terms[0]) / (2 * np.pi) * period % period
    error = np.sqrt(noise / 2)
    bound = amplitude + CHANCE_REACH * error
    return Wave(period, amplitude, peak_day, p_value, error, bound, DETECTABLE * error)


def in_means(rain: pd.Series) -> np.ndarray:
    """Daily rain as multiples of its mean, if there is enough of it to test."""
    if rain.count() < MIN_DAYS or not rain.any():
        raise TooShortError(
            f"A lunar test needs {MIN_DAYS // 365} years of daily readings with some rain, and "
            f"this record has {rain.count() // 365} whole years' worth. Use a longer record."
        )
    return rain.to_numpy() / rain.mean()


def gauge_sums(rain: pd.Series) -> pd.DataFrame:
    """Each observed day's `rain` and seasonal `normal`, as multiples of the gauge's mean."""
    share, days = in_means(rain), day_numbers(rain.index)
    normal = seasonal_cycle(share, np.append(days, days[-1] + 1))
    return pd.DataFrame({"rain": share, "normal": normal}, rain.index, dtype="float32").dropna()


@dataclass
class Group:
    """Some gauges, added up by day. Every observed day of every gauge counts once."""

    sums: pd.DataFrame = field(default_factory=pd.DataFrame)
    contenders: list[pd.DataFrame] = field(default_factory=list)

    def add(self, gauge: pd.DataFrame) -> "Group":
        """Take in a table from `gauge_sums`."""
        days = day_numbers(gauge.index)
        own = gauge.astype(float).assign(gauges=1).set_axis(days)
        self.sums = own.add(self.sums, fill_value=0)
        month = pd.DatetimeIndex(gauge.index).month.to_numpy()
        record = own["rain"].groupby(month).transform("max")
        close = (own["rain"] >= CONTENDER_SHARE * record) & (record > 0)
        contest = 12 * len(self.contenders) + month
        self.contenders.append(own[["rain"]].assign(contest=contest)[close])
        return self

    def waves(self, measure: str, periods: Iterable[float], planted: float = 0) -> Iterator[Wave]:
        """The wave at each period, after a wave of `planted` percent is put into the rain.

        `mean` tests the daily anomalies. `records` tests the dates of each gauge's wettest
        January day, wettest February day, and so on.
        """
        days = np.arange(self.sums.index.min(), self.sums.index.max() + 1)
        sums = self.sums.reindex(days, fill_value=0)
        contenders = pd.concat(self.contenders)
        for period in periods:
            factor = 1 + planted / 100 * np.cos(angle(days, period))
            if measure == "mean":
                excess = sums["rain"] * factor - sums["normal"]
                yield find_wave(days, excess.to_numpy(), sums["gauges"].sum(), period)
            else:
                rain = contenders["rain"] * factor[contenders.index - days[0]]
                dates = rain.groupby(contenders["contest"].to_numpy()).idxmax()
                counts = np.bincount(dates - days[0], minlength=len(days))
                yield find_wave(days, counts, len(dates), period)


def gauge_waves(gauge: pd.DataFrame) -> pd.DataFrame:
    """Both lunar waves in the mean rain of one gauge, from its `gauge_sums`."""
    return pd.DataFrame(Group().add(gauge).waves("mean", PERIODS))


def moon_tables(
    summaries: Iterable[tuple[str, pd.DataFrame]], gauges: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The study's `TABLES`, from each gauge's id and `gauge_sums`, and its `country` and `lat`."""
    groups: dict[str, Group] = {}
    alone = {}
    facts = gauges.reindex(columns=["country", "lat"])
    for station, gauge in summaries:
        alone[station] = gauge_waves(gauge)
        for name, days in _memberships(gauge, *facts.loc[station]).items():
            if len(days) >= MIN_DAYS:
                groups.setdefault(name, Group()).add(days)
    if not groups:
        return {}
    waves, power = [], []
    for name, group in groups.items():
        for measure in MEASURES:
            key = {"group": name, "measure": measure, "gauges": len(group.contenders)}
            waves.append(pd.DataFrame(group.waves(measure, PERIODS)).assign(**key))
            for planted in PLANTED_PERCENT:
                found = [
                    wave.p_value <= LEVEL for wave in group.waves(measure, PLACEBO_PERIODS, planted)
                ]
                power.append(key | {"planted": planted, "found": 100 * np.mean(found)})
    table = pd.concat(waves, ignore_index=True)
    return {
        "moon": table[[*KEY, "amplitude", "peak_day", "p_value"]],
        "moon_bounds": table[[*KEY, "gauges", "standard_error", "bound", "detectable"]],
        "moon_power": pd.DataFrame(power).drop(columns="gauges"),
        "moon_days": _us_days(groups),
        "moon_gauges": pd.concat(alone, names=["station"]).reset_index("station"),
    }


def _memberships(gauge: pd.DataFrame, country: object, lat: float) -> dict[str, pd.DataFrame]:
    """The gauge's days in each group that it belongs to."""
    groups = {ALL: gauge}
    if str(country).lower() in US_NAMES:
        groups |= {US_THEN: gauge.loc["1871":"1961"], US_SINCE: gauge.loc["1962":]}
    elif pd.notna(country):
        groups[ELSEWHERE] = gauge
    return groups | dict.fromkeys(groups_of(country, lat), gauge)


def _us_days(groups: dict[str, Group]) -> pd.DataFrame:
    """The US gauges' mean anomaly on each day of 1871 to 1961, which the chapter tests in view."""
    if US_THEN not in groups:
        return pd.DataFrame(columns=["date", "gauges", "anomaly"])
    sums = groups[US_THEN].sums
    anomaly = 100 * (sums["rain"] - sums["normal"]) / sums["gauges"]
    dates = sums.index.to_numpy().astype("M8[D]")
    return pd.DataFrame({"date": dates, "gauges": sums["gauges"], "anomaly": anomaly.round(1)})

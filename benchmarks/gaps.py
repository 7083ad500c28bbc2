"""How far damaged records' totals err, as the manual's table: python benchmarks/gaps.py FOLDER

FOLDER holds the records of `data/gauges.csv`. Only gauges that did not shape the rules are used.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook import DATA, LunarbookError
from lunarbook.quality.screening import screen
from lunarbook.rain.months import to_months
from lunarbook.rain.records import Station, daily_record

YEARS = 20


def chance(rain):
    return np.random.default_rng(int(rain.sum())).random(len(rain))


def carried(rain, unread):
    next_reading = np.cumsum(~unread[::-1])[::-1]
    return rain.groupby(next_reading).transform("sum").round(2).mask(unread)


def lost(share):
    return lambda rain: rain.mask(chance(rain) < share)


def dry_days(share):
    return lambda rain: rain.mask((rain == 0) & (chance(rain) < share))


def traces(rain):
    beside_rain = rain.rolling(3, center=True).max() > 0
    return rain.mask((rain == 0) & beside_rain & (chance(rain) < 0.25))


def sundays(rain):
    return carried(rain, rain.index.day_of_week == 6)


def log_with_a_lost_month(rain):
    wettest = rain.groupby(rain.index.month).mean().idxmax()
    return rain.mask((rain == 0) | ((rain.index.month == wettest) & (year(rain) == YEARS - 5)))


def year(rain):
    return rain.index.year - rain.index.year[0]


def then(first, second):
    return lambda rain: first(rain).where(year(rain) < YEARS / 2, second(rain))


DAMAGE = {
    "One day in fifty, lost": lost(0.02),
    "One day in ten, lost": lost(0.1),
    "Weekends, lost": lambda rain: rain.mask(rain.index.day_of_week >= 5),
    "Every dry day": dry_days(1),
    "Every dry day, but for stray zeros": dry_days(0.99),
    "Every dry day, and a wet month lost": log_with_a_lost_month,
    "Half of the dry days": dry_days(0.5),
    "One dry day in seven": dry_days(1 / 7),
    "Amounts under 1 mm, but not zeros": lambda rain: rain.mask((rain > 0) & (rain < 1)),
    "Amounts under 1 mm, and zeros": lambda rain: rain.mask(rain < 1),
    "Traces: one in four dry days beside a wet one": traces,
    "Sundays, carried to Monday": sundays,
    "Weekends, carried to Monday": lambda rain: carried(rain, rain.index.day_of_week >= 5),
    "One day in ten, carried to the next": lambda rain: carried(rain, chance(rain) < 0.1),
    "Sundays carried, then one day in ten lost": then(sundays, lost(0.1)),
    "Every dry day, then one day in ten lost": then(dry_days(1), lost(0.1)),
    "Traces, then one day in ten lost": then(traces, lost(0.1)),
    "None, then Sundays carried": then(lost(0), sundays),
    "None, then half of the dry days": then(lost(0), dry_days(0.5)),
}
# What many records cannot show, as such gaps have nearly the neighbours of any day.
UNSEEN = {
    "Half of the amounts under 1 mm": lambda rain: rain.mask(
        (rain > 0) & (rain < 1) & (chance(rain) < 0.5)
    ),
}


def error(rain, damaged):
    """The percent by which the last ten years' usable months err; NaN if the user is asked."""
    try:
        record = screen(Station("", daily_record(damaged))).record
    except LunarbookError:
        return np.nan
    totals = to_months(record, "gregorian", hindsight=True).set_index("start")["rain_mm"].dropna()
    totals = totals[totals.index.year >= rain.index.year[0] + YEARS / 2]
    return 100 * (totals.sum() / rain.resample("MS").sum()[totals.index].sum() - 1)


def held_out(folder):
    """The last twenty complete years of the network's gauges, in half of the regions."""
    gauges = pd.read_csv(DATA / "gauges.csv")
    for gauge in gauges[gauges["file"].str.startswith("network")].itertuples():
        if zlib.crc32(gauge.region.encode()) % 2:
            rain = pd.read_csv(folder / gauge.file, index_col=0, parse_dates=True)["rain_mm"]
            by_year = rain.groupby(rain.index.year)
            whole = (by_year.count() == by_year.size()) & (by_year.size() >= 365)
            if (last := whole.index[whole.rolling(YEARS).min() == 1].max()) > 0:
                yield rain[str(last - YEARS + 1) : str(last)]


def row(name, damage, records):
    errors = pd.Series([error(rain, damage(rain)) for rain in records])
    size = errors.abs()
    counts = f"{(size <= 5).sum()} | {errors.isna().sum()} | {(size > 5).sum()}"
    return f"| {name} | {counts} | {f'{size.max():.0f}%' if size.count() else ''} |"


if __name__ == "__main__":
    records = list(held_out(Path(sys.argv[1])))
    print(f"{len(records)} gauges")
    for name, damage in (DAMAGE | UNSEEN).items():
        print(row(name, damage, records), flush=True)

"""For outlook.py: what further predictors add, and whether the chances are bold enough."""

import re
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd
from outlook_manual import PAGE

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA
from lunarbook.forecasting.backtesting import TEST_YEARS, first_test_day
from lunarbook.forecasting.scores import t_interval
from lunarbook.outlook import past_outlooks, regression
from lunarbook.outlook.verification import passed, skill
from lunarbook.rain.calendars import DAY, edges_of
from lunarbook.rain.climate import HARMONICS, fit_climate, waves
from lunarbook.rain.months import to_months
from lunarbook.rain.predictors import Predictors
from lunarbook.reading import read_station

MISSING_CODES = pd.read_csv(DATA / "gauges.csv", index_col="file")["missing_codes"].dropna()
GAUGES_IN_REGION = 4
MIN_TRIAL_YEARS = 12
MJO_DELAY = 4 * DAY
MJO_FROM = 1996  # five years after the index starts
TROPICS = 23.5
PLANTED = {"planted-0.5": 0.5, "planted-0.2": 0.2, "noise": 0}
GUIDED_LATS, GUIDED_LONS, GUIDED_YEARS, MIN_GUIDED_YEARS = (-9, 41), (57, 108), (1982, 2019), 20


def mean_with_interval(values):
    """The mean of some gains, and its 95% interval."""
    found = t_interval(values.mean(), values.sem(), values.count() - 1)
    return pd.Series({"gain": found.value, "low": found.low, "high": found.high})


def gauges_in(data, folder):
    """A folder's gauges by id, each with its `path` and its `rank` in its region, from 0."""
    gauges = pd.read_csv(data / folder / "stations.csv").sort_values("id")
    rank = gauges.groupby("region").cumcount() if "region" in gauges else 0
    return gauges.assign(rank=rank, path=[data / folder / file for file in gauges["file"]])


@cache
def record_of(path, end=None):
    """A gauge's record, read with what the study's list says of its blanks."""
    codes = MISSING_CODES.get(f"{path.parent.name}/{path.name}")
    return read_station(path, end=end, **({"missing_codes": codes} if codes else {})).record


def network_half(data, scored):
    """In each region, by id: the 1st, 3rd, 5th and 7th gauge if `scored`, else the even ones."""
    gauges = gauges_in(data, "network")
    rank = gauges["rank"]
    for gauge in gauges[(rank % 2 != scored) & (rank < 2 * GAUGES_IN_REGION)].itertuples():
        end = pd.Timestamp(gauge.last) - pd.DateOffset(years=TEST_YEARS)
        if not scored and end.year - pd.Timestamp(gauge.first).year < MIN_TRIAL_YEARS:
            continue
        try:
            record = record_of(gauge.path) if scored else record_of(gauge.path, end.date())
            first_test_day(to_months(record, "gregorian"))
        except LunarbookError as error:
            print(f"{gauge.id} is left out. {error}")
            continue
        yield gauge, record


def anomalies(record):
    """Each month's standard score in hindsight, by its start."""
    months = to_months(record, "gregorian")
    rate = (months["rain_mm"] / months["days"]).to_numpy()
    season = waves(edges_of(months), HARMONICS)
    return pd.Series(fit_climate(rate, season).rain(season).anomalies(rate), months["start"])


def monthly(values, known_before):
    """A predictor from values by month's start: known on the month's eve, or on its last day."""
    start = values.dropna().index
    end = start + pd.offsets.MonthEnd(0)
    dates = {"start": start, "end": end, "known_on": start - DAY if known_before else end}
    return Predictors(pd.DataFrame({"name": "tried", **dates, "value": values[start].to_numpy()}))


def gain(record, indices, predictors, calendar="gregorian", since=0):
    """The skill at lead 1 over the same outlook without the predictors."""
    past = past_outlooks(record, calendar, indices, leads=1, predictors=predictors)
    scored = past.rows["year"] >= since
    return 1 - np.nanmean(past.crps()[0][scored]) / np.nanmean(past.crps_without()[scored])


def trials(data, indices):
    """Each idea's gain in skill at lead 1: the mean of the regions, which weigh alike."""
    romi = pd.read_csv(data / "indices" / "romi.cpcolr.1x.txt", sep=r"\s+", header=None)
    days = pd.to_datetime(romi[[0, 1, 2]].set_axis(["year", "month", "day"], axis=1))
    dates = {"start": days, "end": days, "known_on": days + MJO_DELAY}
    phases = pd.DataFrame(dates | {"mjo_1": romi[4], "mjo_2": romi[5]})
    mjo = Predictors(phases.melt(list(dates), var_name="name"))
    gauges, records = zip(*network_half(data, scored=False), strict=True)
    known = pd.concat(map(anomalies, records), axis=1, keys=[g.id for g in gauges], sort=True)

    found, random = {}, np.random.default_rng(0)
    for gauge, record in zip(gauges, records, strict=True):
        own, coming = {}, known[gauge.id].dropna()
        for name, correlation in PLANTED.items():
            noise = np.sqrt(1 - correlation**2) * random.normal(size=len(coming))
            forecast = correlation * coming / coming.std() + noise
            own[name] = gain(record, indices, monthly(forecast, known_before=True))
        others = [g.id for g in gauges if g.region == gauge.region and g is not gauge]
        around = known[others].mean(axis=1)
        if around[coming.index].notna().any():
            own["neighbours"] = gain(record, indices, monthly(around, known_before=False))
        if abs(gauge.lat) < TROPICS and record["end"].iloc[-1].year > MJO_FROM + 3:
            for period, calendar in {"month": "gregorian", "dekad": "dekad"}.items():
                own[f"mjo-{period}"] = gain(record, indices, mjo, calendar, MJO_FROM)
        found[gauge.region, gauge.id] = own
    by_gauge = pd.DataFrame(found).T
    by_region = by_gauge.groupby(level=0).mean()
    table = by_region.apply(mean_with_interval).T
    return table.assign(gauges=by_gauge.count(), regions=by_region.count()).rename_axis("idea")


def recipe():
    """The manual's function that makes a table of predictors from forecast files."""
    sample = re.search(
        r"^```python\n(.*?def guidance.*?)^guidance\(", PAGE.read_text("utf-8"), re.M | re.S
    )
    exec(sample[1], names := {})
    return names["guidance"]


def pooled(errors):
    """The skill of `own` over `plain`. Gauges weigh alike, and whole years are resampled."""
    errors = errors.dropna()
    scale = errors.groupby("id")["plain"].transform("mean")
    own, plain = (np.asarray(errors[name] / scale) for name in ("own", "plain"))
    value, low, high = skill("", own, plain, errors["year"].to_numpy()).values()
    return pd.Series({"gauges": errors["id"].nunique(), "gain": value, "low": low, "high": high})


def guided(data, indices):
    """What real forecasts add to the outlook for October to December, issued on its eve."""
    gauges = pd.concat([gauges_in(data, "stations"), gauges_in(data, "network")])
    inside = gauges["lat"].between(*GUIDED_LATS) & gauges["lon"].between(*GUIDED_LONS)
    guidance, errors = recipe(), []
    for gauge in gauges[inside].itertuples():
        record = record_of(gauge.path)
        months = to_months(record, "gregorian").set_index("start")["rain_mm"]
        autumn = months[months.index.month >= 10]
        totals = autumn.groupby(autumn.index.year).sum(min_count=3)
        if totals.loc[slice(*GUIDED_YEARS)].count() < MIN_GUIDED_YEARS:
            continue
        rows = guidance(data / "guidance", gauge.lat, gauge.lon).assign(name="nmme")
        forecast = Predictors(rows.rename(columns={"issued": "known_on", "nmme": "value"}))
        for over, oceans in {"indices": indices, "no-indices": None}.items():
            past = past_outlooks(record, "gregorian", oceans, leads=3, predictors=forecast)
            total = past.next_three()
            own = total.rows.assign(own=total.crps()[0], plain=total.crps_without())
            own = own[own["informed"] & (own["start"].dt.month == 10)]
            errors.append(own.assign(id=gauge.id, over=over, country=gauge.country))
    errors = pd.concat(errors)[["over", "country", "id", "year", "own", "plain"]]
    several = errors[errors.groupby("country")["id"].transform("nunique") >= 3]
    groups = pd.concat([errors.assign(country="All"), several], ignore_index=True)
    return groups.groupby(["country", "over"]).apply(pooled)


def leans(gauge, indices):
    """At lead 1: how far each tercile's chance moved from the usual, and how far its outcome."""
    past = past_outlooks(record_of(gauge.path), "gregorian", indices, leads=1)
    terciles = past.terciles()
    usual = past.smooth.chance_over(terciles)
    said, came = past.outlook.chance_over(terciles) - usual, passed(past.actual, terciles) - usual
    own, plain = past.crps()
    products = {"said": np.nansum(said**2, axis=1), "came": np.nansum(said * came, axis=1)}
    return past.rows[["year"]].assign(id=gauge.id, own=own, plain=plain, **products).dropna()


def boldness(data, indices):
    """The slope of outcomes on chances, and the skill, with and without Indonesia's view."""
    network, stations = gauges_in(data, "network"), gauges_in(data, "stations")
    scored = network["rank"] % 2 == 0
    elsewhere = network[scored & (network["rank"] < 2 * GAUGES_IN_REGION)]
    held_out = pd.concat([stations, network[scored]])
    groups = {
        "indonesia-design": network[~scored].query("country == 'Indonesia'"),
        "indonesia-held-out": held_out.query("country == 'Indonesia'"),
        "elsewhere": pd.concat([stations, elsewhere]).query("country != 'Indonesia'"),
    }
    found = {}
    for group, gauges in groups.items():
        for views in (3, 4):
            with patch.object(regression, "OWN_VIEWS", regression.OWN_VIEWS[:views]):
                rows = pd.concat([leans(gauge, indices) for gauge in gauges.itertuples()])
            # The slope, Σ said × came / Σ said², is a ratio of sums as a skill is.
            came, said = (np.asarray(rows[name] / rows["said"].mean()) for name in ("came", "said"))
            slope, high, low = (1 - each for each in skill("", came, said, rows["year"]).values())
            whole = pooled(rows.reset_index())
            found[group, views] = whole["gauges"], slope, low, high, whole["gain"]
    columns = ["gauges", "slope", "low", "high", "skill"]
    return pd.DataFrame(found, columns).T.rename_axis(["group", "views"])

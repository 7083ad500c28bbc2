"""Trials of further predictors for outlook.py, on gauges and years that it does not score."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.backtesting import TEST_YEARS, first_test_day
from lunarbook.forecasting.scores import t_interval
from lunarbook.outlook import load_indices
from lunarbook.outlook.evidence import Evidence, gather
from lunarbook.outlook.indices import known_on
from lunarbook.outlook.model import issue
from lunarbook.outlook.predictors import PREDICTORS, Predictor
from lunarbook.outlook.scoring import crps
from lunarbook.rain.calendars import DAY
from lunarbook.rain.climate import fit_climate
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station

GAUGES_IN_REGION = 4
MIN_TRIAL_YEARS = 12
MJO_DELAY = 4 * DAY
MJO_FROM = "1996"  # five years after the index starts
TROPICS = 23.5
PLANTED_CORRELATION = 0.2
NEW = Predictor((0.05, 0.05, 0.05))


def mean_with_interval(values):
    """The mean of some gains, and its 95% interval."""
    found = t_interval(values.mean(), values.sem(), values.count() - 1)
    return pd.Series({"gain": found.value, "low": found.low, "high": found.high})


def network_half(data, scored):
    """In each region, by id: the 1st, 3rd, 5th and 7th gauge if `scored`, else the even ones."""
    gauges = pd.read_csv(data / "network" / "stations.csv").sort_values("id")
    rank = gauges.groupby("region").cumcount()
    for gauge in gauges[(rank % 2 != scored) & (rank < 2 * GAUGES_IN_REGION)].itertuples():
        end = pd.Timestamp(gauge.last) - pd.DateOffset(years=0 if scored else TEST_YEARS)
        if not scored and end.year - pd.Timestamp(gauge.first).year < MIN_TRIAL_YEARS:
            continue
        try:
            record = read_station(data / "network" / gauge.file, end=end.date()).record
            first_test_day(to_months(record, "gregorian"))
        except LunarbookError as error:
            print(f"{gauge.id} is left out. {error}")
            continue
        yield gauge, record


def error(table, issues, predictors):
    """The mean CRPS of the next period, issued in some rows of a table of evidence."""
    outlook = issue(Evidence(table), issues, 1, predictors=predictors).outlook[:, 0]
    actual = (table["rate"] * (table["after"] - table["start"])).to_numpy()[issues]
    return np.nanmean(crps(outlook.quantiles(), actual))


def anomalies(table):
    """Each month's anomaly in hindsight, by the day after it."""
    evidence = Evidence(table)
    climate = fit_climate(evidence["rate"], evidence.season).rain(evidence.season)
    return pd.Series(climate.anomalies(evidence["rate"]), table["after"])


def gains(months, table, ideas, since=None):
    """The skill that each idea adds. An idea is some more columns, and the prior of each."""
    first = max(first_test_day(months), pd.Timestamp(since or months["start"].iloc[0]))
    issues = np.flatnonzero(months["start"] >= first)
    plain = error(table, issues, PREDICTORS)
    return {
        name: 1
        - error(table.assign(**columns), issues, PREDICTORS | dict.fromkeys(columns, prior)) / plain
        for name, (columns, prior) in ideas.items()
    }


def trials(data):
    """Each idea's gain in skill at lead 1: the mean of the regions, which weigh alike."""
    indices = load_indices(data / "indices")
    mjo = pd.read_csv(data / "indices" / "romi.cpcolr.1x.txt", sep=r"\s+", header=None)
    days = pd.to_datetime(mjo[[0, 1, 2]].set_axis(["year", "month", "day"], axis=1))
    mjo = mjo[[4, 5]].set_axis(["mjo_1", "mjo_2"], axis=1).set_index(days + MJO_DELAY)
    gauges, records = zip(*network_half(data, scored=False), strict=True)
    monthly = [to_months(record, "gregorian") for record in records]
    tables = [gather(*each, indices) for each in zip(records, monthly, strict=True)]
    known = pd.concat(map(anomalies, tables), axis=1, keys=[g.id for g in gauges], sort=True)

    found, random = {}, np.random.default_rng(0)
    for gauge, record, months, table in zip(gauges, records, monthly, tables, strict=True):
        coming = known[gauge.id].reindex(table["after"]).to_numpy()
        planted = PLANTED_CORRELATION * coming + random.normal(size=len(table))
        ideas = {"planted": ({"planted": planted}, NEW)}
        if others := [g.id for g in gauges if g.region == gauge.region and g is not gauge]:
            around = known[others].mean(axis=1).reindex(table["start"]).to_numpy()
            ideas["neighbours"] = {"neighbours": around}, replace(NEW, mean=0.02)
        own = gains(months, table, ideas)
        if abs(gauge.lat) < TROPICS and record["end"].iloc[-1].year > int(MJO_FROM) + 3:
            for period, calendar in {"month": "gregorian", "dekad": "dekad"}.items():
                months = to_months(record, calendar)
                table = gather(record, months, indices)
                phases = {name: known_on(table["start"].to_numpy() - 1, mjo[name]) for name in mjo}
                own |= gains(months, table, {f"mjo-{period}": (phases, NEW)}, MJO_FROM)
        found[gauge.region, gauge.id] = own
    by_gauge = pd.DataFrame(found).T
    by_region = by_gauge.groupby(level=0).mean()
    table = by_region.apply(mean_with_interval).T
    return table.assign(gauges=by_gauge.count(), regions=by_region.count()).rename_axis("idea")

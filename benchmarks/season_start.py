"""Can Niño 3.4 forecast the start of a season at the Indonesian gauges?

    python benchmarks/season_start.py DATA

DATA holds `stations`, `network` and `indices`. Two months before a gauge's usual start, the start
is regressed on the last published Niño 3.4, over earlier years only. Skill is the share of the
squared error of the earlier years' mean that this removes.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.forecasting.scores import skill_interval
from lunarbook.outlook.bulletin import season
from lunarbook.reading import ReadOptions
from lunarbook.reading.station_list import read_list

NOTICE = 6  # dasarian before the usual start
SHRINKAGE = 3  # °C², or about four years' worth of an index that says nothing
PLANTED = (0, 2, 4)  # dasarian of delay for each °C, added to the real starts


def errors(record, name, nino, planted):
    """For each year that can be forecast, the squared errors of the regression and of the mean."""
    rain, first_days = season.dekad_rain(record)
    starts = pd.Series(season.yearly_starts(rain, name))
    starts = starts[np.isfinite(starts)]
    offsets = (starts - starts.index).to_numpy()
    for year in range(season.MIN_STARTS, len(starts)):
        notice = int(np.median(offsets[:year])) - NOTICE
        if offsets[year] + season.RUN <= notice:
            continue  # the start was known by then
        issued = first_days[starts.index[: year + 1] + notice]
        index = nino[issued.dt.to_period("M") - 2].to_numpy()
        x, y = index - index[:year].mean(), offsets[: year + 1] + planted * index
        y = y - y[:year].mean()
        slope = x[:year] @ y[:year] / (x[:year] @ x[:year] + SHRINKAGE)
        yield issued.iloc[-1].year, (y[year] - slope * x[year]) ** 2, y[year] ** 2


def main(data):
    indices = pd.read_csv(data / "indices" / "indices.csv")
    nino = indices["nino34"].set_axis(pd.PeriodIndex(indices["month"], freq="M"))
    lists = [read_list(data / folder / "stations.csv") for folder in ("stations", "network")]
    entries = [entry for each in lists for entry in each if entry.cells["country"] == "Indonesia"]
    records = [entry.read(ReadOptions()).record for entry in entries]
    records = [each for each in records if "wet_season_usual" in season.season_starts(each)]
    for name in season.SEASONS:
        for planted in PLANTED:
            rows = [row for record in records for row in errors(record, name, nino, planted)]
            found = skill_interval(pd.DataFrame(rows).groupby(0).sum().to_numpy())
            print(
                f"{name}, {len(rows)} starts at {len(records)} gauges, planted {planted}: "
                f"{found.value:+.2f} ({found.low:+.2f} to {found.high:+.2f})"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Niño 3.4 and the Dipole Mode Index as predictors, from NOAA's files or a user's."""

import logging
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.outlook.evidence import CURRENT_DAYS
from lunarbook.rain.calendars import DAY
from lunarbook.rain.predictors import COLUMNS, Predictors
from lunarbook.reading.fetching import fetch
from lunarbook.reading.small_tables import read_table

NAMES = {"nino34": "Niño 3.4", "dmi": "the Dipole Mode Index"}
# Days from the end of a week or a month until its value is out.
WEEKLY_DELAY = 3
MONTHLY_DELAYS = {"nino34": 10, "dmi": 60}
PSL_DELAY = 85
HALF_WEEK = 3 * DAY
FRESH_SECONDS = 24 * 3600
MAX_ANOMALY = 10
MISSING_UP_TO = -99  # NOAA writes -99.99 or -9999 for a month not yet published
CPC, PSL = "https://www.cpc.ncep.noaa.gov", "https://psl.noaa.gov/data/timeseries/month/data"
log = logging.getLogger("lunarbook")


def _read_cpc_weeks(path: Path) -> pd.DataFrame:
    """Weeks by their Wednesday, then the temperature and anomaly of Niño 1+2, 3, 3.4 and 4."""
    number = r" *-?\d+\.\d"  # a minus sign may be all that parts two numbers
    line = rf"^ *(\d\d[A-Z]{{3}}\d{{4}})(?:{number}){{5}}({number})"
    found = re.findall(line, path.read_text("latin-1"), re.M)
    rows = pd.DataFrame(found, columns=["week", "value"])
    middle = pd.to_datetime(rows["week"], format="%d%b%Y")
    rows = rows.assign(name="nino34", start=middle - HALF_WEEK, end=middle + HALF_WEEK)
    return _checked(rows.assign(known_on=rows["end"] + WEEKLY_DELAY * DAY))


def _read_cpc_dipole(path: Path) -> pd.DataFrame:
    """Year, month, the western and the eastern anomaly, and their difference."""
    line = r"^ *(\d{4}) +(\d\d?) +\S+ +\S+ +(\S+)\s*$"
    found = re.findall(line, path.read_text("latin-1"), re.M)
    rows = [(f"{year}-{month:0>2}", dmi) for year, month, dmi in found]
    return _monthly(pd.DataFrame(rows, columns=["month", "dmi"]), MONTHLY_DELAYS)


def _read_psl(name: str, path: Path) -> pd.DataFrame:
    return _monthly(pd.read_csv(path, header=0, names=["month", name]), {name: PSL_DELAY})


def _read_own(path: Path) -> pd.DataFrame:
    columns = ("month", *NAMES)
    cells = read_table(path, columns)[list(columns)]
    return _monthly(cells.replace(",", ".", regex=True), MONTHLY_DELAYS)


# The promptest first. Each later file fills only the times that those before it do not reach.
READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "wksst9120.for": _read_cpc_weeks,
    "mnth.ersstv6.clim19912020.dmi_current.txt": _read_cpc_dipole,
    "indices.csv": _read_own,
    "nino34.long.anom.csv": partial(_read_psl, "nino34"),
    "dmi.had.long.csv": partial(_read_psl, "dmi"),
}
ADDRESSES = (
    f"{CPC}/data/indices/wksst9120.for",
    f"{CPC}/products/international/ocean_monitoring/indian/IODMI/"
    "mnth.ersstv6.clim19912020.dmi_current.txt",
    f"{PSL}/nino34.long.anom.csv",
    f"{PSL}/dmi.had.long.csv",
)


def load_indices(source: str | Path) -> Predictors | None:
    """The indices from `noaa`, `none`, a file or a folder of files."""
    if source == "none":
        return None
    try:
        tables = _downloaded() if source == "noaa" else _saved(Path(source).expanduser())
    except (LunarbookError, OSError, ValueError) as error:
        raise LunarbookError(
            f"Cannot get the climate indices from {source}: {_reason(error)}. Use --indices none "
            "to forecast without them, or --indices FILE with the columns month, nino34 and dmi."
        ) from error
    spliced = tables[0]
    for rows in tables[1:]:
        reach = spliced.groupby("name")["known_on"].agg(["min", "max"])
        beside = rows.join(reach, on="name")
        reached = beside["known_on"].between(beside["min"], beside["max"])
        spliced = pd.concat([spliced, rows[~reached]])
    return Predictors(spliced.sort_values(["name", "known_on"], ignore_index=True))


def indices_used(indices: Predictors, issued: pd.Timestamp) -> pd.DataFrame:
    """By name, each index's `title`, its last row by a day, and whether a newer is `overdue`."""
    published = indices.rows[indices.rows["known_on"] <= issued]
    last = published.groupby("name").last().reindex(list(NAMES))
    overdue = issued - last["known_on"] > CURRENT_DAYS * DAY
    return last.assign(title=list(NAMES.values()), overdue=overdue)


def warn_if_late(indices: Predictors, issued: pd.Timestamp) -> None:
    """Point out each index that is overdue on the day of issue."""
    for index in indices_used(indices, issued).itertuples():
        if np.isnan(index.value):
            log.warning(
                f"No value of {index.title} was out by {issued:%Y-%m-%d}, so it is left out."
            )
        elif index.overdue:
            log.warning(
                f"The last value of {index.title} came out around {index.known_on:%Y-%m-%d}. It "
                "gets only the weight that so late a value has earned, and none once half a year "
                "overdue."
            )


def _downloaded() -> list[pd.DataFrame]:
    tables, failures = [], []
    for address in ADDRESSES:
        file = address.rpartition("/")[2]
        try:
            tables.append(fetch(file, address, file, READERS[file], FRESH_SECONDS)[0])
        except (LunarbookError, ValueError) as error:
            failures.append((file, error))
    if not tables:
        raise failures[0][1]
    for file, failure in failures:
        log.warning(f"The outlook does without {file}: {_reason(failure)}.")
    return tables


def _saved(path: Path) -> list[pd.DataFrame]:
    if not path.is_dir():
        return [READERS.get(path.name, _read_own)(path)]
    tables = [read(path / file) for file, read in READERS.items() if (path / file).exists()]
    if not tables:
        raise ValueError(f"the folder holds none of {', '.join(READERS)}")
    return tables


def _monthly(table: pd.DataFrame, delays: dict[str, int]) -> pd.DataFrame:
    """The rows of a table that has a column `month` and one for each index."""
    days = pd.to_datetime(table["month"].astype(str), format="ISO8601", errors="coerce")
    months = days.dt.to_period("M")
    if (bad := days.isna() | months.duplicated()).any():
        raise ValueError(
            f"{table['month'][bad].iloc[0]!r} is repeated, or not a month like 2020-01"
        )
    dated = table.assign(start=months.dt.start_time, end=months.dt.end_time.dt.normalize())
    rows = dated.drop(columns="month").melt(["start", "end"], var_name="name")
    delay = pd.to_timedelta(rows["name"].map(delays), "D")
    return _checked(rows.assign(known_on=rows["end"] + delay))


def _checked(rows: pd.DataFrame) -> pd.DataFrame:
    values = rows["value"].replace(["NA", "N/A", "null"], np.nan).astype(float)
    rows = rows.assign(value=values)[values > MISSING_UP_TO]
    if rows.empty or (rows["value"].abs() > MAX_ANOMALY).any():
        raise ValueError(f"it must hold anomalies in °C, between -{MAX_ANOMALY} and {MAX_ANOMALY}")
    return rows[COLUMNS].drop_duplicates(["name", "known_on"], keep="last")


def _reason(error: Exception) -> str:
    return cause_of(error).split(". ")[0].strip(".\n")

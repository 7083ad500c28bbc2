"""Niño 3.4 and the Dipole Mode Index, each value dated by the day of its publication."""

import logging
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.rain.calendars import DAY, day_numbers
from lunarbook.reading.fetching import fetch
from lunarbook.reading.named_columns import rows_by_name

NAMES = {"nino34": "Niño 3.4", "dmi": "the Dipole Mode Index"}
# Days from the middle of a week, or from the end of a month, until its value is out.
WEEKLY_DELAY = 6
MONTHLY_DELAYS = {"nino34": 10, "dmi": 25}
PSL_DELAY = 85
CURRENT_DAYS = 31  # after these, a newer value is overdue
FRESH_SECONDS = 24 * 3600
MAX_ANOMALY = 10
MISSING_UP_TO = -99  # NOAA writes -99.99 or -9999 for a month not yet published
CPC, PSL = "https://www.cpc.ncep.noaa.gov", "https://psl.noaa.gov/data/timeseries/month/data"
OWN_FILE = "indices.csv"
log = logging.getLogger("lunarbook")


def _read_cpc_weeks(path: Path) -> pd.DataFrame:
    """Weeks by their Wednesday, then the temperature and anomaly of Niño 1+2, 3, 3.4 and 4."""
    number = r" *-?\d+\.\d"  # a minus sign may be all that parts two numbers
    line = rf"^ *(\d\d[A-Z]{{3}}\d{{4}})(?:{number}){{5}}({number})"
    rows = pd.DataFrame(re.findall(line, path.read_text("latin-1"), re.M), columns=["week", "sst"])
    published = pd.to_datetime(rows["week"], format="%d%b%Y") + WEEKLY_DELAY * DAY
    return _checked(pd.DataFrame({"nino34": rows["sst"]}).set_index(published))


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
    cells = pd.DataFrame(rows_by_name(path, columns), columns=columns)
    return _monthly(cells.replace(",", ".", regex=True), MONTHLY_DELAYS)


# The promptest first. Each later file fills only the times that those before it do not reach.
READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "wksst9120.for": _read_cpc_weeks,
    "mnth.ersstv6.clim19912020.dmi_current.txt": _read_cpc_dipole,
    OWN_FILE: _read_own,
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


def load_indices(source: str | Path) -> pd.DataFrame | None:
    """The indices by the day of publication, from `noaa`, `none`, a file or a folder of files."""
    if source == "none":
        return None
    try:
        tables = _downloaded() if source == "noaa" else _saved(Path(source).expanduser())
    except (LunarbookError, OSError, ValueError) as error:
        raise LunarbookError(
            f"Cannot get the climate indices from {source}: {_reason(error)}. Use --indices none "
            "to forecast without them, or --indices FILE with the columns month, nino34 and dmi."
        ) from error
    return pd.concat({name: _spliced(tables, name) for name in NAMES}, axis=1, sort=True)


def known_on(days: np.ndarray, index: pd.Series) -> np.ndarray:
    """The latest value published by each day number; empty where a newer one is overdue."""
    published = index.dropna()
    by_day = published.set_axis(day_numbers(published.index))
    return by_day.reindex(days, method="ffill", tolerance=CURRENT_DAYS).to_numpy(float)


def warn_if_late(indices: pd.DataFrame, issued: pd.Timestamp) -> None:
    """Point out each index that is overdue on the day of issue."""
    for name, title in NAMES.items():
        published = indices[name][:issued].last_valid_index()
        if published is None:
            log.warning(f"No value of {title} was out by {issued:%Y-%m-%d}, so it is left out.")
        elif issued - published > CURRENT_DAYS * DAY:
            log.warning(
                f"The last value of {title} came out around {published:%Y-%m-%d}. It gets only "
                "the weight that so late a value has earned, and none once half a year overdue."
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


def _spliced(tables: list[pd.DataFrame], name: str) -> pd.Series:
    spliced = pd.Series([], pd.DatetimeIndex([]), float)
    for values in (table[name].dropna() for table in tables if name in table):
        reached = (values.index >= spliced.index.min()) & (values.index <= spliced.index.max())
        spliced = pd.concat([spliced, values[~reached]])
    return spliced


def _monthly(table: pd.DataFrame, delays: dict[str, int]) -> pd.DataFrame:
    months = pd.to_datetime(table["month"].astype(str), format="ISO8601", errors="coerce")
    if (bad := months.isna() | months.dt.to_period("M").duplicated()).any():
        raise ValueError(
            f"{table['month'][bad].iloc[0]!r} is repeated, or not a month like 2020-01"
        )
    ends = months.dt.normalize() + pd.offsets.MonthEnd(0)
    names = table.columns.drop("month")
    columns = [table[name].set_axis(ends + delays[name] * DAY) for name in names]
    return _checked(pd.concat(columns, axis=1, sort=True))


def _checked(cells: pd.DataFrame) -> pd.DataFrame:
    values = cells.replace(["NA", "N/A", "null"], np.nan).astype(float)
    values = values.mask(values <= MISSING_UP_TO)
    if values.isna().all(axis=None) or (values.abs() > MAX_ANOMALY).any(axis=None):
        raise ValueError(f"it must hold anomalies in °C, between -{MAX_ANOMALY} and {MAX_ANOMALY}")
    return values[~values.index.duplicated(keep="last")]


def _reason(error: Exception) -> str:
    return cause_of(error).split(". ")[0].strip(".\n")

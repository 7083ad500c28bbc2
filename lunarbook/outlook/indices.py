"""Niño 3.4 and the Dipole Mode Index, and what was known of them on a given day."""

from pathlib import Path

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.rain.calendars import DAY
from lunarbook.reading.fetching import fetch
from lunarbook.reading.named_columns import rows_by_name

NOAA_URL = "https://psl.noaa.gov/data/timeseries/month/data"
NOAA_FILES = {"nino34": "nino34.long.anom.csv", "dmi": "dmi.had.long.csv"}
NAMES = {"nino34": "Niño 3.4", "dmi": "the Dipole Mode Index"}
FRESH_SECONDS = 24 * 3600
CARRIED_MONTHS = 3
MAX_ANOMALY = 10


def load_indices(source: str) -> pd.DataFrame | None:
    """The indices by month, from `noaa`, `none`, or a CSV with the columns month, nino34, dmi."""
    if source == "none":
        return None
    try:
        if source == "noaa":
            return pd.concat(map(_from_noaa, NOAA_FILES), axis=1).sort_index()
        columns = ("month", *NAMES)
        cells = pd.DataFrame(rows_by_name(Path(source), columns), columns=columns)
        return _checked(cells.replace(",", ".", regex=True), list(NAMES))
    except (LunarbookError, OSError, ValueError) as error:
        reason = cause_of(error).split(". ")[0].strip(".\n")
        raise LunarbookError(
            f"Cannot get the climate indices from {source}: {reason}. Use --indices none to "
            "forecast without them, or --indices FILE with the columns month, nino34 and dmi."
        ) from error


def known_on(
    days: pd.Series, indices: pd.DataFrame | None, carried: int = CARRIED_MONTHS
) -> np.ndarray:
    """Each index for the last month ended by each day, or up to `carried` months before that."""
    if indices is None:
        return np.full((len(days), len(NAMES)), np.nan)
    last_ended = pd.DatetimeIndex(days + DAY).to_period("M") - 1
    monthly = indices[list(NAMES)].reindex(pd.period_range(last_ended[0] - carried, last_ended[-1]))
    return (monthly.ffill(limit=carried) if carried else monthly).loc[last_ended].to_numpy(float)


def _from_noaa(name: str) -> pd.DataFrame:
    def read(path: Path) -> pd.DataFrame:
        return _checked(pd.read_csv(path, header=0, names=["month", name]), [name])

    file = NOAA_FILES[name]
    return fetch(file, f"{NOAA_URL}/{file}", file, read, FRESH_SECONDS)[0]


def _checked(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    months = pd.to_datetime(table["month"].astype(str), format="ISO8601", errors="coerce")
    if (bad := months.isna() | months.dt.to_period("M").duplicated()).any():
        raise ValueError(
            f"{table['month'][bad].iloc[0]!r} is repeated, or not a month like 2020-01"
        )
    values = table[names].replace(["NA", "N/A", "null"], np.nan).astype(float)
    values = values.set_index(months.dt.to_period("M")).sort_index()
    values = values.mask(values <= -99)  # NOAA writes -99.99 or -9999 for a month not yet published
    if values.isna().all(axis=None) or (values.abs() > MAX_ANOMALY).any(axis=None):
        raise ValueError(f"it must hold anomalies in °C, between -{MAX_ANOMALY} and {MAX_ANOMALY}")
    return values

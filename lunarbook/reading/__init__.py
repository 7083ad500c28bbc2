"""From a file to a record."""

from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from lunarbook.files import DATA
from lunarbook.options import Options
from lunarbook.records import Station, daily_record


class ReadOptions(Options):
    """What a file may leave open."""

    lat: float | None = Field(None, ge=-90, le=90, description="Latitude, in degrees north.")
    lon: float | None = Field(None, ge=-180, le=360, description="Longitude, in degrees east.")


def read_station(station: str | Path, **options: Any) -> Station:
    """Read a bundled station or a date-and-rain CSV."""
    given = ReadOptions(**options)
    if station in ("bogor", "jakarta"):
        record = pd.read_csv(DATA / f"{station}.csv", parse_dates=["start", "end"])
        lat, lon = {"bogor": (-6.7, 106.933), "jakarta": (-6.156, 106.84)}[str(station)]
        return Station(str(station).title(), record, (), lat, lon)
    rain = pd.read_csv(station, parse_dates=["date"], index_col="date")["rain_mm"]
    return Station(Path(station).stem.title(), daily_record(rain), (), given.lat, given.lon)

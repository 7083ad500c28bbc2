"""Records from NOAA and NASA."""

import math
import re
from dataclasses import replace
from datetime import date
from functools import partial

from lunarbook.errors import LunarbookError
from lunarbook.rain.records import Station
from lunarbook.reading.fetching import fetch
from lunarbook.reading.notes import option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.route import read_path

GHCN_URL = "https://www.ncei.noaa.gov/data/global-historical-climatology-network-daily/access"
POWER_URL = "https://power.larc.nasa.gov/api/temporal/daily/point"


def read_download(station: str, options: ReadOptions) -> Station:
    """Read `ghcn:ID` or `power:LAT,LON`."""
    name, url = _address(station)
    file = f"{re.sub(r'[ ,]+', '_', name)}.csv"
    read = partial(read_path, name=name, options=options)
    found, day = fetch(station, url, file, read, keep_seconds=0 if options.refresh else math.inf)
    note = f"Downloaded on {day}. Set {option('refresh')} to download it again."
    name = f"{name} (modelled)" if url.startswith(POWER_URL) else found.name
    return replace(found, name=name, notes=(*found.notes, note))


def _address(station: str) -> tuple[str, str]:
    if match := re.fullmatch(r"ghcn: ?(?:ghcnd:)?([A-Z]{2}[A-Z0-9-]{9})", station, re.I | re.A):
        return match[1].upper(), f"{GHCN_URL}/{match[1].upper()}.csv"
    degrees = r" ?([-+]?\d{1,3}(?:\.\d+)?) ?"
    if match := re.fullmatch(f"power:{degrees},{degrees}", station, re.I):
        lat, lon = float(match[1]), float(match[2])
        if abs(lat) <= 90 and abs(lon) <= 180:
            return f"NASA POWER {lat:g}, {lon:g}", (
                f"{POWER_URL}?parameters=PRECTOTCORR&community=RE&latitude={lat:.4f}"
                f"&longitude={lon:.4f}&start=19810101&end={date.today():%Y%m%d}&format=CSV"
            )
    raise LunarbookError(
        f"{station!r} is not a download. Use an 11-character ID, as in ghcn:USW00094728, or a "
        "latitude (-90 to 90) and longitude (-180 to 180), as in power:-6.6,106.8."
    )

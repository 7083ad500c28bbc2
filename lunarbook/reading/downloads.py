"""Fetch and cache a record from NOAA or NASA."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path

from lunarbook.errors import LunarbookError
from lunarbook.files import cache_folder, replacing
from lunarbook.reading.cells import MAX_FILE_BYTES, MB
from lunarbook.reading.options import option
from lunarbook.records import Station

GHCN_URL = "https://www.ncei.noaa.gov/data/global-historical-climatology-network-daily/access"
POWER_URL = "https://power.larc.nasa.gov/api/temporal/daily/point"
TIMEOUT_SECONDS = (10, 120)  # to connect, and between bytes: POWER computes before it replies
RETRIES = 3
BACKOFF_SECONDS = 1.0


def download(station: str, refresh: bool, read: Callable[[Path, str], Station]) -> Station:
    """Read `ghcn:ID` or `power:LAT,LON`. A reply enters the cache only once it has been read."""
    name, url = _address(station)
    path = cache_folder() / "downloads" / f"{re.sub(r'[ ,]+', '_', name)}.csv"
    if refresh or not path.is_file():
        body = fetch(station, url)
        with replacing(path) as draft:
            draft.write_bytes(body)
            try:
                found = read(draft, name)
            except LunarbookError as error:
                raise LunarbookError(f"The reply has no rain readings to use. {error}") from error
    else:
        found = read(path, name)
    day = date.fromtimestamp(path.stat().st_mtime)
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


def fetch(station: str, url: str) -> bytes:
    """The body of a reply, with time-outs, retries and a limit on its size."""
    import requests
    from requests.adapters import HTTPAdapter, Retry

    retry = Retry(
        RETRIES,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        respect_retry_after_header=False,  # it may ask for hours
    )
    body = bytearray()
    try:
        with requests.Session() as session:
            session.mount(url, HTTPAdapter(max_retries=retry))
            with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as reply:
                for chunk in reply.iter_content(MB):
                    body += chunk
                    if len(body) > MAX_FILE_BYTES:
                        raise LunarbookError(
                            f"{station} is past the limit of {MAX_FILE_BYTES // MB} MB."
                        )
    except requests.RequestException as error:
        raise LunarbookError(
            f"The download of {station} failed or was cut off ({type(error).__name__}). Check "
            f"the connection and try again, or save {url} and read that file."
        ) from error
    if reply.status_code == 404:
        raise LunarbookError(f"The service has no record {station} (HTTP 404). Check the ID.")
    is_page = body.lstrip().startswith(b"<")
    if not reply.ok or is_page:
        said = (
            "a web page" if is_page else repr(" ".join(body[:300].decode(errors="replace").split()))
        )
        raise LunarbookError(
            f"The service answered {station} with HTTP {reply.status_code} and {said}, not with "
            "data. Try again later."
        )
    return bytes(body)

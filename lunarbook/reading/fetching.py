"""Downloads: their addresses, and fetching them with time-outs, retries and a limit on size."""

import logging
import re
import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TypeVar

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.files import cache_folder, write_file
from lunarbook.reading.sheets import MAX_FILE_BYTES, MB

GHCN_URL = "https://www.ncei.noaa.gov/data/global-historical-climatology-network-daily/access"
POWER_URL = "https://power.larc.nasa.gov/api/temporal/daily/point"
TIMEOUT_SECONDS = (10, 120)  # to connect, and between bytes: POWER computes before it replies
RETRIES = 3
BACKOFF_SECONDS = 1.0
Content = TypeVar("Content")


def address_of(station: str) -> tuple[str, str]:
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


def fetch(
    what: str, url: str, file: str, read: Callable[[Path], Content], keep_seconds: float
) -> tuple[Content, date]:
    """What `read` makes of a download, and the day it was fetched. Messages call it `what`.

    A reply enters the cache, as `file`, only once it has been read.
    """
    path = cache_folder() / "downloads" / file
    if path.is_file() and abs(time.time() - path.stat().st_mtime) < keep_seconds:
        return read(path), date.fromtimestamp(path.stat().st_mtime)
    body = _body(what, url)
    with tempfile.TemporaryDirectory() as scratch:
        write_file(draft := Path(scratch, path.name), body)
        with errors_in(f"The reply for {what} cannot be used"):
            content = read(draft)
    try:
        write_file(path, body)
    except LunarbookError as error:
        logging.getLogger("lunarbook").warning(f"The download is not kept. {error}")
    return content, date.today()


def _body(what: str, url: str) -> bytes:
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
            for scheme in ("http://", "https://"):  # a redirect may lead to any address
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as reply:
                for chunk in reply.iter_content(MB):
                    body += chunk
                    if len(body) > MAX_FILE_BYTES:
                        raise LunarbookError(
                            f"{what} is past the limit of {MAX_FILE_BYTES // MB} MB."
                        )
    except requests.RequestException as error:
        raise LunarbookError(
            f"The download of {what} failed or was cut off ({type(error).__name__}). Check "
            f"the connection and try again, or save {url} and read that file."
        ) from error
    if reply.status_code == 404:
        raise LunarbookError(f"The service has no record {what} (HTTP 404). Check the ID.")
    is_page = body.lstrip().startswith(b"<")
    if not reply.ok or is_page:
        words = " ".join(body[:300].decode(errors="replace").split())
        said = "a web page" if is_page else repr(words)
        raise LunarbookError(
            f"The service answered {what} with HTTP {reply.status_code} and {said}, not with "
            "data. Try again later."
        )
    return bytes(body)

"""All that a chapter's page depends on, so that an unchanged chapter need not run again."""

import hashlib
from collections.abc import Iterable
from datetime import date
from importlib.metadata import distributions
from pathlib import Path

import joblib

from lunarbook.files import DATA, PACKAGE
from lunarbook.publishing.privacy import named_files
from lunarbook.rain.records import Station
from lunarbook.running.parcel import Parcel
from lunarbook.settings import Parameters


def circumstances(settings: Parameters, station: Station) -> str:
    """A hash of everything but the notebook itself."""
    # The station counts as it was read, and the user's models as the cache of fits sees them.
    paths = named_files(dict(settings) | {"station": None, "models": None}).values()
    users_files = [file for path in paths for file in (path, *path.rglob("*"))]
    # Pages are made anew from a stored run, so the code that makes them does not count.
    code = [path for path in PACKAGE.rglob("*.py") if path.parent != Path(__file__).parent]
    return joblib.hash(
        {
            "settings": Parcel.of(dict(settings.portable())).key,
            "station": station,
            "downloaded indices": _downloaded_indices(settings),
            "files": _digests([*users_files, *code, *DATA.rglob("*")]),
            "libraries": sorted({f"{one.name} {one.version}" for one in distributions()}),
            "today": date.today(),  # the default day of issue
        }
    )


def _downloaded_indices(settings: Parameters) -> object:
    if settings.indices != "noaa":
        return None
    from lunarbook.outlook.indices import load_indices

    return load_indices("noaa")


def _digests(paths: Iterable[Path]) -> list[tuple[str, str]]:
    files = (path for path in paths if path.is_file())
    return sorted((path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files)

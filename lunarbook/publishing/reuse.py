"""All that a chapter's page depends on, so that an unchanged chapter need not run again."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import date
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import joblib

from lunarbook.files import DATA, PACKAGE
from lunarbook.publishing.privacy import named_files
from lunarbook.rain.records import Station


def circumstances(parameters: Mapping[str, Any], station: Station) -> str:
    """A hash of everything but the notebook itself."""
    users_files = []
    for path in named_files({**parameters, "station": None}).values():
        # A model's file may import its neighbours.
        users_files += (
            path.parent.glob("*.py") if path.suffix == ".py" else [path, *path.rglob("*")]
        )
    # Pages are made anew from a stored run, so the code that makes them does not count.
    code = [path for path in PACKAGE.rglob("*.py") if path.parent != Path(__file__).parent]
    return joblib.hash(
        {
            "parameters": dict(parameters),
            "station": station,
            "downloaded indices": _downloaded_indices(parameters),
            "files": _digests([*users_files, *code, *DATA.rglob("*")]),
            "libraries": sorted(f"{one.name} {one.version}" for one in distributions()),
            "today": date.today(),  # the default day of issue
        }
    )


def _downloaded_indices(parameters: Mapping[str, Any]) -> object:
    if parameters.get("indices") != "noaa":
        return None
    from lunarbook.outlook import load_indices

    return load_indices("noaa")


def _digests(paths: Iterable[Path]) -> list[tuple[str, str]]:
    files = (path for path in paths if path.is_file())
    return sorted((path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files)

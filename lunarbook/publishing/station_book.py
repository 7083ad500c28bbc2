"""A whole book for one station, as a folder that can be sent to a colleague."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from lunarbook.errors import LunarbookError, TooCoarseError
from lunarbook.files import RESOURCES, locked, refuse_strangers, write_file, write_files
from lunarbook.forecasting.backtesting import first_test_day
from lunarbook.forecasting.models import require_used
from lunarbook.forecasting.own import as_text
from lunarbook.networks.design import NETWORKS
from lunarbook.publishing.chapters import BOOK, run_chapters
from lunarbook.rain.months import to_months
from lunarbook.reading.station import StationLike
from lunarbook.settings import Parameters

WRITTEN = ".lunarbook-files.json"


def build_book(station: StationLike, folder: str | Path, **parameters: Any) -> Path:
    """Build the whole book for a station, and return the path of its front page."""
    folder = Path(folder)
    refuse_strangers([folder / "index.html"], is_ours=_written(folder).__contains__)
    with tempfile.TemporaryDirectory() as scratch:
        parameters = _for_papermill({"station": station, **parameters}, Path(scratch))
        _refuse_before_any_work(Parameters(**parameters | {"issued": None}))
        book = Path(scratch) / "book"
        shutil.copytree(BOOK, book, ignore=shutil.ignore_patterns("chapters", "_build"))
        run_chapters(book, parameters | {"refresh": False})  # it was downloaded just above
        deliver(_write_pages(book), folder)
    return folder / "index.html"


def deliver(site: Path, folder: Path) -> None:
    """Put a built book into a user's folder. Replace the last book's files, and no others."""
    built = filter(Path.is_file, site.rglob("*"))
    new = {folder / path.relative_to(site): path.read_bytes() for path in built}
    with locked(folder):
        old = _written(folder)
        refuse_strangers(new, is_ours=old.__contains__)
        # The list goes first and names both books, so that a killed run leaves no strangers.
        write_files({folder / WRITTEN: _listing(folder, old | set(new))} | new)
        for path in old - set(new):
            path.unlink(missing_ok=True)
        write_file(folder / WRITTEN, _listing(folder, set(new)))


def _written(folder: Path) -> set[Path]:
    try:
        paths = {folder / name for name in json.loads((folder / WRITTEN).read_bytes())}
    except (OSError, ValueError):
        return set()
    # A book may come from someone else, so its list is not trusted beyond its own folder.
    return {path for path in paths if path.resolve().is_relative_to(folder.resolve())}


def _listing(folder: Path, paths: set[Path]) -> bytes:
    names = sorted(path.relative_to(folder).as_posix() for path in paths)
    return json.dumps(names, indent=0).encode()


def _for_papermill(parameters: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    """A notebook takes plain values only, so a table or a function goes by way of a file."""
    plain = {
        key: one.item() if isinstance(one, np.generic) else one for key, one in parameters.items()
    }
    plain |= {key: str(value) for key, value in plain.items() if isinstance(value, Path)}
    plain |= {key: f"{value:%Y-%m-%d}" for key, value in plain.items() if isinstance(value, date)}
    if isinstance(table := plain["station"], pd.Series | pd.DataFrame):
        plain["station"] = str(scratch / "station.csv")
        table.to_csv(plain["station"], index=not isinstance(table.index, pd.RangeIndex))
    if "models" in plain:
        plain["models"] = as_text(Parameters(**plain).models, scratch)
    return plain


def _refuse_before_any_work(settings: Parameters) -> None:
    """Refuse an option that reaches nothing, and a record too short for a hindcast."""
    require_used(settings, ["gru", *settings.models], untuned=NETWORKS)  # two chapters tune these
    record = settings.read(settings.station).record
    with suppress(TooCoarseError):  # totals of another calendar's months
        first_test_day(to_months(record, "gregorian"))


def _write_pages(book: Path) -> Path:
    config = yaml.safe_load((RESOURCES / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["config"]["lunarbook_parameters"] = {}
    # A chapter that the record cannot support has none of the headings that others link to.
    config["sphinx"]["config"]["suppress_warnings"] = ["myst.xref_missing"]
    (book / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    sphinx = subprocess.run([*command, "build", "-W", book], capture_output=True, text=True)
    if sphinx.returncode:
        raise LunarbookError(f"Jupyter Book could not write the pages:\n{sphinx.stderr}")
    return book / "_build" / "html"

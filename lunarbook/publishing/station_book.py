"""A whole book for one station, as a folder that can be sent to a colleague."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from lunarbook.errors import LunarbookError, TooCoarseError
from lunarbook.files import RESOURCES
from lunarbook.forecasting.backtesting import first_test_day
from lunarbook.forecasting.model_files import as_text
from lunarbook.publishing.chapters import BOOK, run_chapters
from lunarbook.publishing.delivery import deliver, refuse_strangers
from lunarbook.rain.months import to_months
from lunarbook.settings import Parameters

DAYS = ("start", "end", "issued")


def write_book(parameters: Mapping[str, Any], folder: Path) -> Path:
    """Build in a scratch folder, then move the pages into `folder`. Returns the front page."""
    refuse_strangers(folder, {"index.html"})
    with tempfile.TemporaryDirectory() as scratch:
        parameters = _for_papermill(parameters, Path(scratch))
        _refuse_a_short_record(Parameters(**parameters))
        book = Path(scratch) / "book"
        shutil.copytree(BOOK, book, ignore=shutil.ignore_patterns("chapters", "_build"))
        run_chapters(book, parameters | {"refresh": False})  # it was downloaded just above
        site = _write_pages(book)
        try:
            deliver(site, folder)
        except OSError as error:
            raise LunarbookError(f"Cannot write the book into {folder}: {error}.") from error
    return folder / "index.html"


def _for_papermill(parameters: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    """A notebook takes plain values only, so a table or a function goes by way of a file."""
    plain = dict(parameters)
    plain |= {key: str(value) for key, value in plain.items() if isinstance(value, Path)}
    if isinstance(table := plain["station"], pd.Series | pd.DataFrame):
        plain["station"] = str(scratch / "station.csv")
        table.to_csv(plain["station"], index=not isinstance(table.index, pd.RangeIndex))
    settings = Parameters(**plain)
    plain |= {key: getattr(settings, key) for key in DAYS if key in plain}
    if "models" in plain:
        plain["models"] = as_text(settings.models, scratch)
    return plain


def _refuse_a_short_record(settings: Parameters) -> None:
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

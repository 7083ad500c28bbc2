"""A whole book for one station, as a folder that can be sent to a colleague."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES
from lunarbook.forecasting.backtest import first_test_day
from lunarbook.publishing.chapters import run_chapters
from lunarbook.publishing.delivery import deliver, refuse_strangers
from lunarbook.rain.months import in_calendars, shared_span
from lunarbook.settings import Parameters


def write_book(parameters: Mapping[str, Any], folder: Path) -> Path:
    """Build in a scratch folder, then move the pages into `folder`. Returns the front page."""
    settings = Parameters(**parameters)
    first_test_day(in_calendars(shared_span(settings.read(settings.station).record)))  # fail early
    refuse_strangers(folder, {"index.html"})
    with tempfile.TemporaryDirectory() as scratch:
        book = Path(scratch) / "book"
        shutil.copytree(RESOURCES / "book", book, ignore=shutil.ignore_patterns("chapters"))
        config = yaml.safe_load((RESOURCES / "_config.yml").read_text(encoding="utf-8"))
        config["sphinx"]["config"]["lunarbook_parameters"] = {}
        (book / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
        run_chapters(book, {**parameters, "refresh": False})  # it was downloaded just above
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        sphinx = subprocess.run([*command, "build", "-W", book], capture_output=True, text=True)
        if sphinx.returncode:
            raise LunarbookError(f"Jupyter Book could not write the pages:\n{sphinx.stderr}")
        try:
            deliver(book / "_build" / "html", folder)
        except OSError as error:
            raise LunarbookError(f"Cannot write the book into {folder}: {error}.") from error
    return folder / "index.html"

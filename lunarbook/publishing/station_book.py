"""A whole book for one station, as a folder that can be sent to a colleague."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from lunarbook.backtest import first_test_day
from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES, replacing
from lunarbook.months import in_calendars, shared_span
from lunarbook.publishing.chapters import NOTEBOOKS, run_chapters
from lunarbook.settings import Parameters

WRITTEN = ".lunarbook-files.json"


def write_book(parameters: Mapping[str, Any], folder: Path) -> Path:
    """Build in a scratch folder, then move the pages into `folder`. Returns the front page."""
    settings = Parameters(**parameters)
    first_test_day(in_calendars(shared_span(settings.read(settings.station).record)))  # fail early
    _refuse_strangers(folder, {"index.html"})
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
            _install(book / "_build" / "html", folder)
        except OSError as error:
            raise LunarbookError(f"Cannot write the book into {folder}: {error}.") from error
    return folder / "index.html"


def copy_notebooks(folder: Path) -> None:
    """Copy out the chapters, for papermill or Jupyter. An edited copy is never replaced."""
    copies = {folder / path.name: path.read_bytes() for path in NOTEBOOKS.glob("*.*")}
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise LunarbookError(f"{copy} exists and differs. Move it, or choose another folder.")
    for copy, content in copies.items():
        with replacing(copy) as draft:
            draft.write_bytes(content)


def _install(site: Path, folder: Path) -> None:
    """Replace the last book's files, and no others."""
    new = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder / ".lunarbook.lock"),
        tempfile.TemporaryDirectory(dir=folder, prefix=".lunarbook-") as staging,
    ):
        _refuse_strangers(folder, new)
        # Copying first means that a full disk is met while the last book is still whole.
        shutil.copytree(site, staging, dirs_exist_ok=True)
        old = _written(folder)
        _record(folder, old | new)
        for name in new:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).replace(folder / name)
        for name in old - new:
            (folder / name).unlink(missing_ok=True)
        _record(folder, new)


def _refuse_strangers(folder: Path, names: set[str]) -> None:
    if folder.is_file():
        raise LunarbookError(f"{folder} is a file. Give a folder for the book.")
    for name in sorted(names - _written(folder)):
        if (folder / name).exists():
            raise LunarbookError(
                f"{folder / name} was not written by lunarbook, and the book would replace it. "
                "Move it, or choose another folder."
            )


def _written(folder: Path) -> set[str]:
    try:
        names = json.loads((folder / WRITTEN).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return set()
    # A book may come from someone else, so its list is not trusted beyond its own folder.
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}


def _record(folder: Path, names: set[str]) -> None:
    with replacing(folder / WRITTEN) as draft:
        draft.write_text(json.dumps(sorted(names), indent=0), encoding="utf-8")

"""Put a built book into a user's folder, and touch nothing else there."""

import json
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

from lunarbook.errors import LunarbookError
from lunarbook.files import write_file

WRITTEN = ".lunarbook-files.json"


def deliver(site: Path, folder: Path) -> None:
    """Replace the last book's files, and no others."""
    new = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    folder.mkdir(parents=True, exist_ok=True)
    with (
        FileLock(folder / ".lunarbook.lock"),
        tempfile.TemporaryDirectory(dir=folder, prefix=".lunarbook-") as staging,
    ):
        refuse_strangers(folder, new)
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


def refuse_strangers(folder: Path, names: set[str]) -> None:
    """Stop if one of these files exists and no earlier book wrote it."""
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
    write_file(folder / WRITTEN, json.dumps(sorted(names), indent=0).encode())

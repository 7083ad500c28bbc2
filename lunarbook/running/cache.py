"""Results on disk, each under its job's key. A run never depends on the cache's working."""

import gzip
import hashlib
import logging
import os
import pickle
import zlib
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib

from lunarbook.errors import LunarbookError
from lunarbook.files import PACKAGE, cache_folder, write_file

MAX_BYTES = 1_000_000_000
FOLDERS = 256  # one for each first two digits of a key
BLOCK_BYTES = 4096  # what the smallest file takes on a disk
LIBRARIES = ["astronomy-engine", "hijridate", "keras", "numpy", "pandas", "scipy"]
LIBRARIES += ["scoringrules", "statsmodels", "tensorflow", "tensorflow-cpu"]
COMPUTE_NOTHING = {"bulletin", "cli.py", "pages", "publishing", "resources"}


def versions() -> dict[str, str]:
    """The versions of the installed libraries that results depend on."""
    installed = [name for name in LIBRARIES if any(metadata.distributions(name=name))]
    return {name.removesuffix("-cpu"): metadata.version(name) for name in installed}


@cache
def fingerprint() -> str:
    """A hash of those versions, and of all the package's code that computes."""
    paths = sorted(path.relative_to(PACKAGE).parts for path in PACKAGE.rglob("*.py"))
    computing = [parts for parts in paths if COMPUTE_NOTHING.isdisjoint(parts)]
    texts = [PACKAGE.joinpath(*parts).read_text("utf-8") for parts in computing]
    return hashlib.sha1(repr((texts, versions())).encode()).hexdigest()


def key_of(job: object) -> str:
    """A hash of a job's data, the names of its functions, and the `fingerprint`."""
    return joblib.hash((job, fingerprint()), hash_name="sha1")


def entry_for(key: str) -> Path:
    """The file that holds, or will hold, a job's result."""
    return cache_folder() / "fits" / key[:2] / f"{key}.gz"


def load(key: str) -> Any:
    """The stored result, or None if it is absent or fails gzip's checksum."""
    entry = entry_for(key)
    try:
        result = pickle.loads(gzip.decompress(entry.read_bytes()))
    except (OSError, EOFError, zlib.error):
        return None
    with suppress(OSError):
        os.utime(entry)  # marks it as lately used
    return result


def store(key: str, result: object) -> bool:
    """Keep a result, or say why not and return False."""
    entry = entry_for(key)
    try:
        write_file(entry, gzip.compress(pickle.dumps(result), compresslevel=1))
    except LunarbookError:
        logging.getLogger("lunarbook").warning(
            f"Cannot write to the cache in {cache_folder()}, so this work will not be kept for "
            "the next run. Free some space, or set LUNARBOOK_CACHE to another folder."
        )
        return False
    with suppress(OSError):  # another run is trimming the same folder
        _trim(entry.parent)
    return True


def _trim(folder: Path) -> None:
    """Delete the entries unused for longest. Keys are random, so each folder has an equal share."""
    entries = [entry for entry in os.scandir(folder) if entry.name.endswith(".gz")]
    newest, *older = sorted(entries, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    size = newest.stat().st_size
    for entry in older:
        size += max(entry.stat().st_size, BLOCK_BYTES)
        if size > MAX_BYTES / FOLDERS:
            Path(entry).unlink()

"""Results on disk, keyed on a job's data, settings and seed, and on the code that runs it."""

import gzip
import pickle
import zlib
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from lunarbook.files import PACKAGE, cache_folder, write_file

NUMERICAL_LIBRARIES = ("tensorflow", "numpy", "scipy", "pandas", "statsmodels", "hijridate")


def versions() -> dict[str, str]:
    """The versions of the libraries that results depend on."""
    return {name: version(name) for name in NUMERICAL_LIBRARIES}


@cache
def code_fingerprint() -> str:
    """A hash of the package's source and of its numerical libraries' versions."""
    sources = {
        path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
        for path in PACKAGE.rglob("*.py")
        if "resources" not in path.relative_to(PACKAGE).parts
    }
    return joblib.hash((sources, versions()))


def entry_for(job: object) -> Path:
    """The file that holds, or will hold, a job's result."""
    key = joblib.hash((code_fingerprint(), job), hash_name="sha1")
    return cache_folder() / "fits" / key[:2] / f"{key}.gz"


def load(entry: Path) -> Any:
    """The stored result, or None if it is absent or fails gzip's checksum."""
    try:
        return pickle.loads(gzip.decompress(entry.read_bytes()))
    except (OSError, EOFError, zlib.error):
        return None


def store(entry: Path, result: object) -> None:
    """Keep a result."""
    write_file(entry, gzip.compress(pickle.dumps(result), compresslevel=1))

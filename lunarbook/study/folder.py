"""Writing a study's folder, which may hold an earlier study and the user's own files."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv, replacing
from lunarbook.study.results import FORMAT, MANIFEST, Results

SCORE_DIGITS, PLACE_DIGITS = 4, 10


def earlier_study(folder: Path, tables: Iterable[str]) -> Results | None:
    """The study in the folder, if any. Refuses where a table would replace a stranger's file."""
    try:
        earlier = Results(folder)
    except LunarbookError as error:
        if (folder / MANIFEST).exists():
            raise LunarbookError(f"{error} Its {MANIFEST} would be lost.") from None
        earlier = None
    for name in tables:
        path = folder / f"{name}.csv"
        if path.exists() and not (earlier and _wrote(earlier, path)):
            raise LunarbookError(
                f"{path} is not as `lunarbook study` wrote it, and would be lost. "
                "Move it away, or write to another folder."
            )
    return earlier


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame], about: dict) -> None:
    """Write the tables and the manifest, all or none. The study's other tables stay in it."""
    earlier = earlier_study(folder, tables)
    texts = {}
    for name, table in tables.items():
        digits = PLACE_DIGITS if name == "gauges" else SCORE_DIGITS
        texts[name] = as_csv(table.infer_objects(), digits=digits)  # joined rows lose their types
    hashes = _hashes(earlier) if earlier else {}
    hashes |= {name: _sha256(text.encode()) for name, text in texts.items()}
    manifest = {"format": FORMAT, **about, "tables_sha256": dict(sorted(hashes.items()))}
    files = {f"{name}.csv": text for name, text in texts.items()}
    files[MANIFEST] = json.dumps(manifest, indent=2) + "\n"
    with ExitStack() as all_or_none:
        for name, text in files.items():
            all_or_none.enter_context(replacing(folder / name)).write_bytes(text.encode())


def _hashes(study: Results) -> dict[str, str]:
    """The hash of each table. Format 1 kept none, so its tables are known by their first column."""
    if study.format > 1:
        return dict(study.manifest["tables_sha256"])
    paths = [study.folder / f"{name}.csv" for name in study.tables]
    contents = {path.stem: path.read_bytes() for path in paths if path.is_file()}
    return {name: _sha256(text) for name, text in contents.items() if text.startswith(b"station")}


def _wrote(study: Results, path: Path) -> bool:
    return path.is_file() and _hashes(study).get(path.stem) == _sha256(path.read_bytes())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()  # git may change line ends

"""Where the project's files are, and how to write one safely."""

import io
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs

from lunarbook.errors import LunarbookError, cause_of

PACKAGE = Path(__file__).parent
# A wheel carries the book, notebooks and data inside the package; a checkout, beside it.
RESOURCES = PACKAGE / "resources" if (PACKAGE / "resources").is_dir() else PACKAGE.parent
DATA = RESOURCES / "data"
WORKBOOK = ".xlsx"
FORMULA = r"^([=+\-@\t\r])"
SEPARATORS = dict.fromkeys((".csv", ".txt", ".dat", ".out", ""), ",") | {".tsv": "\t"}
INPUT_OPTIONS = ("station", "indices", "calendar", "challenger", "predictors")
OUTPUT_OPTIONS = ("output", "scores")


def cache_folder() -> Path:
    """The folder of cached fits and downloads. `LUNARBOOK_CACHE` moves it."""
    return Path(os.environ.get("LUNARBOOK_CACHE") or platformdirs.user_cache_dir("lunarbook"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft that becomes `path` on success, so that no reader sees half a file."""
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LunarbookError(
            f"Cannot write {path}: {cause_of(error)}. Free some space or use another place."
        ) from error


def write_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    """Refuse to write over a file that is being read. Inputs that are not paths are passed over."""
    paths = [source for source in inputs if isinstance(source, str | Path)]
    sources = {os.path.realpath(Path(path).expanduser()) for path in paths}
    for output in outputs:
        place = Path(os.path.realpath(output))
        if place.is_file() and sources & {str(path) for path in (place, *place.parents)}:
            raise LunarbookError(
                f"{output} is part of the input, and would be lost. Write elsewhere."
            )


def as_csv(table: pd.DataFrame, header: bool = True, digits: int = 10, separator: str = ",") -> str:
    """A table as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    text = {
        name: column.str.replace(FORMULA, r"'\1", regex=True)
        for name, column in table.select_dtypes("str").items()
    }
    tidy = table.assign(**text).rename(columns=lambda name: re.sub(FORMULA, r"'\1", str(name)))
    return tidy.to_csv(
        sep=separator, index=False, header=header, float_format=f"%.{digits}g", lineterminator="\n"
    )


def check_ending(path: Path) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    if path.suffix.lower() not in (WORKBOOK, *SEPARATORS):
        raise LunarbookError(
            f"Cannot write a table as {path.suffix}. End the name {path.name!r} with .csv, "
            f".tsv, .txt or {WORKBOOK}."
        )


def check_tables(options: Mapping[str, Any]) -> None:
    """Refuse, before any work, a table that could not be written or would replace an input."""
    outputs = [Path(options[name]) for name in OUTPUT_OPTIONS if options.get(name)]
    for output in outputs:
        check_ending(output)
    spare_inputs(outputs, [options.get(name) for name in INPUT_OPTIONS])
    if len({output.resolve() for output in outputs}) < len(outputs):
        raise LunarbookError("The forecasts and the scores need a file each. Give two names.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table as text or as a workbook, as the name's ending says."""
    check_ending(path)
    ending = path.suffix.lower()
    if ending != WORKBOOK:
        write_file(path, as_csv(table, separator=SEPARATORS[ending]).encode())
        return
    workbook = io.BytesIO()
    text_stays_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(
        workbook, "xlsxwriter", datetime_format="yyyy-mm-dd", engine_kwargs=text_stays_text
    ) as writer:
        table.to_excel(writer, sheet_name="lunarbook", index=False, freeze_panes=(1, 0))
        writer.sheets["lunarbook"].autofit()
    write_file(path, workbook.getvalue())

"""Small tables that are not rain, such as a list of stations, found by their column names."""

import re
from pathlib import Path

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.reading.cells import sheets

MAX_BYTES = 20_000_000


def rows_by_name(path: Path, needed: tuple[str, ...]) -> list[dict[str, str]]:
    """The filled cells of each row below the header that has the needed names, in lower case."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise LunarbookError(f"{path.name} is past the limit of {MAX_BYTES // 10**6} MB.")
        candidates = (sheet for mark in ",;\t" for sheet in sheets(path.name, path, mark))
        for sheet in candidates:
            rows = ([cell.strip() for cell in row] for row in sheet.rows)
            headers = ([re.sub("[ -]", "_", cell.lower()) for cell in row] for row in rows)
            if header := next((row for row in headers if set(needed) <= set(row)), None):
                return [_by_name(header, row) for row in rows if any(row)]
    except OSError as error:
        raise LunarbookError(f"Cannot read {path}: {cause_of(error)}.") from error
    raise LunarbookError(f"{path.name} needs a header with the columns {', '.join(needed)}.")


def _by_name(header: list[str], row: list[str]) -> dict[str, str]:
    if any(row[len(header) :]):
        raise LunarbookError(f"The row {row} has too many cells. Put quotes around commas.")
    return {name: cell for name, cell in zip(header, row, strict=False) if name and cell}

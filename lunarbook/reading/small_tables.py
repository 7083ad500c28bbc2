"""Small tables that are not rain, such as a user's calendar, found by their column names."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError, cause_of, errors_in
from lunarbook.rain.calendars import Calendar, is_built_in, unknown_calendar
from lunarbook.reading.dates import read_days
from lunarbook.reading.sheets import MB, kind_of, sheets

MAX_BYTES = 20 * MB
SURPLUS = ""  # the column of the cells that lie beyond the header
SHORTEST_DAYS, LONGEST_DAYS = 5, 62  # a longer month is more likely a missing row


class NoSuchTableError(LunarbookError):
    """The file holds no small table with the columns that were asked for."""


def read_table(path: Path, *headers: tuple[str, ...], keep_long: bool = False) -> pd.DataFrame:
    """The text below the first header that has all the names of one of `headers`.

    Names are in lower case, and empty cells are NaN. A row with too many cells is an error,
    unless `keep_long` puts them in the column `SURPLUS`.
    """
    for rows in _ways_to_split(path):
        for row in rows:
            names = [re.sub("[ -]", "_", cell.lower()) for cell in row]
            if any(set(needed) <= set(names) for needed in headers):
                return _by_name(path.name, names, list(filter(any, rows)), keep_long)
    choices = "; or ".join(", ".join(needed) for needed in headers)
    raise NoSuchTableError(f"{path.name} needs a header with the columns {choices}.")


def _ways_to_split(path: Path) -> Iterator[Iterator[list[str]]]:
    """Each sheet's rows. A table of words has too few numbers to show its separator."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NoSuchTableError(f"{path.name} is past the limit of {MAX_BYTES // MB} MB.")
        for separator in ",;\t" if kind_of(path) == "text" else [""]:
            for sheet in sheets(path.name, path, separator):
                yield ([cell.strip() for cell in row] for row in sheet.rows)
    except OSError as error:
        raise LunarbookError(f"Cannot read {path.absolute()}: {cause_of(error)}.") from error


def _by_name(file: str, names: list[str], rows: list[list[str]], keep_long: bool) -> pd.DataFrame:
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise LunarbookError(f"{file} has two columns called {repeated[0]!r}. Rename one.")
    surplus = [",".join(filter(None, row[len(names) :])) for row in rows]
    if any(surplus) and not keep_long:
        row = next(row for row in rows if any(row[len(names) :]))
        raise LunarbookError(f"The row {row} of {file} has too many cells. Quote its commas.")
    cells = [dict(zip(names, row, strict=False)) for row in rows]
    table = pd.DataFrame(cells, columns=list(filter(None, names)), dtype="str")
    if keep_long:
        table[SURPLUS] = pd.Series(surplus, dtype="str")
    return table.mask(table == "")


def read_calendar(calendar: str | Path) -> str:
    """The name of a built-in calendar, or of the one in a file with a column `start`.

    A month ends the day before the next starts, so the last row only closes the one before it.
    An optional column `label` names the months.
    """
    if isinstance(calendar, Calendar) or (isinstance(calendar, str) and is_built_in(calendar)):
        return calendar
    path = Path(calendar).expanduser()
    if not path.is_file():
        raise LunarbookError(f"{unknown_calendar(str(calendar))} There is no {path.absolute()}.")
    rows = read_table(path, ("start",)).reindex(columns=["start", "label"]).astype("str")
    with errors_in(path.name):
        return Calendar(_name(path), _starts(rows))


def _name(path: Path) -> str:
    """The file's name, less all that a page or a spreadsheet could take for markup."""
    name = re.sub(r"[\W_]+", "-", path.stem).strip("-") or "own"
    return f"own-{name}" if is_built_in(name.lower()) else name


def _starts(rows: pd.DataFrame) -> pd.Series:
    if (undated := rows["label"][rows["start"].isna()].dropna()).size:
        raise LunarbookError(f"The month {undated.iloc[0]!r} has no start. Give its first day.")
    rows = rows.dropna(subset="start")
    if len(rows) < 2:
        raise LunarbookError("A calendar needs at least two month starts.")
    days = pd.Series(read_days(rows["start"].tolist()), rows.index)
    labels = rows["label"].fillna("From " + days.dt.strftime("%Y-%m-%d"))
    starts = pd.Series(days.to_numpy(), labels.to_numpy()).sort_values()
    for start, next_start in zip(starts[:-1], starts[1:], strict=True):
        length = (next_start - start).days
        if not SHORTEST_DAYS <= length <= LONGEST_DAYS:
            raise LunarbookError(
                f"The month from {start:%Y-%m-%d} has {length} days, and a month may have "
                f"{SHORTEST_DAYS} to {LONGEST_DAYS}. List the first day of every month, once."
            )
    return starts

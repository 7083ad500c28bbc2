"""A user's own calendar, from a file of month starts."""

import re
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError, errors_in
from lunarbook.rain.calendars import Calendar, is_built_in, known_calendar, unknown_calendar
from lunarbook.reading.dates import read_days
from lunarbook.reading.named_columns import rows_by_name

SHORTEST_DAYS, LONGEST_DAYS = 5, 62  # a longer month is more likely a missing row


def read_calendar(calendar: str | Path) -> str:
    """The name of a built-in calendar, or of the one in a file with a column `start`.

    A month ends the day before the next starts, so the last row only closes the one before it.
    An optional column `label` names the months.
    """
    if isinstance(calendar, Calendar):
        return calendar
    if known := known_calendar(str(calendar)):
        return known
    path = Path(calendar).expanduser()
    if not path.is_file():
        raise unknown_calendar(str(calendar))
    rows = pd.DataFrame(rows_by_name(path, ("start",)), columns=["start", "label"], dtype="str")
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

"""From text to dates."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.rain.calendars import DAY
from lunarbook.reading.notes import Notes, option
from lunarbook.reading.sources import MONTHS

FIRST_YEAR, LAST_YEAR = 1700, 2300
ORDERS = {"dmy": [2, 1, 0], "mdy": [2, 0, 1], "ymd": [0, 1, 2]}  # where year, month and day are
ORDER_NAMES = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
CLOCK = re.compile(
    r"[ T](\d\d?)[:.](\d\d)(?:[:.][\d.]+)? ?([ap]m)?(?:([-+]\d\d):?\d*|[a-z ]*)$", re.I
)
WEEKDAY = re.compile(r"^\W*(mon|tue|wed|thu|fri|sat|sun|sen|sel|rab|kam|jum'?at|sab|min)[a-z]*")
# A date's three fields are known to be year, month and day, or wait for the column's order.
UNREADABLE, KNOWN, WHOLE_MONTH, OPEN = range(4)
Fields = tuple[int, int, int, int, int]  # kind, three fields, minute of the day


def fields(cell: str) -> Fields:
    """The numbers in a date, before the order of day and month is settled."""
    if len(cell) <= 10 or not (clock := CLOCK.search(cell[:60])):
        return _day_fields(cell[:60])
    hour = int(clock[1]) % 12 + 12 * (clock[3].lower() == "pm") if clock[3] else int(clock[1])
    hour -= int(clock[4] or 0)  # tells apart the two hours of the night when clocks go back
    return (*_day_fields(cell[: clock.start()])[:4], 60 * hour + int(clock[2]))


@lru_cache(maxsize=64)  # the hours of one day share their date
def _day_fields(cell: str) -> Fields:
    if iso := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", cell):
        return KNOWN, int(iso[1]), int(iso[2]), int(iso[3]), 0
    text = WEEKDAY.sub("", unicodedata.normalize("NFKC", cell).lower())
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's count of days
        days, minute = divmod(round(float(text.replace(",", ".")) * 1440), 1440)
        day = date(1899, 12, 30) + timedelta(days)
        return KNOWN, day.year, day.month, day.day, minute
    if packed := re.fullmatch(r"(\d\d)(\d\d)((?:19|20)\d\d)", text):  # no month is 19 or 20
        return OPEN, int(packed[1]), int(packed[2]), int(packed[3]), 0
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)?(\d\d)?(\d\d)?(?:\.0)?", text):
        year, month, number, hour, minute = (int(part or 0) for part in packed.groups())
        if packed[3]:
            return KNOWN, year, month, number, 60 * hour + minute
        return WHOLE_MONTH, year, month, 1, 0
    words = re.findall(r"\d{1,4}|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    shape = "".join(
        "m" if word in MONTHS else "?" if not word.isdecimal() else "y" if len(word) > 2 else "n"
        for word in words
    )
    if "?" in shape:
        return UNREADABLE, 0, 0, 0, 0
    n = [MONTHS.get(word) or int(word) for word in words]
    if shape in ("ynn", "ymn"):
        return KNOWN, n[0], n[1], n[2], 0
    if shape == "nmy":
        return KNOWN, n[2], n[1], n[0], 0
    if shape in ("mny", "mnn"):
        return KNOWN, n[2], n[0], n[1], 0
    if shape in ("nny", "nnn", "nmn"):
        return OPEN, n[0], n[1], n[2], 0
    if shape in ("yn", "ym"):
        return WHOLE_MONTH, n[0], n[1], 1, 0
    if shape in ("ny", "my") or (shape == "mn" and len(words[1]) == 2):
        return WHOLE_MONTH, n[1], n[0], 1, 0
    return UNREADABLE, 0, 0, 0, 0


def read_dates(
    cells: pd.Series, order: str | None, usual: str | None, notes: Notes
) -> pd.DataFrame:
    """The `start` and `minute` of each cell, and its `end` where it names a whole month.

    `order` is the user's order of day and month. `usual` is the source's, and only breaks a tie.
    """
    parts = np.array([fields(cell) for cell in cells.tolist()], dtype=int).reshape(-1, 5)
    kind, numbers = parts[:, 0], parts[:, 1:4].copy()
    is_open = kind == OPEN
    if is_open.any():
        order = order or _order(numbers[is_open], cells[is_open].iloc[0], usual)
        notes.say(f"Dates are read as {ORDER_NAMES[order]}.")
        numbers[is_open] = numbers[is_open][:, ORDERS[order]]
    start = _dates(numbers)
    if (numbers[kind != UNREADABLE, 0] < 100).any():
        if (kind == WHOLE_MONTH).any() and _jumps(start, 62) > start.count() / 2:
            raise LunarbookError("The dates seem to be a month and a day. Add the year to each.")
        notes.say("Two-digit years are read as the latest run of years that is not in the future.")
    if is_open.any() and (kind == KNOWN).any():
        # A spreadsheet set to another country turns 02-01-2024 into 1 February, and leaves
        # 13-01-2024 as text. Turning them back puts the rows in order again.
        swapped = _dates(np.where((kind == KNOWN)[:, None], numbers[:, [0, 2, 1]], numbers))
        if swapped.count() == start.count() and _jumps(swapped, 1) < _jumps(start, 1) / 2:
            notes.say("A spreadsheet had swapped day and month in some dates. They are put back.")
            start = swapped
    end = (start + pd.offsets.MonthEnd(0)).where(kind == WHOLE_MONTH)
    return pd.DataFrame({"start": start, "end": end, "minute": parts[:, 4]}).set_axis(cells.index)


def read_days(cells: Sequence[str], order: str | None = None) -> pd.DatetimeIndex:
    """The day in each cell of a column that must hold nothing else."""
    column = pd.Series(list(cells), dtype=object)
    days = read_dates(column, order, None, Notes())["start"]
    if days.isna().any():
        raise LunarbookError(f"{column[days.isna()].iloc[0][:60]!r} is not a date.")
    return pd.DatetimeIndex(days)


def _order(numbers: np.ndarray, example: str, usual: str | None) -> str:
    """The order that gives most real dates, or else the only one that keeps the rows in step."""
    named_month = any(letter.isalpha() for letter in CLOCK.sub("", example))
    dates = {order: _dates(numbers[:, at]) for order, at in ORDERS.items()}
    if named_month:
        del dates["mdy"]
        usual = "dmy"
    most = max(found.count() for found in dates.values())
    fitting = [order for order, found in dates.items() if found.count() >= 0.98 * most]
    if all(dates[order].equals(dates[fitting[0]]) for order in fitting):
        return fitting[0]
    steady = [order for order in fitting if _jumps(dates[order], 31) <= 0.03 * most]
    if len(steady) == 1 and most > 12:
        return steady[0]
    if usual and usual in fitting:
        return usual
    raise LunarbookError(
        f"Dates such as {example!r} can be read with the day or the month first. "
        f"Set {option('date_order')} to {' or '.join(fitting)}."
    )


def _jumps(dates: pd.Series, days: int) -> int:
    return int((dates.dropna().diff().abs() > days * DAY).sum())


def _dates(numbers: np.ndarray) -> pd.Series:
    """Dates from rows of year, month and day; empty where there is no such day."""
    year, month, day = numbers.T
    short = (year < 100) & (month > 0)
    if short.any():
        # The record ends where the longest gap opens on the circle of a hundred years.
        seen = np.unique(year[short])
        last = seen[np.diff(seen, append=seen[0] + 100).argmax()]
        now = date.today().year
        year = np.where(short, now - (now - last) % 100 - (last - year) % 100, year)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    real = (days.astype("M8[M]") == months) & (month >= 1) & (month <= 12)
    return pd.Series(days.astype("M8[us]")).where(real & (year >= FIRST_YEAR) & (year <= LAST_YEAR))

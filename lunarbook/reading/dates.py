"""From text to the numbers of a date, and from those to days."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.amounts import is_rain
from lunarbook.reading.names import RAIN, YEAR, key, month_number
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.periods import LENGTHS, split_period
from lunarbook.reading.tables import MINUTES_A_DAY, Block, Notes, Sheet, each

FIRST_YEAR, LAST_YEAR = 1700, 2300
BUDDHIST_ERA = 543  # years ahead of the Gregorian count
PERSIAN_OR_HIJRI_YEARS = range(1250, 1500)
PARTS = ["year", "month", "day", "minute", "per_month"]
NOT_GREGORIAN = (
    "The years look Persian or Hijri, and those calendars' months are not Gregorian ones. Write "
    "Gregorian dates: for totals, the first and last day of each, in columns start and end."
)
ORDERS = {"dmy": [2, 1, 0], "mdy": [2, 0, 1], "ymd": [0, 1, 2]}  # where year, month and day are
ORDER_NAMES = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
ISO_FORMATS = {10: "%Y-%m-%d", 16: "%Y-%m-%d %H:%M", 19: "%Y-%m-%d %H:%M:%S"}  # by length
MANY = 200  # cells, from which pandas is the faster
CLOCK = r"\d\d?[:.]\d\d(?:[:.][\d.]+)? ?(?:[ap]m)?"
AFTER_A_DATE = re.compile(rf"[ T]({CLOCK})(?:([-+]\d\d):?\d*|[a-z ]*)$", re.I)
# A spreadsheet may put a day of its own before a time.
TIME = re.compile(r"^(?:\S{10}[ T])?(\d\d?)(?:[:.h]?(\d\d)(?:[:.][\d.]+)?)? ?([ap]m)?(?!\d)", re.I)
COMMONEST = re.compile(r"(\d\d?)[-/.](\d\d?|[A-Za-z]{3}(?=.\d\d$))[-/.](\d{4}|\d\d)")
WEEKDAY = re.compile(r"^\W*(mon|tue|wed|thu|fri|sat|sun|sen|sel|rab|kam|jum'?at|sab|min)[a-z]*")
FILLERS = re.compile(r"(?<=\d)(st|nd|rd|th|er)\b|\b(del?|of)\b")
# A date's words are a long year (y), a month's name (m) or a small number (n). For each shape:
# where its year, month and day are. Shapes that end in "?" wait for the column's order.
SHAPES = {
    **dict.fromkeys(["ynn", "ymn", "nny?", "nnn?", "nmn?"], (0, 1, 2)),
    **dict.fromkeys(["mny", "mnn"], (2, 0, 1)),
    "nmy": (2, 1, 0),
    **dict.fromkeys(["yn", "ym"], (0, 1)),
    **dict.fromkeys(["ny", "my", "mn"], (1, 0)),
}


class Written(NamedTuple):
    """The numbers in one cell. The month is 0 if it holds no date."""

    year: int = 0
    month: int = 0
    day: int = 0
    minute: int = 0
    per_month: int = 0  # 1 for a whole month, 3 for a ten-day period, 0 for a day
    is_open: bool = False  # the first three stand as written, and their order is not yet known


def numbers_in(cell: str) -> Written:
    """What a cell says on its own."""
    if len(cell) <= 10 or not (clock := AFTER_A_DATE.search(cell[:60])):
        return _day_numbers(cell[:60])
    ahead = 60 * int(clock[2] or 0)  # tells apart the two hours of the night when clocks go back
    return _day_numbers(cell[: clock.start()])._replace(minute=minute_in(clock[1]) - ahead)


def minutes_in(cells: pd.Series) -> np.ndarray:
    """A column's times of day. Loggers write 00:10 as 10, and spreadsheets 06:00 as 0.25."""
    spelt, spellings = pd.factorize(cells)
    numbers = pd.to_numeric(pd.Series(spellings).str.replace(",", "."), errors="coerce")
    if 0 < numbers.max() < 1:
        return (numbers * MINUTES_A_DAY).round().fillna(0).to_numpy(int)[spelt]
    digits = 4 if numbers.max() >= 100 else 0
    return np.array([minute_in(cell.zfill(digits)) for cell in spellings])[spelt]


@lru_cache(maxsize=MINUTES_A_DAY)
def minute_in(cell: str) -> int:
    """The minute of the day in `7`, `0700 UTC`, `07.00`, `7h30` or `7:00 AM`."""
    if not (time := TIME.search(cell)):
        return 0
    hour = int(time[1]) % 12 + 12 * (time[3].lower() == "pm") if time[3] else int(time[1])
    return 60 * hour + int(time[2] or 0)


@lru_cache(maxsize=64)  # the hours of one day share their date
def _day_numbers(cell: str) -> Written:
    if iso := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", cell):
        return Written(int(iso[1]), int(iso[2]), int(iso[3]))
    if plain := COMMONEST.fullmatch(cell):
        middle = int(plain[2]) if plain[2].isdecimal() else month_number(plain[2])
        return Written(int(plain[1]), middle, int(plain[3]), 0, 0, middle > 0)
    text = WEEKDAY.sub("", unicodedata.normalize("NFKC", cell).lower())
    if not re.search(r"\d", text):
        return Written()
    return _from_digits(text) or _from_words(text)


def _from_digits(text: str) -> Written | None:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's count of days
        days, minute = divmod(round(float(text.replace(",", ".")) * MINUTES_A_DAY), MINUTES_A_DAY)
        day = date(1899, 12, 30) + timedelta(days)
        return Written(day.year, day.month, day.day, minute)
    if packed := re.fullmatch(r"(\d\d)(\d\d)((?:19|20)\d\d)", text):  # no month is 19 or 20
        return Written(int(packed[1]), int(packed[2]), int(packed[3]), is_open=True)
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)?(\d\d)?(\d\d)?(?:\.0)?", text):
        year, month, number, hour, minute = (int(part or 0) for part in packed.groups())
        if packed[3]:
            return Written(year, month, number, 60 * hour + minute)
        return Written(year, month, 1, per_month=1)
    return None


def _from_words(text: str) -> Written:
    text, dekad = split_period(FILLERS.sub(" ", text))
    words = re.findall(r"\d{1,4}|[^\d\s!-/:-@\[-`{-~\u2010-\u2015]+", text)
    numbers = [int(word) if word.isdecimal() else month_number(word) for word in words]
    shape = "".join("m" if not w.isdecimal() else "y" if len(w) > 2 else "n" for w in words)
    places = SHAPES.get(shape) or SHAPES.get(f"{shape}?")
    is_unknown = any(kind == "m" and not n for kind, n in zip(shape, numbers, strict=True))
    if not places or is_unknown or (shape == "mn" and len(words[1]) < 2):
        return Written()
    year, month, *day = (numbers[at] for at in places)
    if day:
        return Written() if dekad else Written(year, month, day[0], is_open=shape not in SHAPES)
    if dekad:
        return Written(year, month, (dekad - 1) * LENGTHS[3] + 1, per_month=3)
    return Written(year, month, 1, per_month=1)


def read_dates(
    cells: pd.Series, order: str | None, usual: str | None, end: str | None, notes: Notes
) -> pd.DataFrame:
    """The `PARTS` of each cell's date. The whole column settles the order of day and month.

    `order` and `end` are the user's. `usual` is the source's order, and only breaks a tie.
    """
    parts = _all_numbers(cells)
    numbers, is_open = parts[:, :3], parts[:, 5] > 0
    if is_open.any():
        order = order or _order(numbers[is_open], cells[is_open].iloc[0], usual, end)
        notes.say(f"Dates are read as {ORDER_NAMES[order]}.")
        numbers[is_open] = numbers[is_open][:, ORDERS[order]]
        numbers[:] = _unswapped(numbers, ~is_open, notes)
    short_months = numbers[(parts[:, 4] == 1) & (numbers[:, 0] < 100)]
    if len(short_months) and _jumps(_days(short_months), 62) > len(short_months) / 2:
        raise LunarbookError("The dates seem to be a month and a day. Add the year to each.")
    return pd.DataFrame(parts[:, :5], cells.index, PARTS)


def days_in_cells(cells: Sequence[str], order: str | None = None) -> pd.DatetimeIndex:
    """The day in each cell of a column; empty where it holds none."""
    parts = read_dates(pd.Series(list(cells), dtype=object), order, None, None, Notes())
    return pd.DatetimeIndex(_days(parts.to_numpy()[:, :3]).astype("M8[us]"))


def read_days(cells: Sequence[str], order: str | None = None) -> pd.DatetimeIndex:
    """The same for a column that must hold nothing else."""
    if (days := days_in_cells(cells, order)).hasnans:
        raise LunarbookError(f"{cells[days.isna().argmax()][:60]!r} is not a date.")
    return days


def _all_numbers(cells: pd.Series) -> np.ndarray:
    """A `Written` for each cell. pandas reads ISO dates many times faster."""
    parts = np.zeros((len(cells), len(Written._fields)), int)
    example = cells.iloc[len(cells) // 2] if len(cells) > MANY else ""
    if len(example) in ISO_FORMATS and re.match(r"\d{4}-\d\d-\d\d( |$)", example):
        dated = cells.mask(cells.isin(["today", "now"]))  # which pandas would take for dates
        stamps = pd.to_datetime(dated, format=ISO_FORMATS[len(example)], errors="coerce").dt
        found = [stamps.year, stamps.month, stamps.day, 60 * stamps.hour + stamps.minute]
        parts[:, :4] = np.nan_to_num(np.column_stack(found))
    if (rest := parts[:, 1] == 0).any():
        parts[rest] = each(cells[rest], numbers_in)
    return parts


def _order(numbers: np.ndarray, example: str, usual: str | None, end: str | None) -> str:
    """The order that gives most real dates, or else the only one that keeps the rows in step."""
    dates = {order: _days(numbers[:, at]) for order, at in ORDERS.items()}
    if any(letter.isalpha() for letter in AFTER_A_DATE.sub("", example)):  # the month is named
        del dates["mdy"]
        usual = "dmy"
    may_be_used = np.any([days <= np.datetime64(end or "NaT", "D") for days in dates.values()], 0)
    if may_be_used.any():  # rows after the end have no say
        dates = {order: days[may_be_used] for order, days in dates.items()}
    counts = {order: (~np.isnat(days)).sum() for order, days in dates.items()}
    most = max(counts.values())
    fitting = [order for order in dates if counts[order] >= 0.98 * most]
    if all(np.array_equal(dates[order], dates[fitting[0]], equal_nan=True) for order in fitting):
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


def _unswapped(numbers: np.ndarray, is_typed: np.ndarray, notes: Notes) -> np.ndarray:
    """A spreadsheet set to another country turns 02-01-2024 into 1 February, and leaves
    13-01-2024 as text. Turning them back puts the rows in order again."""
    swapped = np.where(is_typed[:, None], numbers[:, [0, 2, 1]], numbers)
    before, after = _days(numbers), _days(swapped)
    if np.isnat(after).sum() == np.isnat(before).sum() and _jumps(after, 1) < _jumps(before, 1) / 2:
        notes.say("A spreadsheet had swapped day and month in some dates. They are put back.")
        return swapped
    return numbers


def _jumps(days: np.ndarray, longest: int) -> int:
    return int((np.abs(np.diff(days[~np.isnat(days)]).astype(int)) > longest).sum())


def _days(numbers: np.ndarray) -> np.ndarray:
    year, month, day = numbers.T
    return to_days(_full_years(year, month > 0, month > 0), month, day)


def _full_years(
    year: np.ndarray, is_dated: np.ndarray, is_wet: np.ndarray, first: int | None = None
) -> np.ndarray:
    """Two-digit years as the latest run that has no rain in the future, or as one from `first`."""
    short = is_dated & (year >= 0) & (year < 100)
    if not short.any():
        return year
    now = date.today().year
    counted = short & is_wet if (short & is_wet).any() else short
    if first:
        runs = [first + (year - era - first) % 100 for era in (0, BUDDHIST_ERA)]
        return np.where(short, min(runs, key=lambda run: (run[counted] > now).sum()), year)
    # The run ends where the longest gap opens on the circle of a hundred years.
    seen = np.unique(year[counted])
    gaps = np.diff(seen, append=seen[0] + 100)
    last = now - (now - seen[gaps.argmax()]) % 100
    latest = last + gaps.max() // 2  # rows without rain go to the nearer end of the run
    return np.where(short, latest - (latest - year) % 100, year)


def to_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Empty where there is no such day, or the year is out of range."""
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    is_real = (days.astype("M8[M]") == months) & (month >= 1) & (month <= 12)
    in_range = (year >= FIRST_YEAR) & (year <= LAST_YEAR)
    return np.where(is_real & in_range, days, np.datetime64("NaT", "D"))


def from_parts(written: pd.Series | str, **parts: object) -> pd.DataFrame:
    """Dates from the `PARTS` that are known. With no day, each is a whole month."""
    usual = {"day": 1, "minute": 0, "per_month": int("day" not in parts), "written": written}
    return pd.DataFrame(usual | parts)


def up_to_end(cells: pd.DataFrame, sheet: Sheet, options: ReadOptions) -> pd.DataFrame:
    """The rows not dated after the user's `end`, with `start`. A slip goes by its neighbours."""
    year, month, day = (cells[part].to_numpy() for part in ("year", "month", "day"))
    if (is_short := (month > 0) & (year < 100)).any():
        year = _with_century(cells, sheet, options)
    cells = cells.assign(start=to_days(year, month, day), is_short=is_short)
    if not options.end:
        return cells
    written, end = 10_000 * year + 100 * month + day, int(options.end.replace("-", ""))
    real = pd.Series(written).mask(cells["start"].isna().to_numpy())
    is_among_later = real.isna() & (np.fmin(real.ffill(), real.bfill()) >= end)
    is_later = (written > end) & (month > 0) & (year <= LAST_YEAR)
    return cells[~is_later & ~is_among_later.to_numpy()]


def _with_century(cells: pd.DataFrame, sheet: Sheet, options: ReadOptions) -> np.ndarray:
    """The years in full. Rain after `end` must not be what puts them a century back."""
    year, is_wet = cells["year"].to_numpy(), each(cells["rain"], is_rain)
    full = _full_years(year, cells["month"].to_numpy() > 0, is_wet, options.year)
    named = {int(found) for found in re.findall(YEAR, str(sheet))}  # as in rain_1925.csv
    if options.year or named & set(full):
        return full
    if named & set(full - 100):
        return np.where(year < 100, full - 100, full)
    first = full[is_wet & (full != year)].min(initial=LAST_YEAR)
    if options.end and first + 100 <= min(int(options.end[:4]), date.today().year):
        raise LunarbookError(
            f"The two-digit years may start in {first}, or in {first + 100} with slips after "
            f"{options.end}. Set {option('year')} to the record's first year."
        )
    return full


def is_dated(row: list[str]) -> bool:
    """Whether a row has a date, or a year beside a month."""
    cells = ["", *map(str.strip, row), ""]
    for at, cell in enumerate(cells):
        beside_a_year = any(re.fullmatch(YEAR, other) for other in cells[max(at - 1, 0) : at + 2])
        is_a_date = len(cell) > 5 and numbers_in(cell).month
        if is_a_date or (beside_a_year and 1 <= month_in(cell) <= 12):
            return True
    return False


def stated_year(block: Block, options: ReadOptions) -> int:
    """The year of a table whose rows lack one, from the first place that names just one."""
    founded = re.compile(r"diri|bangun|pasang|built|establ|install|since|sejak|\b(no|nomor)\b")
    lines = [key(line) for line in [*block.title, " ".join(block.header)]]
    lines = [line for line in lines if not founded.search(line)]
    places = (
        [line for line in lines if re.search(r"\b(tahun|thn|year|ano)\b", line)],
        [line for line in lines if RAIN.search(line) or re.fullmatch(YEAR, line)],
        [block.sheet.name],
        *([part] for part in reversed(PurePath(block.sheet.file).parts)),
        [str(options.year)],
        block.header,
    )
    for texts in places:
        if len(years := set(re.findall(YEAR, " ".join(texts)))) == 1:
            return int(years.pop())
    raise LunarbookError(
        "The table does not say which year it holds. Put the year in the name of "
        f"the sheet or file, or set {option('year')}."
    )


def whole_number(cell: str) -> int:
    """-1 for any other cell."""
    return int(re.sub(r"\.0$|\D", "", cell)) if is_whole(cell) else -1


def month_in(cell: str) -> int:
    """The month that a cell gives by number or name, whatever period follows; or 0."""
    if is_whole(cell):
        return whole_number(cell)
    return month_number(cell) or month_number(split_period(cell)[0].strip(" -/"))


def is_whole(cell: str) -> bool:
    return bool(re.fullmatch(r"\d{1,4}(\.0)?|[12][,.\s]\d{3}", cell))  # a year as 2,024

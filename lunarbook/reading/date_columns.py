"""The columns that date a row: a whole date, or its parts."""

import re
from pathlib import PurePath

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates
from lunarbook.reading.blocks import Block
from lunarbook.reading.notes import option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import RAIN, TIME_NAMES, key, matching

YEAR = r"(?<![\d.,])(?:1[789]|20)\d\d(?!\d|[.,]\d)"
SMALL = r"\d{1,3}(\.0)?"
WHOLE_DAY = {dates.KNOWN, dates.OPEN}
Times = dict[str, list[int]]  # the columns that may play each role, best first


def named(name: str, keys: list[str]) -> list[int]:
    """The columns that the user means by a name or a number."""
    found = [at for at, other in enumerate(keys) if other == key(name)]
    return found or ([int(name) - 1] if name.strip().isdecimal() and int(name) else [])


def time_columns(keys: list[str], options: ReadOptions) -> Times:
    """The columns whose names, or the user's option, say that they hold a date or a part of one."""
    found = {role: matching(pattern, keys) for role, pattern in TIME_NAMES.items()}
    if not options.date_column:
        return {role: columns for role, columns in found.items() if columns}
    if whole := named(options.date_column, keys):
        clocks = [at for at in found["hour"] + found["date"] if at not in whole]
        return {"date": whole} | ({"hour": clocks} if clocks else {})
    parts = [named(name, keys) for name in options.date_column.split(",")]
    roles = ("year", "month", "day", "hour")
    return dict(zip(roles, parts, strict=False)) if all(parts) else {}


def date_cells(
    block: Block, times: Times, options: ReadOptions
) -> tuple[dict[str, pd.Series], str | None]:
    """Each row's `date` as text, any `end`, and the order of a date that was put together here.

    A column called day or month may hold a whole date, or a part.
    """
    year = _part(block, times, ["year"], r"\d{2,4}(\.0)?")
    month, day = _month_and_day(block, times)
    cells, order = {}, None
    if whole := _holding(block, times, ["start", "date", "day", "month"], WHOLE_DAY):
        date, ends = block.column(whole[0]), _holding(block, times, ["end"], WHOLE_DAY)
        if ends and whole[0] in times.get("start", []):
            cells["end"] = block.column(ends[0])
    elif whole := _holding(block, times, ["date", "month"], {dates.WHOLE_MONTH}):
        date = block.column(whole[0])
        if day is not None:
            months = filled_down(date).map(lambda cell: "{1}-{2}".format(*dates.fields(cell)))
            date, order = _joined(months, day), "ymd"
    elif year is not None and month is not None:
        date, order = _joined(year, month) if day is None else _joined(year, month, day), "ymd"
    elif year is not None and (day := _part(block, times, ["day of year"], SMALL)) is not None:
        found = pd.to_datetime(year + "-" + day, format="%Y-%j", errors="coerce")
        date = found.dt.strftime("%Y-%m-%d").fillna(year + "-day " + day)
    elif month is not None and day is not None:
        date, order = _joined(pd.Series(stated_year(block, options), day.index), month, day), "ymd"
    else:
        return {}, None
    return cells | {"date": date + _clock(block, times)}, order


def stated_year(block: Block, options: ReadOptions) -> str:
    """The year of a table whose rows lack one, from the first place that names just one."""
    founded = re.compile(r"diri|bangun|pasang|built|establ|install|since|sejak|\b(no|nomor)\b")
    lines = [key(line) for line in [*block.title, " ".join(block.header)]]
    lines = [line for line in lines if not founded.search(line)]
    places = (
        [line for line in lines if re.search(r"\b(tahun|thn|year)\b", line)],
        [line for line in lines if RAIN.search(line) or re.fullmatch(YEAR, line)],
        [block.sheet.name],
        *([part] for part in reversed(PurePath(block.sheet.file).parts)),
        [str(options.year)],
        block.header,
    )
    for texts in places:
        if len(years := set(re.findall(YEAR, " ".join(texts)))) == 1:
            return years.pop()
    raise LunarbookError(
        "The table does not say which year it holds. Put the year in the name of "
        f"the sheet or file, or set {option('year')}."
    )


def _month_and_day(block: Block, times: Times) -> tuple[pd.Series | None, pd.Series | None]:
    """A dekad stands for its first day, and is counted within its month or through the year."""
    month = _part(block, times, ["month"], r"\d\d?(\.0)?|[a-z]+\.?")
    dekad = _part(block, times, ["dekad"], rf"{SMALL}|i+")
    if dekad is None:
        return month, _part(block, times, ["day", "date"], SMALL)
    number = dekad.str.lower().replace({"i": "1", "ii": "2", "iii": "3"})
    if month is None:
        month = number.map({str(n + 1): str(n // 3 + 1) for n in range(36)}).fillna("")
    return month, number.map({str(n + 1): str(n % 3 * 10 + 1) for n in range(36)}).fillna("")


def _clock(block: Block, times: Times) -> pd.Series | str:
    """The time of day from a column of its own, as an ending for the date."""
    clock = _part(block, times, ["hour", "date"], r"\d\d?[:.]\d\d(:\d\d)?( ?[ap]m)?")
    if clock is not None:
        return (" " + clock.str.replace(".", ":")).where(clock != "", "")
    hour = _part(block, times, ["hour"], r"\d{1,4}(\.0)?")
    if hour is None:
        return ""
    return hour.str.replace(r"^(\d\d??)(\d\d)?$", lambda m: f" {m[1]}:{m[2] or '00'}", regex=True)


def _holding(block: Block, times: Times, roles: list[str], kinds: set[int]) -> list[int]:
    """The columns of some roles in which more than a stray cell is such a kind of date."""
    columns = [at for role in roles for at in times.get(role, [])]
    fits = {at: [dates.fields(cell)[0] in kinds for cell in block.sample(at)] for at in columns}
    return [at for at in columns if sum(fits[at]) > len(fits[at]) / 50]


def _part(block: Block, times: Times, roles: list[str], shape: str) -> pd.Series | None:
    """The first column of some roles that has a cell of this shape."""
    for at in (at for role in roles for at in times.get(role, [])):
        if any(re.fullmatch(shape, cell, re.I) for cell in block.sample(at)):
            return block.column(at).str.removesuffix(".0")
    return None


def _joined(*parts: pd.Series) -> pd.Series:
    """Dates from their parts, largest first. Only the last part must be written in every row."""
    *larger, date = parts
    for part in reversed(larger):
        date = filled_down(part) + "-" + date
    return date.where(parts[-1] != "", "")


def filled_down(column: pd.Series) -> pd.Series:
    return column.where(column != "").ffill().fillna("")  # merged cells, or ditto by blank

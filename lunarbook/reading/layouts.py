"""From a sheet to its tables: dates down a column, or months across the top."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, zip_longest
from pathlib import PurePath

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates
from lunarbook.reading.amounts import is_number
from lunarbook.reading.cells import Sheet
from lunarbook.reading.options import Notes, ReadOptions, listed, option
from lunarbook.reading.sources import (
    DETAILS,
    MONTHS,
    RAIN,
    TIME_NAMES,
    Source,
    key,
    matching,
    recognise,
)

MAX_TITLE_ROWS = 100
YEAR = r"(?<![\d.,])(?:1[789]|20)\d\d(?!\d|[.,]\d)"
ANY_TIME = re.compile("|".join([*TIME_NAMES.values(), *MONTHS]))


@dataclass(frozen=True)
class Table:
    """Text columns named by role (`date`, `rain` and others), indexed by row number."""

    cells: pd.DataFrame
    source: Source
    label: str  # the rain column's name
    title: list[str]  # the lines above the header
    date_order: str | None = None  # set where the layout itself fixes it
    opening: list[str] = field(default_factory=list)  # the title of the sheet's first table


@dataclass(frozen=True)
class Block:
    """A header with the rows below it, down to the next header."""

    sheet: Sheet
    header: list[str]
    rows: list[list[str]]
    first_row: int
    title: list[str]

    def column(self, at: int) -> pd.Series:
        cells = [row[at].strip() if at < len(row) else "" for row in self.rows]
        return pd.Series(cells, range(self.first_row, self.first_row + len(cells)), dtype=object)

    def sample(self, at: int) -> list[str]:
        rows = self.rows[:40] + self.rows[40 :: len(self.rows) // 200 + 1]
        return [row[at].strip() for row in rows if at < len(row) and row[at].strip()]


def tables(sheet: Sheet, options: ReadOptions, notes: Notes) -> Iterator[Table]:
    """Each table in a sheet. Joined files repeat their header, not always with the same columns."""
    rows = sheet.rows
    if (
        re.fullmatch(r"[\d, ]+", options.date_column or "")
        and (options.rain_column or "").isdigit()
    ):
        rows = [[], *rows]  # with every column given by number, no header is needed
        heads, offset = [0], 0
    else:
        named = {key(name) for name in f"{options.date_column},{options.rain_column}".split(",")}
        words = {
            cell
            for cell in set(chain.from_iterable(rows))
            if not cell[:1].isdigit() and (_is_heading(key(cell)) or key(cell) in named)
        }
        likely = (at for at, row in enumerate(rows) if not words.isdisjoint(row))
        heads, offset = [at for at in likely if _is_header(rows[at], options)], 1
    previous = -1
    opening: list[str] = []
    for at, stop in pairwise([*heads, len(rows)]):
        above = rows[max(previous + 1, at - MAX_TITLE_ROWS) : at]
        title = [" ".join(filter(None, map(str.strip, row)))[:300] for row in above]
        body = rows[at + 1 : stop]
        if body and _numbers_the_columns(body[0]):
            body[0] = []
        block = Block(sheet, rows[at], body, at + 1 + offset, title)
        table = _grid(block, options) if _month_columns(rows[at]) else _list(block, options)
        if table:
            opening = title if previous < 0 else opening
            previous = at
            yield replace(table, opening=opening)
        elif previous >= 0:
            notes.count("Rows under a header with no rain, left out", sum(map(any, body)))


def _numbers_the_columns(row: list[str]) -> bool:
    cells = [key(cell) for cell in row if cell.strip()]
    return len(cells) > 3 and cells == [str(number + 1) for number in range(len(cells))]


def _is_heading(name: str) -> bool:
    return bool(ANY_TIME.fullmatch(name) or RAIN.search(name))


def _is_header(row: list[str], options: ReadOptions) -> bool:
    keys = [key(cell) for cell in row]
    rain = _named(options.rain_column, keys) if options.rain_column else recognise(keys)[1]
    times = {at for found in _time_columns(keys, options).values() for at in found}
    # A table without rain still ends the one above, or its numbers would be taken for rain.
    names = [cell.strip().lower() for cell in row if cell.strip()]
    other_table = {"date", "tanggal"} & set(names) and not any(name[0].isdigit() for name in names)
    return bool(_month_columns(row) or (rain and times - set(rain)) or (other_table and names[1:]))


def _named(name: str, keys: list[str]) -> list[int]:
    """The columns that the user means by a name or a number."""
    found = [at for at, other in enumerate(keys) if other == key(name)]
    return found or ([int(name) - 1] if name.strip().isdecimal() and int(name) else [])


def _time_columns(keys: list[str], options: ReadOptions) -> dict[str, list[int]]:
    found = {role: matching(pattern, keys) for role, pattern in TIME_NAMES.items()}
    if not options.date_column:
        return {role: columns for role, columns in found.items() if columns}
    if whole := _named(options.date_column, keys):
        clocks = [at for at in found["hour"] + found["date"] if at not in whole]
        return {"date": whole} | ({"hour": clocks} if clocks else {})
    parts = [_named(name, keys) for name in options.date_column.split(",")]
    roles = ("year", "month", "day", "hour")
    return dict(zip(roles, parts, strict=False)) if all(parts) else {}


def _list(block: Block, options: ReadOptions) -> Table | None:
    """One reading a row."""
    names = _full_names(block)
    keys, top = [key(name) for name in names], [key(name) for name in block.header]
    source, rain = recognise(top)
    if not source.rain:
        rain = recognise(keys)[1] or rain
    if options.rain_column:
        rain = _named(options.rain_column, keys) or _named(options.rain_column, top)
    filled = [at for at in rain if any(map(is_number, block.sample(at)))]
    if len(filled) > 1:
        raise LunarbookError(
            f"Several columns may hold the rain: {listed([names[at] for at in filled])} (numbers "
            f"{', '.join(str(at + 1) for at in filled[:12])}). Set {option('rain_column')} to one."
        )
    if not filled and (not rain or any(":" in cell for cell in block.sample(rain[0]))):
        return None  # a table of something else, or a title that reads like a header
    at = (filled or rain)[0]
    times = {
        role: sorted(set(columns) - {at}, key=lambda other: (other > at, abs(other - at)))
        for role, columns in _time_columns(top, options).items()
    }
    cells = _when(block, {role: columns for role, columns in times.items() if columns})
    if not cells:
        return None
    by_parts = cells.pop("year", None) is not None
    roles = DETAILS | {"days": source.days, "days_observed": "days observed", "copied": "copied"}
    title = block.title
    for role, pattern in roles.items():
        for other in matching(pattern, top)[:1]:
            if matching(
                "|".join(DETAILS.values()), [key(cell) for cell in block.sample(other)[:5]]
            ):
                # Not a column, but the station's details pasted beside the table.
                title = title + [" ".join(row[other:]) for row in [block.header, *block.rows[:5]]]
            else:
                cells[role] = block.column(other)
    # NOAA's older exports repeat the same two flag names after every element.
    flags = sorted(matching(source.flags, top), key=lambda other: other < at)[:2]
    if flags:
        cells["flags"] = (
            block.column(flags[0]) + "," + (block.column(flags[1]) if flags[1:] else "")
        )
    if "observed mm" in top and "rain mm" in top:
        cells["usable"] = block.column(top.index("rain mm"))
    _check_widths(block, cells["date"])
    label = names[at].strip() if at < len(names) else f"number {at + 1}"
    table = pd.DataFrame(cells | {"rain": block.column(at)}, dtype=object)
    return Table(table, source, label, title, "ymd" if by_parts else None)


def _full_names(block: Block) -> list[str]:
    """The header, joined with a second row of units or of names under a merged cell."""
    below = block.rows[0] if block.rows else []
    if any(is_number(cell) or dates.fields(cell)[0] for cell in below):
        return block.header
    names, group = [], ""
    for top, under in zip_longest(block.header, below, fillvalue=""):
        group = top or group
        names.append(f"{group} ({under.strip('()[] ')})" if under.strip() else top)
    return names


def _when(block: Block, times: dict[str, list[int]]) -> dict[str, pd.Series]:
    """Each row's date as text. A column called day or month may hold a whole date, or a part."""

    def holding(roles: list[str], *kinds: int) -> list[int]:
        columns = [at for role in roles for at in times.get(role, [])]
        found = {
            at: [dates.fields(cell)[0] in kinds for cell in block.sample(at)] for at in columns
        }
        return [at for at in columns if sum(found[at]) > len(found[at]) / 50]

    def part(*roles: str, shape: str) -> pd.Series | None:
        for at in (at for role in roles for at in times.get(role, [])):
            if any(re.fullmatch(shape, cell, re.I) for cell in block.sample(at)):
                return block.column(at).str.removesuffix(".0")
        return None

    def filled_down(column: pd.Series) -> pd.Series:
        return column.where(column != "").ffill().fillna("")  # merged cells, or ditto by blank

    small = r"\d{1,3}(\.0)?"
    year = part("year", shape=r"\d{2,4}(\.0)?")
    month = part("month", shape=r"\d\d?(\.0)?|[a-z]+\.?")
    day = part("day", "date", shape=small)
    dekad = part("dekad", shape=rf"{small}|i+")
    if dekad is not None:
        number = dekad.str.lower().replace({"i": "1", "ii": "2", "iii": "3"})
        day = number.map({str(n + 1): str(n % 3 * 10 + 1) for n in range(36)}).fillna("")
        if month is None:
            month = number.map({str(n + 1): str(n // 3 + 1) for n in range(36)}).fillna("")
    cells: dict[str, pd.Series] = {}
    days, ends = (dates.KNOWN, dates.OPEN), holding(["end"], dates.KNOWN, dates.OPEN)
    if whole := holding(["start", "date", "day", "month"], *days):
        cells["date"] = block.column(whole[0])
        if ends and whole[0] in times.get("start", []):
            cells["end"] = block.column(ends[0])
    elif whole := holding(["date", "month"], dates.WHOLE_MONTH):
        cells["date"] = block.column(whole[0])
        if day is not None:
            months = filled_down(cells["date"]).map(
                lambda cell: "{1}-{2}-".format(*dates.fields(cell))
            )
            cells |= {"date": (months + day).where(day != "", ""), "year": months}
    elif year is not None and month is not None:
        last = month if day is None else day
        head = filled_down(year) if day is None else filled_down(year) + "-" + filled_down(month)
        cells = {"date": (head + "-" + last).where(last != "", ""), "year": year}
    elif year is not None and (day := part("day of year", shape=small)) is not None:
        found = pd.to_datetime(year + "-" + day, format="%Y-%j", errors="coerce")
        cells["date"] = found.dt.strftime("%Y-%m-%d").fillna(year + "-day " + day)
    else:
        return {}
    clock = part("hour", "date", shape=r"\d\d?[:.]\d\d(:\d\d)?( ?[ap]m)?")
    if clock is not None:
        cells["date"] += (" " + clock.str.replace(".", ":")).where(clock != "", "")
    elif (hour := part("hour", shape=r"\d{1,4}(\.0)?")) is not None:
        clock = hour.str.replace(
            r"^(\d\d??)(\d\d)?$", lambda m: f" {m[1]}:{m[2] or '00'}", regex=True
        )
        cells["date"] += clock
    return cells


def _check_widths(block: Block, date: pd.Series) -> None:
    """Refuse rows whose cells have slid out from under their names."""
    width, separator = len(block.header), block.sheet.separator
    if not width or separator not in (",", " "):
        return
    for number, row in enumerate(block.rows, block.first_row):
        spilt = len(row) > width and row[width].strip().isdigit()
        gapped = separator == " " and len(row) != width and len(row) > 1
        if (spilt or gapped) and dates.fields(date[number])[0]:
            raise LunarbookError(
                f"Row {number} has {len(row)} cells under {width} names, as when a decimal comma "
                "is not quoted or a cell is left out. Save the file with semicolons between cells."
            )


def _month_columns(row: list[str]) -> dict[int, int]:
    keys = [key(cell).lstrip("0") for cell in row]
    numbers = {at: int(name) for at, name in enumerate(keys) if name.isdecimal()}
    if list(numbers.values()) == list(range(1, 13)):
        return numbers
    found = {at: MONTHS[name] for at, name in enumerate(keys) if name in MONTHS}
    return found if len(set(found.values())) >= 3 else {}


def _grid(block: Block, options: ReadOptions) -> Table | None:
    """Months across the top, and either days or years down the side."""
    months = _month_columns(block.header)
    side = [block.column(at).str.removesuffix(".0") for at in reversed(range(min(months)))]
    years = next((cells for cells in side if cells.str.fullmatch(YEAR).any()), None)
    days = next((cells for cells in side if {"1", "15", "28"} <= set(cells.str.lstrip("0"))), None)
    if years is not None and days is not None and years.nunique() > len(years) / 2:
        days = None  # a column of row numbers
    if years is None and days is None:
        return None
    if any(left >= right for left, right in pairwise(months.values())):
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    if matching("parameter|element", [key(name) for name in block.header]):
        raise LunarbookError("This table may hold monthly means, not totals. Use the daily data.")
    if days is None:
        assert years is not None
        keep, kind = years.str.fullmatch(YEAR), "a year-by-month table of totals"
        when = {at: years + f"-{month}" for at, month in months.items()}
    else:
        keep, kind = days.str.fullmatch(r"\d\d?"), "a day-by-month table"
        stated = None if years is None else years.where(keep & (years != "")).ffill()
        year = _year(block, options) if stated is None or stated[keep].isna().any() else stated
        when = {at: year + f"-{month}-" + days for at, month in months.items()}
    cells = [pd.DataFrame({"date": when[at], "rain": block.column(at)})[keep] for at in months]
    filled = sum(
        any(map(str.strip, row)) for row, kept in zip(block.rows, keep, strict=True) if not kept
    )
    others = pd.DataFrame({"date": "total", "rain": ""}, index=range(filled))
    return Table(pd.concat([*cells, others]).astype(object), Source(kind, ""), "", block.title)


def _year(block: Block, options: ReadOptions) -> str:
    """The year of a day-by-month table, from the first place that names just one."""
    founded = re.compile(r"diri|bangun|pasang|built|establ|install|since|sejak|\b(no|nomor)\b")
    lines = [key(line) for line in [*block.title, " ".join(block.header)]]
    lines = [line for line in lines if not founded.search(line)]
    places = (
        [line for line in lines if re.search(r"\b(tahun|thn|year)\b", line)],
        [line for line in lines if RAIN.search(line) or re.fullmatch(YEAR, line)],
        [block.sheet.name],
        *([part] for part in reversed(PurePath(block.sheet.file).parts)),
        [str(options.year)],
    )
    for texts in places:
        if len(years := set(re.findall(YEAR, " ".join(texts)))) == 1:
            return years.pop()
    raise LunarbookError(
        "The day-by-month table does not say which year it holds. Put the year in the name of "
        f"the sheet or file, or set {option('year')}."
    )

"""Grids: an amount takes part of its date from its column, and the rest from its row."""

import re
from itertools import compress, pairwise, zip_longest

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading.amounts import is_number
from lunarbook.reading.blocks import Block, Table
from lunarbook.reading.date_columns import YEAR, filled_down, stated_year
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import MONTHS, SUMMARY, TIME_NAMES, Source, key, matching

MONTH_NUMBERS = [str(month) for month in range(1, 13)]
COUNTS = (  # the whole of a header that counts through a part of the date
    ("month", MONTH_NUMBERS),
    ("day", [str(day) for day in range(1, 32)]),
    ("month", ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]),
    ("month", list("jfmamjjasond")),
)
PERIOD = TIME_NAMES["dekad"] + "|periode?"
PERIODS = {"i": 1, "ii": 2, "iii": 3, "1": 1, "2": 2, "3": 3}
FIRST_DAYS = {(1, 2): ["1", "16"], (1, 2, 3): ["1", "11", "21"]}  # half-months and dekads
PASSED_OVER = re.compile(r"\b(mm|cm|in|inch|\d\d|\d{4}|das|dasarian|de[ck]ad)\b")
Across = dict[int, dict[str, str]]  # for each column of amounts, its parts of the date


def across(row: list[str]) -> Across:
    """What each column says of the date, if the row is the header of a grid."""
    keys = [_label(cell) for cell in row]
    for part, names in COUNTS:
        found = [at for at, name in enumerate(keys) if name in names or name.isdecimal()]
        if [keys[at] for at in found] == names:
            return {at: {part: str(number)} for number, at in enumerate(found, 1)}
    years = {at: {"year": name} for at, name in enumerate(keys) if re.fullmatch(YEAR, name)}
    if len(years) > 1 and matching(TIME_NAMES["month"], keys):
        return years
    # A spreadsheet may hold what it shows as Jan-19 as that month's first day.
    firsts = [re.fullmatch(r"\d{4} (\d\d) 01( 00)*", name) for name in keys]
    if sum(map(bool, firsts)) >= 12:
        return {at: {"month": str(int(first[1]))} for at, first in enumerate(firsts) if first}
    months = {at: MONTHS.get(name.partition(" ")[0]) for at, name in enumerate(keys)}
    named = {at: {"month": str(month)} for at, month in months.items() if month}
    return named if len({*months.values()} - {None}) >= 3 else {}


def from_grid(block: Block, options: ReadOptions) -> Table | None:
    """Each cell with its date; None if the side of the grid does not complete the dates."""
    columns = across(block.header)
    first = min(columns)
    (top,) = columns[first]
    down = _down(block, first, top)
    if not down or "month" not in {top, *down}:
        return None
    if matching("parameter|element", [key(name) for name in block.header]):
        raise LunarbookError("This table may hold monthly means, not totals. Use the daily data.")
    finest = list(down)[-1]
    keep = down[finest] != ""
    below = [] if keep.iloc[0] else block.rows[0]
    columns = _under_months(block, columns, below) if top == "month" else columns
    if down[finest].nunique() < 28 or finest != "day":  # among days, subtotals are usual
        _refuse_undated_rows(block, keep, first)
    known = {part: filled_down(cells.where(keep, "")) for part, cells in down.items()}
    if top != "year" and ("year" not in known or (known["year"][keep] == "").any()):
        known["year"] = stated_year(block, options)
    cells = []
    for at, own in columns.items():
        parts = known | own
        date = parts["year"] + "-" + parts["month"] + ("-" + parts["day"] if "day" in parts else "")
        cells.append(pd.DataFrame({"date": date, "rain": block.column(at)})[keep])
    others = sum(any(map(str.strip, row)) for row in compress(block.rows, ~keep))
    cells.append(pd.DataFrame({"date": "total", "rain": ""}, index=range(others)))
    units = [f"Unit: {row[first]}" for row in (block.header, below) if first < len(row)]
    source = Source(f"a {finest}-by-{top} table", "")
    return Table(pd.concat(cells).astype(object), source, "", [*block.title, *units])


def _label(cell: str) -> str:
    return key(cell.removesuffix(".0")).lstrip("0")


def _down(block: Block, width: int, top: str) -> dict[str, pd.Series]:
    """The parts of the date that the first columns give, largest first; blank in other rows."""
    down: dict[str, pd.Series] = {}
    for at in reversed(range(width)):
        cells = block.column(at).map(_label).astype(object)
        heading, seen = [key(block.header[at])], set(cells)
        if {"1", "15", "28"} <= seen:
            part, dated = "day", cells.str.fullmatch(r"\d\d?")
        elif cells.str.fullmatch(YEAR).any():
            part, dated = "year", cells.str.fullmatch(YEAR)
        elif seen & set(MONTHS) or matching(TIME_NAMES["month"], heading):
            part, dated = "month", cells.isin([*MONTHS, *MONTH_NUMBERS])
        elif ("ii" in seen or matching(PERIOD, heading)) and (days := _first_days([*cells])):
            cells = pd.Series(days, cells.index, dtype=object)
            part, dated = "day", cells != ""
        elif len({cell for cell in seen if cell[:3].isalpha()}) > 20:
            return {}  # numbered places, not days
        else:
            continue
        if part != top and dated.any():
            down.setdefault(part, cells.where(dated, ""))
    years = set(down.get("year", ())) - {""}
    if "day" in down and len(years) > (down["day"] != "").sum() / 2:
        del down["day"]  # a column of row numbers
    return {part: down[part] for part in ("year", "month", "day") if part in down}


def _under_months(block: Block, months: Across, below: list[str]) -> Across:
    """The months' columns, or those of their parts, which a second row of names may give."""
    if any(int(left["month"]) > int(right["month"]) for left, right in pairwise(months.values())):
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    first, second, *_, last = months
    names = [
        (_label(top), _label(low)) for top, low in zip_longest(block.header, below, fillvalue="")
    ]
    names += [("", "")] * (second - first)
    columns, labels, owner = {}, [], first
    for at in range(first, last + second - first):
        owner = at if names[at][0] else owner  # a merged cell holds its text in its first column
        label = f"{names[owner][0].partition(' ')[2]} {names[at][1]}"
        is_part = any(map(is_number, block.sample(at))) and not SUMMARY.search(label)
        if owner in months and (at == owner or is_part):
            columns[at] = months[owner]
            labels.append(label)
    if len(columns) == len({own["month"] for own in months.values()}):
        return columns
    if not all(days := _first_days(labels) or [""]):
        raise LunarbookError(
            "A month has several columns of numbers. Keep one for its rain, or name its "
            "ten-day periods I, II and III."
        )
    return {at: own | {"day": day} for (at, own), day in zip(columns.items(), days, strict=True)}


def _first_days(labels: list[str]) -> list[str]:
    """The day on which each of the periods I, II and III starts; blank for any other label."""
    numbers = [PERIODS.get(PASSED_OVER.sub("", label).strip(), 0) for label in labels]
    days = FIRST_DAYS.get(tuple(sorted(set(numbers) - {0})))
    return [days[number - 1] if number else "" for number in numbers] if days else []


def _refuse_undated_rows(block: Block, dated: pd.Series, first: int) -> None:
    """Where a total takes up several rows, its first row is not the whole of it."""
    for number in dated.index[dated.cummax() & dated[::-1].cummax() & ~dated]:
        row = block.rows[number - block.first_row]
        if any(map(is_number, row[first:])) and not SUMMARY.search(" ".join(row[:first])):
            raise LunarbookError(
                f"Row {number} has numbers but no date of its own. Keep one row for each total, "
                "or name ten-day periods I, II and III in a column."
            )

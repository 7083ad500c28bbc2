"""What the top of a grid says of the date in each column."""

import re
from itertools import pairwise, zip_longest

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.reading import periods
from lunarbook.reading.advice import TWO_COLUMNS
from lunarbook.reading.amounts import is_number
from lunarbook.reading.names import ANY_DETAIL, SUMMARY, TIME_NAMES, YEAR, key, label, month_number
from lunarbook.reading.tables import Block

COUNTS = (  # the whole of a header that counts through a part of the date
    ("month", [str(month) for month in range(1, 13)]),
    ("day", [str(day) for day in range(1, 32)]),
    ("month", ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]),
    ("month", list("jfmamjjasond")),
)
OTHER_COLUMNS = "|".join(["", ANY_DETAIL, *TIME_NAMES.values()])
Across = dict[int, dict[str, int]]  # for each column of amounts, its parts of the date


def across(row: list[str]) -> Across:
    """What each column says of the date, if the row is the header of a grid."""
    if len(row) < 3:
        return {}
    labels = [label(cell) for cell in row]
    return _counted(labels) or _years(labels) or _first_days(labels) or _named_months(row)


def _counted(labels: list[str]) -> Across:
    for part, names in COUNTS:
        found = [at for at, name in enumerate(labels) if name in names or name.isdecimal()]
        if [labels[at] for at in found] == names:
            return {at: {part: number} for number, at in enumerate(found, 1)}
    return {}


def _years(labels: list[str]) -> Across:
    """A row of readings may hold an amount like a year, but it holds its month or day too."""
    years = {at: int(name) for at, name in enumerate(labels) if re.fullmatch(YEAR, name)}
    others = [name for at, name in enumerate(labels) if at not in years]
    if len(years) < 2 or 0 in years:
        return {}
    has_date = any(name[:1].isdigit() or month_number(name) for name in others[: min(years)])
    has_amount = any(name.isdecimal() or month_number(name) for name in others)
    return {} if has_date or has_amount else {at: {"year": year} for at, year in years.items()}


def _first_days(labels: list[str]) -> Across:
    """A spreadsheet may hold what it shows as Jan-19 as that month's first day."""
    firsts = [re.fullmatch(r"\d{4} (\d\d) 01( 00)*", name) for name in labels]
    found = {at: {"month": int(first[1])} for at, first in enumerate(firsts) if first}
    return found if len(found) >= 12 else {}


def _named_months(row: list[str]) -> Across:
    months = {at: _month(cell) for at, cell in enumerate(row)}
    found = {at: {"month": month} for at, month in months.items() if month}
    return found if len(set(months.values()) - {0}) >= 3 else {}


def _month(cell: str) -> int:
    """The month that heads a cell. A season, such as Jan-Feb, is none."""
    first, *rest = re.split(r"[\s\-\u2010-\u2015_/(]+", cell.strip())
    return 0 if any(map(month_number, rest)) else month_number(cell) or month_number(first)


def under_months(block: Block, months: Across, below: list[str]) -> Across:
    """The months' columns, or those of their periods, which a second row of names may give."""
    months = _one_year(block.header, months)
    first, second, *_, last = months
    width = second - first
    names = [*zip_longest(block.header, below, fillvalue=""), *[("", "")] * width]
    columns, labels, owner = {}, [], first
    for at in range(first, last + width):
        owner = at if key(names[at][0]) else owner  # a merged cell's text is in its first column
        words = f"{key(names[owner][0]).partition(' ')[2]} {names[at][1].removesuffix('.0')}"
        is_period = any(map(is_number, block.sample(at))) and not SUMMARY.search(words)
        if owner in months and (at == owner or is_period):
            columns[at] = months[owner]
            labels.append(re.sub(YEAR, "", words))
    if len(columns) == len({own["month"] for own in months.values()}):
        return columns
    return _with_periods(columns, labels)


def _one_year(header: list[str], months: Across) -> Across:
    """The months in their order, without a stray name in a side note beyond an empty column."""
    places = list(months)
    if months[places[-2]]["month"] == 12 and not header[places[-1] - 1].strip():
        months = {at: months[at] for at in places if at < places[-1] or months[at]["month"] == 12}
    steps = [right["month"] - left["month"] for left, right in pairwise(months.values())]
    if min(steps) < 0:
        raise LunarbookError(
            "The months across the top repeat or run past December, so their years are not clear. "
            "Give each year a table of its own, from January to December."
        )
    _check_spelling(header, months)
    return months


def _check_spelling(header: list[str], months: Across) -> None:
    """A named column where a month is due is that month, and must not be passed over."""
    lacking = set(range(1, 13)) - {own["month"] for own in months.values()}
    due = [
        at + step
        for at, own in months.items()
        for step in (-1, 1)
        if own["month"] + step in lacking
    ]
    for at in sorted(set(due) & set(range(1, len(header))) - set(months)):
        is_other = SUMMARY.search(header[at]) or re.fullmatch(OTHER_COLUMNS, key(header[at]))
        if len(lacking) <= 3 and not is_other:
            raise LunarbookError(f"{header[at][:60]!r} is not a month's name. Correct it.")


def _with_periods(columns: Across, labels: list[str]) -> Across:
    numbers = np.array([periods.period_number(name) for name in labels])
    per_month = periods.periods_a_month(numbers, " ".join(labels))
    if not per_month or not numbers.all():
        raise LunarbookError(
            "A month has several columns of numbers. Keep one for its rain, or name its ten-day "
            f"periods I, II and III. {TWO_COLUMNS}"
        )
    days = periods.first_days(numbers, per_month)
    return {
        at: own | {"day": day, "per_month": per_month}
        for (at, own), day in zip(columns.items(), days, strict=True)
    }

"""Tables with one reading a row."""

from itertools import zip_longest

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import dates
from lunarbook.reading.amounts import is_number
from lunarbook.reading.blocks import Block, Table
from lunarbook.reading.date_columns import date_cells, named, time_columns
from lunarbook.reading.notes import listed, option
from lunarbook.reading.options import ReadOptions
from lunarbook.reading.sources import DETAILS, key, matching, recognise


def from_list(block: Block, options: ReadOptions) -> Table | None:
    """The block's date, rain and other known columns; None if it holds something else."""
    names = _full_names(block)
    keys, top = [key(name) for name in names], [key(name) for name in block.header]
    source, rain = recognise(top)
    if not source.rain:
        rain = recognise(keys)[1] or rain
    if options.rain_column:
        rain = named(options.rain_column, keys) or named(options.rain_column, top)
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
        for role, columns in time_columns(top, options).items()
    }
    cells, order = date_cells(block, times, options)
    if not cells:
        return None
    roles = DETAILS | {"days": source.days, "days_observed": "days observed", "copied": "copied"}
    title = block.title
    any_detail = "|".join(DETAILS.values())
    for role, pattern in roles.items():
        for other in matching(pattern, top)[:1]:
            if matching(any_detail, [key(cell) for cell in block.sample(other)[:5]]):
                # Not a column, but the station's details pasted beside the table.
                title = title + [" ".join(row[other:]) for row in [block.header, *block.rows[:5]]]
            else:
                cells[role] = block.column(other)
    cells["rain"] = block.column(at)
    # NOAA's older exports repeat the same two flag names after every element.
    if flags := sorted(matching(source.flags, top), key=lambda other: other < at):
        second = block.column(flags[1]) if flags[1:] else ""
        cells["flags"] = block.column(flags[0]) + "," + second
    elif source.attached:
        parts = cells["rain"].str.extract(rf"(?is)^(.*?)((?<=\d){source.attached}|)$")
        cells["rain"], cells["flags"] = parts[0], parts[1].str.upper()
    if "observed mm" in top and "rain mm" in top:
        cells["usable"] = block.column(top.index("rain mm"))
    _check_widths(block, cells["date"])
    label = names[at].strip() if at < len(names) else f"number {at + 1}"
    return Table(pd.DataFrame(cells, dtype=object), source, label, title, order)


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

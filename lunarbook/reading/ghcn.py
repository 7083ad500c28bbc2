"""NOAA's GHCN-Daily, and the exports that look like it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from lunarbook.reading.notes import Notes
from lunarbook.reading.tables import Source, Table, each

DLY = re.compile(r"[A-Z]{2}[A-Z0-9_-]{9}\d{6}[A-Z][A-Z0-9*]{3}[ \d-]{5}")
ELEMENTS = ("PRCP", "MDPR", "DAPR")  # a day's rain; a total of several days; how many they are
HEADER = ["STATION", "DATE", "PRCP (0.1 mm)", "PRCP_ATTRIBUTES", "MDPR", "MDPR_ATTRIBUTES", "DAPR"]
COLUMNS = {
    "flags": "prcp attributes|measurement flag",  # of measurement, of quality, of source
    "quality": "quality flag",
    "total": "mdpr",
    "total_flags": "mdpr attributes",
    "total_days": "dapr",
}
FAILED_A_CHECK = r"[^,]*, *[^, ]"


def dly_rows(lines: list[str]) -> Iterator[list[str]]:
    """A `.dly` line is a month: after 21 characters, each day has a value and three flags."""
    for line in lines:
        if line[17:21] in ELEMENTS:
            for day in range(1, 32):
                field = line.rstrip()[13 + 8 * day : 21 + 8 * day].ljust(8)
                if field[4] != " " and field[:5] != "-9999":
                    date = f"{line[11:15]}-{line[15:17]}-{day:02}"
                    yield [line[:11], date, line[17:21], field[:5], *field[5:7]]


def is_element_row(row: list[str]) -> bool:
    """Whether a row is `ID,YYYYMMDD,ELEMENT,VALUE,flags`, as in the by-station files."""
    pattern = r"[A-Z]{2}[\w-]{9},[\d/-]{8,10},[A-Z][A-Z0-9]{3},-?\d+"
    return bool(re.fullmatch(pattern, ",".join(row[:4])))


def as_table(rows: Iterable[list[str]]) -> list[list[str]]:
    """The rows of the two files that have no header, as those of the CSV table."""
    wanted = [row for row in rows if len(row) > 3 and row[2] in ELEMENTS]
    lengths = {(row[0], row[1]): row[3] for row in wanted if row[2] == "DAPR"}
    table = [HEADER]
    for station, date, element, value, *flags in wanted:
        cells = [value, ",".join(flags[:2])]
        if element == "PRCP":
            table.append([station, date, *cells])
        elif element == "MDPR":
            table.append([station, date, "", "", *cells, lengths.get((station, date), "")])
    return table


def _apply_flags(table: Table, notes: Notes) -> Table:
    cells = _with_totals(table.cells, notes) if "total" in table.cells else table.cells
    flags = _column(cells, "flags") + "," + _column(cells, "quality")
    failed = each(flags, lambda cell: bool(re.match(FAILED_A_CHECK, cell)))
    presumed = each(flags, lambda cell: cell.startswith("P")) & ~failed
    notes.count("Values that failed the source's checks, left out", failed.sum())
    # Tenths are whole numbers, so a decimal mark means that another unit was ordered.
    is_converted = re.search("[.,]", "".join(cells["rain"].unique()))
    cells = cells.assign(rain=cells["rain"].mask(failed, None), presumed=presumed)
    return replace(table, cells=cells, source=EXPORT if is_converted else table.source)


def _with_totals(cells: pd.DataFrame, notes: Notes) -> pd.DataFrame:
    """A total of several days takes the place of its last day's own reading."""
    is_total = each(cells["total"], _is_amount)
    usable = is_total & each(_column(cells, "total_days"), _is_amount)
    notes.count("Totals of an unstated number of days, left out", (is_total & ~usable).sum())
    totals = cells[usable]
    flags, days = _column(totals, "total_flags"), _column(totals, "total_days")
    totals = totals.assign(rain=totals["total"], flags=flags, days=days)
    replaced = cells["start"].isin(totals["start"])
    notes.count(
        "Readings inside a longer total, left out", sum(map(_is_amount, cells["rain"][replaced]))
    )
    others = cells.assign(flags=_column(cells, "flags"), days="")[~replaced]
    return pd.concat([others, totals])


def _column(cells: pd.DataFrame, role: str) -> pd.Series:
    return cells[role] if role in cells else pd.Series("", cells.index, dtype=object)


def _is_amount(cell: str) -> bool:
    return cell[:1].isdigit()


EXPORT = Source(
    "a table in the style of NOAA's exports",
    rain=("prcp",),
    usual_unit="any",
    columns=COLUMNS,
    tidy=_apply_flags,
)
DAILY = replace(
    EXPORT,
    title="NOAA GHCN-Daily",
    header="station,date,.*prcp attributes",
    rain=("prcp( 0 1 mm)?",),
    usual_unit="0.1mm",
    trace=(),
)

"""GHCN-Daily's two files without a header, recast as its CSV table."""

import re
from collections.abc import Iterable, Iterator

from lunarbook.reading.notes import Notes

DLY = re.compile(r"[A-Z]{2}[A-Z0-9_-]{9}\d{6}[A-Z][A-Z0-9*]{3}[ \d-]{5}")


def dly_rows(lines: list[str]) -> Iterator[list[str]]:
    """A `.dly` line is a month: after 21 characters, each day has a value and three flags."""
    for line in lines:
        if line[17:21] in ("PRCP", "MDPR"):
            for day in range(1, 32):
                field = line.rstrip()[13 + 8 * day : 21 + 8 * day].ljust(8)
                if field[4] != " " and field[:5] != "-9999":
                    yield [line[:11], f"{line[11:17]}{day:02}", line[17:21], field[:5], *field[5:7]]


def is_element_row(row: list[str]) -> bool:
    """Whether a row is `ID,YYYYMMDD,ELEMENT,VALUE,flags`, as in the by-station files."""
    pattern = r"[A-Z]{2}[\w-]{9},[\d/-]{8,10},[A-Z][A-Z0-9]{3},-?\d+"
    return bool(re.fullmatch(pattern, ",".join(row[:4])))


def as_table(rows: Iterable[list[str]], notes: Notes) -> list[list[str]]:
    table = [["STATION", "DATE", "PRCP", "PRCP_ATTRIBUTES"]]
    for row in rows:
        if row[2:3] == ["PRCP"]:
            table.append([*row[:2], "".join(row[3:4]), ",".join(row[4:6])])
        elif row[2:3] == ["MDPR"]:
            notes.count("GHCN multi-day totals (MDPR), left out")
    return table

"""From a text file or a workbook to sheets of text cells."""

import csv
import io
import re
from dataclasses import dataclass, replace
from pathlib import Path

from lunarbook.errors import LunarbookError
from lunarbook.reading import ghcn
from lunarbook.reading.notes import Notes
from lunarbook.reading.unpacking import starts_with

NUMERIC = re.compile(r" *[-+]?\d[-\d.,/: T]*")
# In GSOD's .op files, each of these means is followed by a count that the header does not name.
GSOD_MEANS = re.compile(r"YEARMODA +TEMP +DEWP +SLP +STP +VISIB +WDSP ")
GSOD_NAMES = "YEARMODA TEMP N DEWP N SLP N STP N VISIB N WDSP N "


@dataclass(frozen=True)
class Sheet:
    """Rows of text. A text file is one sheet with a separator and no name."""

    file: str
    name: str
    rows: list[list[str]]
    separator: str = ""

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.name!r}" if self.name else self.file


def sheets(name: str, path: Path, notes: Notes, separator: str = "") -> list[Sheet]:
    """The cells of a workbook or text file, told apart by content and not by name."""
    if starts_with(path, b"PK", b"\xd0\xcf\x11\xe0"):
        return [_in_columns(sheet, notes, separator) for sheet in _workbook(name, path)]
    if not path.stat().st_size:
        return []
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return [_from_text(name, text, notes, separator)]


def _in_columns(sheet: Sheet, notes: Notes, separator: str) -> Sheet:
    """A spreadsheet set to another country puts each whole line of a CSV in its first column."""
    if not sheet.rows or len(sheet.rows[0]) != 1:
        return sheet
    text = "\n".join(" ".join(cell.splitlines()) for (cell,) in sheet.rows)
    split = _from_text(sheet.file, text, notes, separator)
    return sheet if split.separator == " " else replace(split, name=sheet.name)


def _from_text(name: str, text: str, notes: Notes, separator: str) -> Sheet:
    lines = io.StringIO(GSOD_MEANS.sub(GSOD_NAMES, text), newline=None).readlines()
    if ghcn.DLY.match(text.lstrip()):
        return Sheet(name, "", ghcn.as_table(ghcn.dly_rows(lines), notes))
    try:
        separator = separator or _separator([line[:2000] for line in lines[:300]])
        rows = _split(lines, separator)
    except csv.Error as error:
        raise LunarbookError(f"{name} is not a table, or has an unclosed quote: {error}") from None
    if len(rows) < len(lines):
        swallowed = re.compile(rf"\n[^\n]*\d[-/.]?\d[^\n]*{re.escape(separator)}")
        for number, row in enumerate(rows, 1):
            if any(swallowed.search(cell[:500]) for cell in row):
                raise LunarbookError(f"{name}, row {number}: a quote is not closed. Remove it.")
    if any(ghcn.is_element_row(row) for row in rows[:5]):
        return Sheet(name, "", ghcn.as_table(rows, notes))
    return Sheet(name, "", rows, separator)


def _separator(lines: list[str]) -> str:
    """The separator that sets most numbers free. Commas and spaces also occur inside cells."""

    def numbers(separator: str) -> float:
        rows = [row for row in _split(lines, separator) if len(row) > 1]
        found = sum(bool(NUMERIC.fullmatch(cell)) for row in rows for cell in row)
        return (found + len(rows) / 2) * {",": 0.9, " ": 0.15}.get(separator, 1)

    return max(",\t;| ", key=numbers)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    trimmed = map(str.strip, lines) if separator == " " else lines
    return list(csv.reader(trimmed, delimiter=separator, skipinitialspace=True))


def _workbook(name: str, path: Path) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    found = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            text = [[str(cell).removesuffix(".0") for cell in row] for row in rows]
            found.append(Sheet(name, title, text))
    except CalamineError as error:
        raise LunarbookError(
            f"Cannot read {name} as a workbook: {error}. Save it again, with no password."
        ) from error
    return found

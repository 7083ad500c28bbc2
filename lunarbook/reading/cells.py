"""From a text file, a workbook or a pandas table to sheets of text cells."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.reading import ghcn, gsod
from lunarbook.reading.tables import Sheet
from lunarbook.reading.units import stated_unit
from lunarbook.reading.unpacking import kind_of

NUMERIC = re.compile(r" *[-+]?\d[-\d.,/: T]*")
MARKUP = re.compile(r"\s*<(!doctype|\?xml|html|head|meta|style|table|div)\b", re.I)
SAVE_AGAIN = "Open it in a spreadsheet, and save it as .xlsx or .csv."


def sheets(name: str, path: Path, separator: str = "") -> list[Sheet]:
    """The cells of a workbook or text file."""
    if kind_of(path) in ("zip", "xls"):
        return [_in_columns(sheet, separator) for sheet in _workbook(name, path)]
    if not path.stat().st_size:
        return []
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if MARKUP.match(text):
        raise LunarbookError(f"{name} is a web page (HTML or XML), not a workbook. {SAVE_AGAIN}")
    return [_from_text(name, text, separator)]


def pandas_sheet(name: str, table: pd.Series | pd.DataFrame) -> Sheet:
    """The cells that a series of rain, or a table, would have in a file."""
    if isinstance(table, pd.Series):
        unit = stated_unit(str(table.name))
        table = table.to_frame(f"rain ({unit})" if unit else "rain")
    if table.index.names == [None] and not pd.api.types.is_integer_dtype(table.index):
        table = table.rename_axis("date")
    only_counts_rows = table.index.names == [None] and isinstance(table.index, pd.RangeIndex)
    return _from_text(name, table.to_csv(sep="\t", index=not only_counts_rows), "\t")


def _in_columns(sheet: Sheet, separator: str) -> Sheet:
    """A spreadsheet set to another country puts each whole line of a CSV in its first column."""
    if not sheet.rows or len(sheet.rows[0]) != 1:
        return sheet
    text = "\n".join(" ".join(cell.splitlines()) for (cell,) in sheet.rows)
    split = _from_text(sheet.file, text, separator)
    return sheet if split.separator == " " else replace(split, name=sheet.name)


def _from_text(name: str, text: str, separator: str) -> Sheet:
    lines = io.StringIO(gsod.with_every_name(text), newline=None).readlines()
    if ghcn.DLY.match(text.lstrip()):
        return Sheet(name, "", ghcn.as_table(ghcn.dly_rows(lines)))
    try:
        separator = separator or _separator([line[:2000] for line in lines[:300]])
        rows = _split(lines, separator)
    except csv.Error as error:
        raise LunarbookError(f"{name} is not a table, or has an unclosed quote: {error}") from None
    if len(rows) < len(lines):
        _check_quotes(name, rows, separator)
    if any(ghcn.is_element_row(row) for row in rows[:5]):
        return Sheet(name, "", ghcn.as_table(rows))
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


def _check_quotes(name: str, rows: list[list[str]], separator: str) -> None:
    """A cell may run over several lines, but not over lines that look like rows."""
    swallowed = re.compile(rf"\n[^\n]*\d[-/.]?\d[^\n]*{re.escape(separator)}")
    for number, row in enumerate(rows, 1):
        if any(swallowed.search(cell[:500]) for cell in row):
            raise LunarbookError(f"{name}, row {number}: a quote is not closed. Remove it.")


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
        raise LunarbookError(f"Cannot read {name} as a workbook: {error}. {SAVE_AGAIN}") from error
    return found

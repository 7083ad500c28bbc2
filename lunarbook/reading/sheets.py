"""From a file, a folder or an archive to sheets of text cells, within the limits on size."""

import csv
import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pandas as pd

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.reading.options import CELL_RANGE
from lunarbook.reading.sources import DLY, dly_rows, ghcn_table, is_element_row, with_every_name
from lunarbook.reading.tables import Notes, Sheet

MB = 1_000_000
MAX_FILE_BYTES = 100 * MB
MAX_UNPACKED_BYTES = 400 * MB
MAX_FILES = 10_000
MAX_NESTING = 3
MAX_SHEET_CELLS = 20_000_000
SIGNATURES = {  # the first bytes of each kind of file
    "netcdf": (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"),
    "gzip": (b"\x1f\x8b",),
    "zip": (b"PK",),
    "xls": (b"\xd0\xcf\x11\xe0",),
}
WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}  # of Excel's zip, and of LibreOffice's
CELL_ADDRESS = re.compile(rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,200}>')  # of a filled cell
SUFFIXES = re.compile(r".*\.(csv|tsv|txt|dat|prn|dly|op|xls[xmb]?|ods|nc4?|zip|gz)", re.I | re.S)
HIDDEN = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX)")
DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
Files = Iterator[tuple[str, Path]]  # each file's name in messages, and where it lies
NUMERIC = re.compile(r" *[-+]?\d[-\d.,/: T]*")
MARKUP = re.compile(r"\s*<(!doctype|\?xml|html|head|meta|style|table|div)\b", re.I)
SAVE_AGAIN = "Open it in a spreadsheet, and save it as .xlsx or .csv."


def data_files(path: Path, name: str, notes: Notes) -> Files:
    """The data files under a path. Those out of archives last as long as the iteration."""
    with tempfile.TemporaryDirectory() as scratch:
        # Listing first means that input past a limit is refused before any of it is parsed.
        yield from list(_Unpacker(scratch, notes).files(path, name))


@dataclass
class _Unpacker:
    """Lists the data files under a path, within the limits. Archives go to a scratch folder."""

    scratch: str
    notes: Notes
    size: int = 0
    count: int = 0

    def files(self, path: Path, name: str, depth: int = 0) -> Files:
        """`depth` is the number of archives around the path. They have paid for what is in them."""
        if depth > MAX_NESTING:
            raise LunarbookError(f"{name} lies inside over {MAX_NESTING} archives. Unpack it.")
        try:
            yield from self._folder(path, name) if path.is_dir() else self._file(path, name, depth)
        except DAMAGED as error:
            cause = cause_of(error)
            raise LunarbookError(f"Cannot read {name}: {cause}. Get or save it again.") from error

    def _folder(self, path: Path, name: str) -> Files:
        found = list(islice(path.rglob("*"), MAX_FILES + 1))
        self._charge(name, count=len(found))
        for file in sorted(filter(Path.is_file, found)):
            if self._is_wanted(inner := file.relative_to(path).as_posix()):
                yield from self.files(file, inner)

    def _file(self, path: Path, name: str, depth: int) -> Files:
        kind, size = kind_of(path), path.stat().st_size
        if kind == "netcdf" and not depth:  # any size will do, as only one point is ever loaded
            yield name, path
        elif size > MAX_FILE_BYTES:
            raise LunarbookError(
                f"{name} is past the limit of {MAX_FILE_BYTES // MB} MB for one file. "
                "Keep only one station's date and rain columns."
            )
        elif kind == "gzip":
            with gzip.open(path) as packed:
                copy = self._unpacked(packed)
            self._charge(name, size=copy.stat().st_size)
            yield from self.files(copy, name.removesuffix(".gz"), depth + 1)
        elif kind == "zip":
            yield from self._zip(path, name, depth)
        else:
            self._charge(name, size=0 if depth else size)
            yield name, path

    def _zip(self, path: Path, name: str, depth: int) -> Files:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            # zipfile never returns more than a member's stated size, so the sum can be trusted.
            self._charge(name, size=sum(member.file_size for member in members))
            if WORKBOOK_MEMBERS & set(archive.namelist()):
                _check_sheets(name, archive)
                yield name, path
                return
            self._charge(name, count=len(members))
            for member in sorted(members, key=lambda member: member.filename):
                if self._is_wanted(member.filename):
                    with archive.open(member) as packed:
                        copy = self._unpacked(packed)
                    yield from self.files(copy, member.filename, depth + 1)

    def _is_wanted(self, name: str) -> bool:
        is_shown, is_data = not HIDDEN.search(name), bool(SUFFIXES.fullmatch(name))
        self.notes.count("Files of other types, left out", is_shown and not is_data)
        return is_shown and is_data

    def _unpacked(self, packed: IO[bytes] | gzip.GzipFile) -> Path:
        """A copy, cut off just past the limit for one file."""
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            file.write(packed.read(MAX_FILE_BYTES + 1))
        return Path(file.name)

    def _charge(self, name: str, size: int = 0, count: int = 0) -> None:
        self.size += size
        self.count += count
        if self.size > MAX_UNPACKED_BYTES or self.count > MAX_FILES:
            raise LunarbookError(
                f"{name} takes the input past the limit of {MAX_UNPACKED_BYTES // MB} MB unpacked "
                f"or {MAX_FILES:,} files. Keep only one station's files."
            )


def kind_of(path: Path) -> str:
    """A name from `SIGNATURES`, or else "text". A file's own name may mislead."""
    with path.open("rb") as file:
        opening = file.read(8)
    return next((kind for kind, known in SIGNATURES.items() if opening.startswith(known)), "text")


def _check_sheets(name: str, workbook: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could fill the memory."""
    for sheet in (member for member in workbook.infolist() if "worksheets/" in member.filename):
        columns, height = set(), 0
        for cell in CELL_ADDRESS.finditer(workbook.read(sheet)):
            columns.add(cell[1])
            height = max(height, int(cell[2]))
        width = max((_column_number(letters.decode()) for letters in columns), default=0)
        if width * height > MAX_SHEET_CELLS:
            raise LunarbookError(
                f"A sheet of {name} spans {height:,} rows and {width:,} columns, past the limit "
                f"of {MAX_SHEET_CELLS:,} cells. Delete the cells outside the table."
            )


def _column_number(letters: str) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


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


def within(sheet: Sheet, cells: str | None) -> Sheet:
    """The part of a sheet in a range such as `D8:Z374`. Rows keep their numbers."""
    if not cells or not (corners := CELL_RANGE.fullmatch(cells)):
        return sheet
    left, top, right, bottom = corners.groups()
    columns = slice(_column_number(left or "A") - 1, _column_number(right) or None)
    above, rows = int(top or 1) - 1, sheet.rows[: int(bottom or len(sheet.rows))]
    return replace(sheet, rows=[row[columns] if at >= above else [] for at, row in enumerate(rows)])


def pandas_sheet(name: str, table: pd.DataFrame) -> Sheet:
    """The cells that a table would have in a file."""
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
    lines = io.StringIO(with_every_name(text), newline=None).readlines()
    if DLY.match(text.lstrip()):
        return Sheet(name, "", ghcn_table(dly_rows(lines)))
    try:
        separator = separator or _separator([line[:2000] for line in lines[:300]])
        rows = _rows(lines, separator)
    except csv.Error as error:
        raise LunarbookError(f"{name} is not a table: {error}") from None
    if any(is_element_row(row) for row in rows[:5]):
        return Sheet(name, "", ghcn_table(rows))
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


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """A quoted cell may run over several lines. If they look like rows, its quote is a slip."""
    swallowed = re.compile(rf"\n[^\n]*\d[-/.]?\d[^\n]*{re.escape(separator)}")
    with suppress(csv.Error):  # a cell that swallows a long file is past the parser's limit
        rows = _split(lines, separator)
        long_cells = chain.from_iterable(rows) if len(rows) < len(lines) else []
        if not any(swallowed.search(cell[:500]) for cell in long_cells):
            return rows
    mended = [line.replace('"', "") if line.count('"') % 2 else line for line in lines]
    return _split(mended, separator)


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

"""From a file, folder or archive to sheets of text cells."""

import csv
import gzip
import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lunarbook.errors import LunarbookError
from lunarbook.reading import ghcn
from lunarbook.reading.options import Notes

MB = 1_000_000
MAX_FILE_BYTES = 100 * MB
MAX_UNPACKED_BYTES = 400 * MB
MAX_FILES = 10_000
MAX_NESTING = 3
MAX_SHEET_CELLS = 20_000_000
SUFFIXES = re.compile(r".*\.(csv|tsv|txt|dat|prn|dly|xls[xmb]?|ods|nc4?|zip|gz)", re.I | re.S)
HIDDEN = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX)")
NUMERIC = re.compile(r" *[-+]?\d[-\d.,/: T]*")
DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Sheet:
    """Rows of text. A text file is one sheet with a separator and no name."""

    file: str
    name: str
    rows: list[list[str]]
    separator: str = ""

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.name!r}" if self.name else self.file


class Unpacker:
    """Lists the data files under a path, within the limits. Archives go to a scratch folder."""

    def __init__(self, scratch: str, notes: Notes) -> None:
        self.scratch, self.notes = scratch, notes
        self.bytes = self.count = 0

    def files(self, path: Path, name: str, depth: int = 0) -> Iterator[tuple[str, Path]]:
        if depth > MAX_NESTING:
            raise LunarbookError(f"{name} lies inside over {MAX_NESTING} archives. Unpack it.")
        try:
            if path.is_dir():
                found = list(islice(path.rglob("*"), MAX_FILES + 1))
                self._charge(name, 0, len(found))
                for file in sorted(filter(Path.is_file, found)):
                    if self._wanted(inner := file.relative_to(path).as_posix()):
                        yield from self.files(file, inner)
            elif is_netcdf(path):  # only one point of it is ever loaded
                yield name, path
            elif path.stat().st_size > MAX_FILE_BYTES:
                raise _too_large(name)
            elif _starts(path, b"\x1f\x8b"):
                with gzip.open(path) as packed:
                    data = packed.read(MAX_FILE_BYTES + 1)
                self._charge(name, len(data))
                yield from self.files(self._keep(data), name.removesuffix(".gz"), depth + 1)
            elif _starts(path, b"PK"):
                yield from self._zip(path, name, depth)
            else:
                self._charge(name, 0 if depth else path.stat().st_size)
                yield name, path
        except DAMAGED as error:
            cause = getattr(error, "strerror", None) or error
            raise LunarbookError(f"Cannot read {name}: {cause}. Get or save it again.") from error

    def _zip(self, path: Path, name: str, depth: int) -> Iterator[tuple[str, Path]]:
        with zipfile.ZipFile(path) as archive:
            # zipfile never returns more than a member's stated size, so the sum can be trusted.
            members = [member for member in archive.infolist() if not member.is_dir()]
            self._charge(name, sum(member.file_size for member in members))
            if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
                for member in members:
                    if "worksheets/" in member.filename:
                        _check_extent(name, archive.read(member))
                yield name, path
                return
            self._charge(name, 0, len(members))
            for member in sorted(members, key=lambda member: member.filename):
                if self._wanted(member.filename):
                    if member.file_size > MAX_FILE_BYTES:
                        raise _too_large(member.filename)
                    with archive.open(member) as packed:
                        copy = self._keep(packed.read(member.file_size))
                    yield from self.files(copy, member.filename, depth + 1)

    def _wanted(self, name: str) -> bool:
        if HIDDEN.search(name):
            return False
        self.notes.count("Files of other types, left out", not SUFFIXES.fullmatch(name))
        return bool(SUFFIXES.fullmatch(name))

    def _keep(self, data: bytes) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            file.write(data)
        return Path(file.name)

    def _charge(self, name: str, size: int, count: int = 0) -> None:
        self.bytes += size
        self.count += count
        if self.bytes > MAX_UNPACKED_BYTES or self.count > MAX_FILES:
            raise LunarbookError(
                f"{name} takes the input past the limit of {MAX_UNPACKED_BYTES // MB} MB unpacked "
                f"or {MAX_FILES:,} files. Keep only one station's files."
            )


def is_netcdf(path: Path) -> bool:
    return _starts(path, b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def sheets(name: str, path: Path, notes: Notes, separator: str = "") -> list[Sheet]:
    """The cells of a workbook or text file, told apart by content and not by name."""
    if _starts(path, b"PK", b"\xd0\xcf\x11\xe0"):
        return _workbook(name, path)
    if not path.stat().st_size:
        return []
    from bs4 import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    lines = io.StringIO(text, newline=None).readlines()
    if ghcn.DLY.match(text.lstrip()):
        return [Sheet(name, "", ghcn.as_table(ghcn.dly_rows(lines), notes))]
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
        return [Sheet(name, "", ghcn.as_table(rows, notes))]
    return [Sheet(name, "", rows, separator)]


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


def _check_extent(name: str, xml: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could fill the memory."""
    width = height = 0
    for cell in re.finditer(rb'\br="([A-Z]{1,3})(\d{1,9})"[^<>/]{0,200}>', xml):
        width, height = max(width, int(cell[1], 36)), max(height, int(cell[2]))
    columns = sum((width // 36**i % 36 - 9) * 26**i for i in range(3) if width >= 36**i)
    if columns * height > MAX_SHEET_CELLS:
        raise LunarbookError(
            f"A sheet of {name} spans {height:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete the cells outside the table."
        )


def _starts(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


def _too_large(name: str) -> LunarbookError:
    return LunarbookError(
        f"{name} is past the limit of {MAX_FILE_BYTES // MB} MB for one file. "
        "Keep only one station's date and rain columns."
    )

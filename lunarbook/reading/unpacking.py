"""From a folder or archive to its data files, within the limits on size."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.reading.notes import Notes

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


class Unpacker:
    """Lists the data files under a path, within the limits. Archives go to a scratch folder."""

    def __init__(self, scratch: str, notes: Notes) -> None:
        self.scratch = scratch
        self.notes = notes
        self.bytes = 0
        self.count = 0

    def files(self, path: Path, name: str, depth: int = 0) -> Files:
        """`depth` is the number of archives around the path."""
        if depth > MAX_NESTING:
            raise LunarbookError(f"{name} lies inside over {MAX_NESTING} archives. Unpack it.")
        try:
            yield from self._folder(path, name) if path.is_dir() else self._file(path, name, depth)
        except DAMAGED as error:
            raise LunarbookError(
                f"Cannot read {name}: {cause_of(error)}. Get or save it again."
            ) from error

    def _folder(self, path: Path, name: str) -> Files:
        found = list(islice(path.rglob("*"), MAX_FILES + 1))
        self._charge(name, count=len(found))
        for file in sorted(filter(Path.is_file, found)):
            inner = file.relative_to(path).as_posix()
            if self._wanted(inner):
                yield from self.files(file, inner)

    def _file(self, path: Path, name: str, depth: int) -> Files:
        kind, size = kind_of(path), path.stat().st_size
        if kind == "netcdf":  # any size will do, as only one point is ever loaded
            yield name, path
            return
        _check_size(name, size)
        if kind == "gzip":
            yield from self._gzip(path, name, depth)
        elif kind == "zip":
            yield from self._zip(path, name, depth)
        else:
            self._charge(name, size=0 if depth else size)  # an archive has paid for its members
            yield name, path

    def _gzip(self, path: Path, name: str, depth: int) -> Files:
        with gzip.open(path) as packed:
            data = packed.read(MAX_FILE_BYTES + 1)
        self._charge(name, size=len(data))
        yield from self.files(self._keep(data), name.removesuffix(".gz"), depth + 1)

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
                if self._wanted(member.filename):
                    _check_size(member.filename, member.file_size)
                    with archive.open(member) as packed:
                        copy = self._keep(packed.read(member.file_size))
                    yield from self.files(copy, member.filename, depth + 1)

    def _wanted(self, name: str) -> bool:
        if HIDDEN.search(name):
            return False
        if not SUFFIXES.fullmatch(name):
            self.notes.count("Files of other types, left out")
            return False
        return True

    def _keep(self, data: bytes) -> Path:
        with tempfile.NamedTemporaryFile(dir=self.scratch, delete=False) as file:
            file.write(data)
        return Path(file.name)

    def _charge(self, name: str, size: int = 0, count: int = 0) -> None:
        self.bytes += size
        self.count += count
        if self.bytes > MAX_UNPACKED_BYTES or self.count > MAX_FILES:
            raise LunarbookError(
                f"{name} takes the input past the limit of {MAX_UNPACKED_BYTES // MB} MB unpacked "
                f"or {MAX_FILES:,} files. Keep only one station's files."
            )


def kind_of(path: Path) -> str:
    """A name from `SIGNATURES`, or else "text". A file's own name may mislead."""
    with path.open("rb") as file:
        opening = file.read(8)
    return next((kind for kind, known in SIGNATURES.items() if opening.startswith(known)), "text")


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LunarbookError(
            f"{name} is past the limit of {MAX_FILE_BYTES // MB} MB for one file. "
            "Keep only one station's date and rain columns."
        )


def _check_sheets(name: str, workbook: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away could fill the memory."""
    for sheet in (member for member in workbook.infolist() if "worksheets/" in member.filename):
        columns, height = set(), 0
        for cell in CELL_ADDRESS.finditer(workbook.read(sheet)):
            columns.add(cell[1])
            height = max(height, int(cell[2]))
        width = max(map(_column_number, columns), default=0)
        if width * height > MAX_SHEET_CELLS:
            raise LunarbookError(
                f"A sheet of {name} spans {height:,} rows and {width:,} columns, past the limit "
                f"of {MAX_SHEET_CELLS:,} cells. Delete the cells outside the table."
            )


def _column_number(letters: bytes) -> int:
    """A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number

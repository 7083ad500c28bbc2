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
SUFFIXES = re.compile(r".*\.(csv|tsv|txt|dat|prn|dly|op|xls[xmb]?|ods|nc4?|zip|gz)", re.I | re.S)
HIDDEN = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX)")
DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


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
            elif starts_with(path, b"\x1f\x8b"):
                with gzip.open(path) as packed:
                    data = packed.read(MAX_FILE_BYTES + 1)
                self._charge(name, len(data))
                yield from self.files(self._keep(data), name.removesuffix(".gz"), depth + 1)
            elif starts_with(path, b"PK"):
                yield from self._zip(path, name, depth)
            else:
                self._charge(name, 0 if depth else path.stat().st_size)
                yield name, path
        except DAMAGED as error:
            raise LunarbookError(
                f"Cannot read {name}: {cause_of(error)}. Get or save it again."
            ) from error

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
    return starts_with(path, b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def starts_with(path: Path, *signatures: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(signatures)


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


def _too_large(name: str) -> LunarbookError:
    return LunarbookError(
        f"{name} is past the limit of {MAX_FILE_BYTES // MB} MB for one file. "
        "Keep only one station's date and rain columns."
    )

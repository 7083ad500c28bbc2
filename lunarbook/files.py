"""Where the project's files are, and how to write one safely."""

import io
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pandas as pd
import platformdirs
from filelock import FileLock

from lunarbook.errors import LunarbookError, cause_of

PACKAGE = Path(__file__).parent
# A wheel carries the book, notebooks and data inside the package; a checkout, beside it.
RESOURCES = PACKAGE / "resources" if (PACKAGE / "resources").is_dir() else PACKAGE.parent
DATA = RESOURCES / "data"
WORKBOOK = ".xlsx"
FORMULA = r"^([=+\-@\t\r])"
SEPARATORS = dict.fromkeys((".csv", ".txt", ".dat", ".out", ""), ",") | {".tsv": "\t"}
LOCK = ".lunarbook.lock"


def cache_folder() -> Path:
    """The folder of cached fits and downloads. `LUNARBOOK_CACHE` moves it."""
    return Path(os.environ.get("LUNARBOOK_CACHE") or platformdirs.user_cache_dir("lunarbook"))


def write_file(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    write_files({path: content})


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of these files or none. A link is written through, and a file keeps its mode."""
    with ExitStack() as tidy_up, ExitStack() as undo:
        # Drafting first means that a full disk is met while the old files are still whole.
        drafts = {path: tidy_up.enter_context(_draft(path, contents[path])) for path in contents}
        for path, draft in drafts.items():
            with _writing(path):
                old = path.read_bytes() if path.exists() else None
                _put(draft, path)
            if old is None:
                undo.callback(path.resolve().unlink)
            else:
                undo.callback(write_file, path, old)
        undo.pop_all()


@contextmanager
def _draft(path: Path, content: bytes) -> Iterator[Path]:
    check_writable(path)
    with _writing(path):
        draft = path.resolve().with_name(f".{uuid.uuid4().hex}.part")
        draft.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            if path.exists():
                shutil.copymode(path, draft)
            draft.write_bytes(content)
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _put(draft: Path, path: Path) -> None:
    if path.exists() and path.stat().st_nlink > 1:  # a new file would leave its other names stale
        shutil.copyfile(draft, path)
    else:
        draft.replace(path.resolve())


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LunarbookError(
            f"Cannot write {path}: {cause_of(error)}. Close any program that has it open, free "
            "some space, or use another place."
        ) from error


def check_writable(path: Path) -> None:
    """Refuse to put a file in place of a folder, a pipe, a device or a read-only file."""
    with _writing(path):
        if path.parent.is_file():
            raise LunarbookError(f"{path.parent} is a file. Give a folder.")
        with suppress(FileNotFoundError):
            path.stat()  # fails for a link that leads back to itself
        if path.exists() and not path.is_file():
            raise LunarbookError(f"{path} is a folder, a pipe or a device. Name a plain file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise LunarbookError(f"{path} is read-only. Allow writing, or give another name.")


def refuse_strangers(paths: Iterable[Path], is_ours: Callable[[Path], bool]) -> None:
    """Refuse to go on if one of these files exists, and is not as lunarbook wrote it."""
    for path in paths:
        check_writable(path)
        if path.exists() and not is_ours(path):
            raise LunarbookError(
                f"{path} is not as lunarbook wrote it, and would be lost. Move it, or choose "
                "another folder."
            )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Be the only run that writes to a folder. Another waits here for its turn."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        turn = FileLock(folder / LOCK).acquire()
    with turn:
        yield


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    """Refuse to write over a file that is being read. Only a `Path` counts as an input."""
    sources = [path.expanduser() for path in inputs if isinstance(path, Path)]
    existing = [source for source in sources if source.exists()]
    for output in filter(Path.is_file, outputs):
        places = (output, *output.resolve().parents)
        if any(place.samefile(source) for place in places for source in existing):
            raise LunarbookError(
                f"{output} is part of the input, and would be lost. Write elsewhere."
            )


def as_csv(table: pd.DataFrame, header: bool = True, digits: int = 10, separator: str = ",") -> str:
    """A table as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    text = {
        name: column.str.replace(FORMULA, r"'\1", regex=True)
        for name, column in table.select_dtypes("str").items()
    }
    tidy = table.assign(**text).rename(columns=lambda name: re.sub(FORMULA, r"'\1", str(name)))
    return tidy.to_csv(
        sep=separator, index=False, header=header, float_format=f"%.{digits}g", lineterminator="\n"
    )


def check_ending(path: Path) -> None:
    """Refuse a name that promises a format which `write_table` does not write."""
    if path.suffix.lower() not in (WORKBOOK, *SEPARATORS):
        raise LunarbookError(
            f"Cannot write a table as {path.suffix}. End the name {path.name!r} with .csv, "
            f".tsv, .txt or {WORKBOOK}."
        )


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table as text or as a workbook, as the name's ending says."""
    check_ending(path)
    ending = path.suffix.lower()
    if ending != WORKBOOK:
        write_file(path, as_csv(table, separator=SEPARATORS[ending]).encode())
        return
    workbook = io.BytesIO()
    text_stays_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
    with pd.ExcelWriter(
        workbook, "xlsxwriter", datetime_format="yyyy-mm-dd", engine_kwargs=text_stays_text
    ) as writer:
        table.to_excel(writer, sheet_name="lunarbook", index=False, freeze_panes=(1, 0))
        writer.sheets["lunarbook"].autofit()
    write_file(path, workbook.getvalue())

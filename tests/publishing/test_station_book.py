import errno
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import papermill
import pytest

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.publishing import chapters, station_book


def site(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(folder.name)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def book(tmp_path):
    folder = site(tmp_path / "mine", "notes.txt", "pages/notes.txt")
    station_book.deliver(site(tmp_path / "old", "index.html", "pages/a.html"), folder)
    return folder


def test_a_rebuild_replaces_only_its_own_files(book, tmp_path):
    station_book.deliver(site(tmp_path / "new", "index.html", "pages/b.html"), book)
    mine = {"notes.txt": "mine", "pages/notes.txt": "mine"}
    assert contents(book) == mine | {"index.html": "new", "pages/b.html": "new"}


def test_a_file_in_the_way_is_not_replaced(book, tmp_path):
    before = contents(book)
    with pytest.raises(LunarbookError, match="not as lunarbook wrote it"):
        station_book.deliver(site(tmp_path / "new", "index.html", "notes.txt"), book)
    assert contents(book) == before


def test_a_full_disk_leaves_the_last_book(book, tmp_path, monkeypatch):
    def write(path, content):
        if content == b"full":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, content)

    before, write_bytes = contents(book), Path.write_bytes
    (site(tmp_path / "new", "index.html") / "z.html").write_text("full")
    monkeypatch.setattr(Path, "write_bytes", write)
    with pytest.raises(LunarbookError, match="No space left"):
        station_book.deliver(tmp_path / "new", book)
    assert contents(book) == before


def test_a_list_that_points_outside_the_book_deletes_nothing(book, tmp_path):
    (book / station_book.WRITTEN).write_text(json.dumps(["index.html", "../old/index.html"]))
    station_book.deliver(site(tmp_path / "new", "index.html"), book)
    assert (tmp_path / "old" / "index.html").exists()


def test_books_delivered_at_once_do_not_mix(book, tmp_path):
    sites = [site(tmp_path / name, "index.html", f"pages/{name}.html") for name in "bcde"]
    with ThreadPoolExecutor(len(sites)) as threads:
        list(threads.map(lambda one: station_book.deliver(one, book), sites))
    last = (book / "index.html").read_text()
    assert set(contents(book).values()) == {"mine", last}


def test_a_short_record_is_refused_before_any_chapter_runs(book, made_up_rain):
    with pytest.raises(TooShortError, match="8 years"):
        station_book.build_book(made_up_rain(3), book)


@pytest.mark.slow
def test_a_failing_chapter_fails_the_build_and_leaves_the_last_book(
    book, made_up_file, monkeypatch
):
    monkeypatch.setattr(chapters, "CHAPTERS", ["stations"])
    before = contents(book)
    with pytest.raises(LunarbookError, match="chapter stations stopped.*not a study"):
        station_book.build_book(made_up_file, book, study="nowhere")
    assert contents(book) == before


@pytest.mark.slow
def test_papermill_itself_stops_on_a_misspelt_parameter():
    notebook = str(chapters.NOTEBOOKS / "conversion.ipynb")
    with pytest.raises(papermill.PapermillExecutionError, match="Unknown parameter 'staton'"):
        papermill.execute_notebook(notebook, None, {"staton": "x.csv"}, progress_bar=False)

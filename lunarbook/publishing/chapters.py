"""The chapters' notebooks: run them with papermill, or copy them out."""

import logging
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Any

import joblib
import loky
import nbformat
import yaml

from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.files import RESOURCES, write_file
from lunarbook.publishing.kernel import Kernel
from lunarbook.publishing.pages import as_file, notebook_file, page_files, plain_page
from lunarbook.publishing.reuse import circumstances
from lunarbook.running import cache
from lunarbook.settings import Parameters

BOOK, NOTEBOOKS = RESOURCES / "book", RESOURCES / "notebooks"
CONTENTS = yaml.safe_load((BOOK / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [entry["file"] for part in CONTENTS["parts"] for entry in part["chapters"]]
CHAPTERS = [page.removeprefix("chapters/") for page in PAGES if page.startswith("chapters/")]
KERNELS = 2
# The dearest start first, so that the kernels end together. The last reuses the first two's fits.
DEAREST = ("lstm", "gru", "hindcast", "placebo", "comparison")
FOR_THE_BOOK = "import lunarbook.pages.downloads; lunarbook.pages.downloads.wanted = True"
log = logging.getLogger("lunarbook")


def run_chapters(book: Path, parameters: Mapping[str, Any]) -> None:
    """Write every chapter into `book/chapters`. The first failure stops the build."""
    settings = Parameters(**parameters)
    station = settings.read(settings.station)
    parameters = {key: value for key, value in parameters.items() if key != "refresh"}  # just done
    inputs = circumstances(Parameters(**parameters), station)
    waiting = iter([*DEAREST, *(name for name in CHAPTERS if name not in DEAREST)])
    cores = math.ceil(loky.cpu_count() / KERNELS)  # each worker loads TensorFlow and compiles
    setup = f"{FOR_THE_BOOK}; import os; os.environ['LOKY_MAX_CPU_COUNT'] = '{cores}'"
    stopped = Event()
    files: dict[str, bytes] = {}

    def run_in_turn() -> None:
        with Kernel(setup) as kernel:
            for name in takewhile(lambda _: not stopped.is_set(), waiting):
                run = _chapter(name, kernel, parameters, inputs)
                files.update(page_files(name, run, parameters))
                files.update(notebook_file(name, read_notebook(name), parameters))

    with ThreadPoolExecutor(KERNELS) as threads:
        try:
            for lane in as_completed([threads.submit(run_in_turn) for _ in range(KERNELS)]):
                lane.result()
        finally:
            stopped.set()
    mirror(files, book / "chapters")


def mirror(files: Mapping[str, bytes], folder: Path) -> None:
    """Make a folder of ours hold just these files. Unchanged ones keep their dates, for Sphinx."""
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if path.relative_to(folder).as_posix() not in files:
            path.unlink()
    for name, content in files.items():
        if not (folder / name).is_file() or (folder / name).read_bytes() != content:
            write_file(folder / name, content)


def execute(name: str, parameters: Mapping[str, Any]) -> nbformat.NotebookNode:
    """Run one of the notebooks with parameters that have been checked, and return it."""
    with Kernel() as kernel:
        return kernel.run(read_notebook(name), parameters, f"The notebook {name}")


def copy_notebooks(folder: Path) -> None:
    """Copy out the notebooks, and the pages that they link to. An edited copy is never replaced."""
    paths = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("*.py")]
    originals = {folder / path.name: path.read_bytes() for path in paths}
    if all(copy.is_file() and copy.read_bytes() == text for copy, text in originals.items()):
        return  # a clone has them already, with the pages beside them
    copies = {copy: text.replace(b"](../book/", b"](book/") for copy, text in originals.items()}
    for path in [BOOK / "glossary.md", *BOOK.glob("manual/*.md")]:
        copies[folder / path.relative_to(RESOURCES)] = path.read_bytes()
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise LunarbookError(f"{copy} exists and differs. Move it, or choose another folder.")
    for copy, content in copies.items():
        write_file(copy, content)


def read_notebook(name: str) -> nbformat.NotebookNode:
    """One of the notebooks, as it is before it runs."""
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def _chapter(
    name: str, kernel: Kernel, parameters: Mapping[str, Any], inputs: str
) -> nbformat.NotebookNode:
    """A chapter's run: a stored one, if nothing has changed since."""
    notebook = read_notebook(name)
    key = joblib.hash((inputs, as_file(notebook.cells)), hash_name="sha1")
    if stored := cache.load(key):
        return nbformat.reads(stored, as_version=4)
    log.info(f"Running the chapter {name}")
    try:
        run = kernel.run(notebook, parameters, f"The chapter {name}")
    except TooShortError as error:
        log.warning(f"The chapter {name} is left out. {error}")
        return plain_page(notebook, str(error))
    cache.store(key, nbformat.writes(run))
    return run

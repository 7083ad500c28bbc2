"""The chapters' notebooks: run them with papermill, or copy them out."""

import hashlib
import logging
import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from importlib.metadata import distributions
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Any, Self

import joblib
import loky
import nbformat
import papermill
import yaml
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbformat import NotebookNode
from traitlets.config import Config

from lunarbook.errors import LunarbookError, TooCoarseError, TooShortError
from lunarbook.files import DATA, PACKAGE, RESOURCES, refuse_strangers, write_files
from lunarbook.pages.parameters import refuse_idle, set_in, taken_with
from lunarbook.publishing import pages
from lunarbook.publishing.pages import Given
from lunarbook.running import cache
from lunarbook.settings import Parameters, input_files

BOOK, NOTEBOOKS = RESOURCES / "book", RESOURCES / "notebooks"
CONTENTS = yaml.safe_load((BOOK / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [entry["file"] for part in CONTENTS["parts"] for entry in part["chapters"]]
CHAPTERS = [page.removeprefix("chapters/") for page in PAGES if page.startswith("chapters/")]
KERNELS = 2
# The dearest start first, so that the kernels end together. The last reuses the first two's fits.
DEAREST = ("lstm", "gru", "hindcast", "forecast", "placebo", "comparison")
OPENING = """
import gc, logging, os, lunarbook.pages.display
lunarbook.pages.display.offers_files = True
os.environ["LOKY_MAX_CPU_COUNT"] = "{cores}"  # each worker loads TensorFlow and compiles
gc.set_threshold(100_000)  # imports make many objects that all stay
logging.getLogger("asyncio").disabled = True  # or the kernel's end may be logged as an error
get_ipython().reset()
"""
log = logging.getLogger("lunarbook")


def run_chapters(book: Path, given: Given) -> None:
    """Write every chapter into `book/chapters`. The first failure stops the build."""
    circumstances = _circumstances(given)
    order = dict.fromkeys(name for name in (*DEAREST, *CHAPTERS) if name in CHAPTERS)
    notebooks = {name: read_notebook(name) for name in order}
    taken = {name: parameters_of(notebook) for name, notebook in notebooks.items()}
    refuse_idle(given, set().union(*taken.values()), "the book")
    waiting, stopped = iter(notebooks.items()), Event()
    files = {"notice.txt": pages.notice(given).encode()}

    def run_in_turn() -> None:
        with Kernel() as kernel:
            for name, notebook in takewhile(lambda _: not stopped.is_set(), waiting):
                # The station has just been read, so it need not be downloaded again.
                own = {key: given[key] for key in given if key in taken[name] - {"refresh"}}
                run = _stored_or_run(name, notebook, own, kernel, circumstances)
                files.update(pages.page_files(name, run, own))
                files.update(pages.notebook_file(name, notebook, own))

    with ThreadPoolExecutor(KERNELS) as threads:
        try:
            for lane in as_completed([threads.submit(run_in_turn) for _ in range(KERNELS)]):
                lane.result()
        finally:
            stopped.set()
    mirror(files, book / "chapters")


def mirror(files: Mapping[str, bytes], folder: Path) -> None:
    """Make a folder of ours hold just these files. Unchanged ones keep their dates, for Sphinx."""
    changed = {folder / name: content for name, content in files.items()}
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if path not in changed:
            path.unlink()
        elif path.read_bytes() == changed[path]:
            del changed[path]
    write_files(changed)


def copy_notebooks(folder: Path) -> None:
    """Copy out the notebooks, and the pages that they link to. An edited copy is never replaced."""
    paths = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("*.py")]
    originals = {folder / path.name: path.read_bytes() for path in paths}
    if all(copy.is_file() and copy.read_bytes() == text for copy, text in originals.items()):
        return  # a clone has them already, with the pages beside them
    copies = {copy: text.replace(b"](../book/", b"](book/") for copy, text in originals.items()}
    for path in [BOOK / "glossary.md", BOOK / "references.md", *BOOK.glob("manual/*.md")]:
        copies[folder / path.relative_to(RESOURCES)] = path.read_bytes()
    refuse_strangers(copies, is_ours=lambda copy: copy.read_bytes() == copies[copy])
    write_files(copies)


def read_notebook(name: str) -> NotebookNode:
    """One of the notebooks, as it is before it runs."""
    return nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)


def parameters_of(notebook: NotebookNode) -> set[str]:
    """The names of all the parameters that reach a chapter."""
    return taken_with(set_in(pages.parameters_cell(notebook.cells).source))


class Kernel(AsyncKernelManager):
    """Each notebook starts with no variables, but finds the libraries and workers loaded.

    Loading them again, TensorFlow above all, would take longer than most chapters.
    """

    connection: Any = None

    def __init__(self) -> None:
        encrypted = Config({"KernelManager": {"transport_encryption": "auto"}})
        super().__init__(kernel_name="python3", config=encrypted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.has_kernel:
            run_sync(self.shutdown_kernel)()

    def client(self, **options: Any) -> Any:
        """papermill opens a connection for each notebook, and leaves it to us to close."""
        self.connection = super().client(**options)
        return self.connection

    def run(self, notebook: NotebookNode, given: Given, title: str) -> NotebookNode:
        """Run a notebook with parameters that have been checked. `title` names it in an error."""
        filled = pages.with_parameters(notebook, given)
        opening = OPENING.format(cores=math.ceil(loky.cpu_count() / KERNELS))
        filled.cells.insert(0, nbformat.v4.new_code_cell(opening))
        try:
            run = papermill.execute_notebook(
                filled,
                None,
                km=self,
                progress_bar=False,
                request_save_on_cell_execute=False,
                extra_arguments=["--log-level=CRITICAL"],
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in (TooShortError.__name__, TooCoarseError.__name__):
                raise TooShortError(error.evalue) from error
            raise LunarbookError(f"{title} stopped. {error.evalue or error.ename}") from error
        finally:
            if self.connection:
                self.connection.stop_channels()
        del run.cells[0]
        # The values hold private paths, so a page is given its own.
        pages.parameters_cell(run.cells).source = pages.parameters_cell(notebook.cells).source
        return run


def _stored_or_run(
    name: str, notebook: NotebookNode, given: Given, kernel: Kernel, circumstances: str
) -> NotebookNode:
    """A chapter's run: a stored one, if nothing has changed since."""
    cells = pages.with_parameters(notebook, given).cells
    key = cache.key_of((circumstances, pages.as_file(cells)))
    # A user's model may import or open anything, so nothing can show that it has not changed.
    can_keep = not input_files({"models": given.get("models")})
    if can_keep and (stored := cache.load(key)):
        return nbformat.reads(stored, as_version=4)
    log.info(f"Running the chapter {name}")
    try:
        run = kernel.run(notebook, given, f"The chapter {name}")
    except TooShortError as error:
        log.warning(f"The chapter {name} is left out. {error}")
        return pages.plain_page(notebook, str(error))
    if can_keep:
        cache.store(key, nbformat.writes(run))
    return run


def _circumstances(given: Given) -> str:
    """A hash of all that a chapter's run depends on, besides its own cells."""
    settings = Parameters(**{**given, "issued": None})  # most chapters read it all
    named = input_files({**given, "station": None, "models": None})
    users_files = [file for path in named for file in (path, *path.rglob("*"))]
    files = filter(Path.is_file, [*users_files, *PACKAGE.rglob("*.py"), *DATA.rglob("*")])
    parts = {
        "station": settings.read(settings.station),
        "files": sorted((path.name, hashlib.sha256(path.read_bytes()).digest()) for path in files),
        "libraries": sorted({f"{one.name} {one.version}" for one in distributions()}),
        "today": date.today(),  # the default day of issue
    }
    if settings.indices == "noaa":
        from lunarbook.outlook.indices import load_indices

        parts["indices"] = load_indices("noaa")
    return joblib.hash(parts)

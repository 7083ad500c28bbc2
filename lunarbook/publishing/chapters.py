"""The chapters' notebooks: run them with papermill, or copy them out."""

import logging
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

import nbformat
import papermill
from traitlets.config import Config

from lunarbook.errors import LunarbookError
from lunarbook.files import RESOURCES, write_file
from lunarbook.publishing.pages import write_page

NOTEBOOKS = RESOURCES / "notebooks"
# Chapters that train run in turn, so that they share fits. The rest run beside them.
LANES = (
    ("lstm", "gru", "comparison", "hindcast"),
    ("conversion", "preprocessing", "stations", "outlook", "placebo"),
)
log = logging.getLogger("lunarbook")


def run_chapters(book: Path, parameters: Mapping[str, Any]) -> None:
    """Write every chapter into `book/chapters`. The first failure stops the build."""
    failed = Event()

    def run_lane(names: tuple[str, ...]) -> None:
        for name in names:
            if not failed.is_set():
                try:
                    write_page(name, _execute(name, parameters), book / "chapters")
                except BaseException:
                    failed.set()
                    raise

    with ThreadPoolExecutor(len(LANES)) as threads:
        try:
            list(threads.map(run_lane, LANES))
        finally:
            failed.set()


def copy_notebooks(folder: Path) -> None:
    """Copy out the chapters, for papermill or Jupyter. An edited copy is never replaced."""
    copies = {folder / path.name: path.read_bytes() for path in NOTEBOOKS.glob("*.*")}
    for copy, content in copies.items():
        if copy.exists() and copy.read_bytes() != content:
            raise LunarbookError(f"{copy} exists and differs. Move it, or choose another folder.")
    for copy, content in copies.items():
        write_file(copy, content)


def _execute(name: str, parameters: Mapping[str, Any]) -> nbformat.NotebookNode:
    log.info(f"Running the chapter {name}")
    source = NOTEBOOKS / f"{name}.ipynb"
    declared = papermill.inspect_notebook(str(source))
    given = {key: value for key, value in parameters.items() if key in declared}
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return papermill.execute_notebook(
                str(source),
                str(Path(scratch) / source.name),
                given,
                progress_bar=False,
                request_save_on_cell_execute=False,
                # A kernel may log the interrupt that ends it as an error.
                extra_arguments=["--log-level=CRITICAL"],
                config=Config({"KernelManager": {"transport_encryption": "auto"}}),
            )
        except papermill.PapermillExecutionError as error:
            raise LunarbookError(f"The chapter {name} stopped. {error.evalue}") from error

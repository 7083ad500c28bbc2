"""Run the notebooks with papermill, and lay them out as pages of the book."""

import base64
import html
import logging
import re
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
from lunarbook.files import RESOURCES, replacing

NOTEBOOKS = RESOURCES / "notebooks"
# Chapters that train run in turn, so that they share fits. The rest run beside them.
LANES = (
    ("lstm", "gru", "comparison", "hindcast"),
    ("conversion", "preprocessing", "stations", "outlook", "placebo"),
)
PATHS = ("station", "indices", "study")
log = logging.getLogger("lunarbook")


def run_chapters(book: Path, parameters: Mapping[str, Any]) -> None:
    """Write every chapter into `book/chapters`. The first failure stops the build."""
    failed = Event()

    def run_lane(names: tuple[str, ...]) -> None:
        for name in names:
            if not failed.is_set():
                try:
                    _publish(name, _execute(name, parameters), book / "chapters")
                except BaseException:
                    failed.set()
                    raise

    with ThreadPoolExecutor(len(LANES)) as threads:
        try:
            list(threads.map(run_lane, LANES))
        finally:
            failed.set()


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


def _publish(name: str, notebook: nbformat.NotebookNode, folder: Path) -> None:
    """Write the page, and what its `front-...` cells show as Markdown for the front page."""
    given = notebook.metadata["papermill"]["parameters"]
    notebook.metadata = {"kernelspec": notebook.metadata["kernelspec"]}
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    for number, cell in enumerate(notebook.cells):
        tags = cell.metadata.get("tags", [])
        cell.id, cell.metadata = f"cell-{number}", {"tags": tags}
        if "parameters" in tags:
            cell.metadata["tags"] = ["parameters", "remove-cell"]
        if "injected-parameters" in tags:
            cell.source = _portable(given)
            cell.metadata["tags"] = [*tags, "hide-cell"]
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the parameters of this run"}
        if "outputs" not in cell:
            continue
        # Progress bars and libraries' warnings are on stderr.
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
        front = next((tag for tag in tags if tag.startswith("front-")), None)
        excerpt = []
        for output in cell.outputs:
            data = output.get("data", {})
            if "image/png" in data:
                alt = html.unescape(output.metadata["image/png"]["alt"])
                cell.metadata["mystnb"] = {"image": {"alt": alt}}
                if front:
                    _write(folder / f"{name}.png", base64.b64decode(data["image/png"]))
                    alt = re.sub(r"[^\w .,%-]", " ", alt)
                    excerpt.append(f"![{alt}](/chapters/{name}.png)")
            elif front:
                excerpt.append(data.get("text/markdown") or data["text/html"])
        if front:
            _write(folder / f"{name}-{front}.txt", "\n\n".join(excerpt).encode())
    _write(folder / f"{name}.ipynb", nbformat.writes(nbformat.from_dict(notebook)).encode())


def _portable(parameters: Mapping[str, Any]) -> str:
    """The parameters as code, less the scheduler and the folders of the builder's machine."""
    files = {key: Path(parameters[key]).name for key in PATHS if parameters.get(key)}
    shown = {**parameters, **files}.items()
    return "\n".join(f"{key} = {value!r}" for key, value in shown if key != "scheduler")


def _write(path: Path, content: bytes) -> None:
    """An unchanged file is left alone, so that Sphinx does not read it again."""
    if not path.is_file() or path.read_bytes() != content:
        with replacing(path) as draft:
            draft.write_bytes(content)

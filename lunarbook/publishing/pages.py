"""From a notebook that has run to its page, its downloads and its share of the front page."""

import base64
import html
import json
import os
import re
from collections.abc import Mapping
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from lunarbook.pages.words import NOTEBOOK_ONLY, literal
from lunarbook.publishing import links, offers, privacy

DOWNLOADS = "downloads"
NOTEBOOK = DOWNLOADS + "/{}.json"  # a chapter as a reader downloads it; Sphinx would read an .ipynb
HOW_TO_INSTALL = (
    "*To run this notebook, download the package from the book's page "
    "[Install](../book/manual/install.md), and give that file to `pip install`. "
    "To study another gauge, change `station` below and run all cells.*"
)
PROMPTS = {"solution": "a solution", "hide-input": "the code"}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
LANGUAGE = {"name": "python", "pygments_lexer": "ipython3"}


def page_files(name: str, run: NotebookNode, parameters: Mapping[str, Any]) -> dict[str, bytes]:
    """The files that a chapter gives Sphinx, by their path in `book/chapters`."""
    files: dict[str, bytes] = {}
    cells = with_parameters(run.cells, parameters)
    offers.name_tables(name, cells, parameters)
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = NotebookNode(tags=tags)
        if cell.cell_type == "markdown":
            cell.source = links.for_sphinx(privacy.scrubbed(cell.source, parameters))
        else:
            cell.outputs = [output for output in cell.outputs if _is_for_readers(output)]
            for output in cell.outputs:
                _scrub(output, parameters)
            cell.metadata["mystnb"] = _presentation(cell)

        for tag in (tag for tag in tags if tag.startswith("front-")):
            excerpt, pictures = _excerpt(cell, f"{name}-{tag}-{len(files)}")
            path = f"{name}-{tag}.txt"
            files |= pictures | {path: files.get(path, b"") + excerpt.encode()}
        for output in cell.get("outputs", []):
            for path, content in offers.take_files(output).items():
                files[f"{DOWNLOADS}/{path}"] = content
    return files | {f"{name}.ipynb": as_file(cells).encode()}


def notebook_file(
    name: str, source: NotebookNode, parameters: Mapping[str, Any]
) -> dict[str, bytes]:
    """The chapter as a reader downloads it: with this book's parameters, and ready to run."""
    opening, *others = with_parameters(source.cells, parameters)
    cells = [opening, new_markdown_cell(HOW_TO_INSTALL), *others]
    for cell in cells:
        cell.source = links.for_download(cell.source, os.environ.get("LUNARBOOK_SITE", ""))
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        if {"solution", "hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}  # JupyterLab folds it
    return {NOTEBOOK.format(name): as_file(cells).encode()}


def plain_page(source: NotebookNode, cause: str) -> NotebookNode:
    """What stands in for a chapter that the record cannot support: its opening, and the cause."""
    title = source.cells[0].source.splitlines()[0]
    text = f"**This chapter cannot be run on this record.** {literal(cause)}"
    cells = [new_markdown_cell(title), new_markdown_cell(text)]
    tags = {tag for cell in source.cells for tag in cell.metadata.get("tags", [])}
    for tag in sorted(tag for tag in tags if tag.startswith("front-")):
        # The front page includes these excerpts, so they must exist.
        cells.append(new_markdown_cell("", metadata={"tags": [tag, "remove-cell"]}))
    return new_notebook(cells=cells)


def with_parameters(cells: list[NotebookNode], parameters: Mapping[str, Any]) -> list[NotebookNode]:
    """Write a run's parameters into the parameters cell, where a reader can change them."""
    cells = [cell for cell in cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    for cell in cells:
        if "parameters" in cell.metadata.get("tags", []):
            for key, value in privacy.public(parameters).items():
                cell.source = _assign(cell.source, key, value)
    return cells


def as_file(cells: list[NotebookNode]) -> str:
    """A notebook whose text depends on its cells alone, so that Sphinx sees it as unchanged."""
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {"kernelspec": KERNEL, "language_info": LANGUAGE}
    return nbformat.writes(nbformat.from_dict(new_notebook(cells=cells, metadata=metadata)))


def _assign(source: str, key: str, value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
    line = re.compile(rf"^{key} = .*?(  # .*)?$", re.MULTILINE)
    if line.search(source):
        return line.sub(lambda old: f"{key} = {text}{old[1] or ''}", source)
    return f"{source}\n{key} = {text}"


def _is_for_readers(output: NotebookNode) -> bool:
    is_noise = output.get("name") == "stderr"  # progress bars and libraries' warnings
    return not is_noise and NOTEBOOK_ONLY not in output.get("metadata", {})


def _scrub(output: NotebookNode, parameters: Mapping[str, Any]) -> None:
    if "text" in output:
        output.text = privacy.scrubbed(output.text, parameters)
    data = output.get("data", {})
    for kind in [kind for kind in data if kind.startswith("text/")]:
        data[kind] = privacy.scrubbed(data[kind], parameters)
    if "text/markdown" in data:
        data["text/markdown"] = links.for_sphinx(data["text/markdown"])


def _presentation(cell: NotebookNode) -> dict[str, Any]:
    """MyST-NB's options for a cell: the label of its fold, and its picture's description."""
    options: dict[str, Any] = {}
    for tag, what in PROMPTS.items():
        if tag in cell.metadata.tags:
            options |= {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
    for output in cell.outputs:
        if "image/png" in output.get("data", {}):
            options["image"] = {"alt": _description(output)}
    return options


def _description(picture: NotebookNode) -> str:
    alt = picture.metadata.get("image/png", {}).get("alt", "The figure that this code draws")
    return html.unescape(alt)


def _excerpt(cell: NotebookNode, stem: str) -> tuple[str, dict[str, bytes]]:
    """What a cell shows, as Markdown for the front page, and the pictures that this needs."""
    parts = [cell.source] if cell.cell_type == "markdown" else []
    pictures = {}
    for number, output in enumerate(cell.get("outputs", [])):
        data = output.get("data", {})
        if "image/png" in data:
            file = f"{stem}-{number}.png"
            pictures[file] = base64.b64decode(data["image/png"])
            alt = re.sub(r"[^\w .,%-]", " ", _description(output))
            parts.append(f"![{alt}](/chapters/{file})")
        elif "text/html" in data:
            parts.append(offers.with_links(output, root=""))
        else:
            parts.append(data.get("text/markdown", ""))
    return "".join(f"{part}\n\n" for part in parts), pictures

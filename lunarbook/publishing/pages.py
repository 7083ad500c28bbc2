"""From a notebook that has run to its page, its downloads and its share of the front page.

A book may be sent to anyone, so none of these shows the builder's folders or scheduler.
"""

import base64
import html
import json
import os
import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

from lunarbook.pages.tables import latex_text
from lunarbook.pages.words import FILES, NOTEBOOK_ONLY, SMOKE_TEST, literal
from lunarbook.reading.options import OF_ONE_FILE
from lunarbook.settings import input_files

Given = Mapping[str, Any]
DOWNLOADS = "downloads"
NOTEBOOK = DOWNLOADS + "/{}.json"  # a chapter as a reader downloads it; Sphinx would read an .ipynb
FORMATS = {".csv": "CSV", ".tex": "LaTeX", ".pdf": "PDF (vector)", ".png": "PNG (300 dpi)"}
HOW_TO_INSTALL = (
    "*To run this notebook, download the package from the book's page "
    "[Install](../book/manual/install.md), and give that file to `pip install`. "
    "To study another gauge, change `station` below and run all cells.*"
)
OF_ONE_GAUGE = {"name", *OF_ONE_FILE}
UNNAMED_FILE = "your-file"
PROMPTS = {"solution": "a solution", "hide-input": "the code"}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
LANGUAGE = {"name": "python", "pygments_lexer": "ipython3"}
# A notebook links as JupyterLab needs: to `hindcast.ipynb` or `../book/manual/formats.md#units`.
TARGET = r"(?:(?P<chapter>[\w-]+)\.ipynb|\.\./book/(?P<page>[\w/-]+)\.md)(?P<anchor>#[^\s)]*)?"
LINK = re.compile(rf"\[(?P<words>[^\[\]]*)\]\({TARGET}\)")


def page_files(name: str, run: NotebookNode, given: Given) -> dict[str, bytes]:
    """The files that a chapter gives Sphinx, by their path in `book/chapters`."""
    files: dict[str, bytes] = {}
    scrub = _scrubber(given)
    cells = with_parameters(run, _public(given)).cells
    title, _, opening = cells[0].source.partition("\n")
    cells[0].source = f"{title}\n{notice(given)}{opening}"
    for cell in cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = NotebookNode(tags=tags)
        if cell.cell_type == "markdown":
            cell.source = links_for_sphinx(scrub(cell.source))
        else:
            cell.outputs = [output for output in cell.outputs if _is_for_readers(output)]
            for output in cell.outputs:
                files |= _take_downloads(output, scrub)
                _rewrite_text(output, scrub)
            cell.metadata["mystnb"] = _presentation(cell)

        for tag in (tag for tag in tags if tag.startswith("front-")):
            excerpt, pictures = _excerpt(cell, f"{name}-{tag}-{len(files)}")
            path = f"{name}-{tag}.txt"
            files |= pictures | {path: files.get(path, b"") + excerpt.encode()}
    return files | {f"{name}.ipynb": as_file(cells).encode()}


def notebook_file(name: str, source: NotebookNode, given: Given) -> dict[str, bytes]:
    """The chapter as a reader downloads it: with this book's parameters, and ready to run."""
    shown = _public(given)
    general = {key: value for key, value in shown.items() if key not in OF_ONE_GAUGE}
    opening, *others = with_parameters(source, general).cells
    for key in sorted(shown.keys() & OF_ONE_GAUGE):  # would be wrong for the reader's own gauge
        parameters_cell(others).source += f"\n# {_line(key, shown[key])}  # for this book's gauge"
    cells = [opening, new_markdown_cell(HOW_TO_INSTALL), *others]
    for cell in cells:
        cell.source = links_for_download(cell.source, os.environ.get("LUNARBOOK_SITE", ""))
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        if {"solution", "hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
            cell.metadata["jupyter"] = {"source_hidden": True}  # JupyterLab folds it
    return {NOTEBOOK.format(name): as_file(cells).encode()}


def notice(given: Given) -> str:
    """What a reader must know before any claim, as Markdown to put under a title."""
    return f"\n```{{warning}}\n{SMOKE_TEST}\n```\n" if given.get("effort") == "quick" else ""


def plain_page(source: NotebookNode, cause: str) -> NotebookNode:
    """What stands in for a chapter that the record cannot support: its title, and the cause."""
    title = source.cells[0].source.splitlines()[0]
    text = f"**This chapter cannot be run on this record.** {literal(cause)}"
    cells = [new_markdown_cell(title), new_markdown_cell(text)]
    tags = {tag for cell in source.cells for tag in cell.metadata.get("tags", [])}
    for tag in sorted(tag for tag in tags if tag.startswith("front-")):
        # The front page includes these excerpts, so they must exist.
        cells.append(new_markdown_cell("", metadata={"tags": [tag, "remove-cell"]}))
    return new_notebook(cells=cells)


def parameters_cell(cells: list[NotebookNode]) -> NotebookNode:
    """The cell that lists a chapter's parameters. A plain page has none, and gets a spare."""
    tagged = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    return next(tagged, NotebookNode(source=""))


def with_parameters(notebook: NotebookNode, given: Given) -> NotebookNode:
    """A copy with these values in its parameters cell, where a reader can change them."""
    notebook = deepcopy(notebook)
    cell = parameters_cell(notebook.cells)
    lines = {line.partition(" = ")[0]: line for line in cell.source.splitlines()}
    for key, value in given.items():
        _, mark, comment = lines.get(key, "").partition("  # ")
        lines[key] = _line(key, value) + mark + comment
    cell.source = "\n".join(lines.values())
    return notebook


def as_file(cells: list[NotebookNode]) -> str:
    """A notebook whose text depends on its cells alone, so that Sphinx sees it as unchanged."""
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    metadata = {"kernelspec": KERNEL, "language_info": LANGUAGE}
    return nbformat.writes(nbformat.from_dict(new_notebook(cells=cells, metadata=metadata)))


def links_for_sphinx(markdown: str) -> str:
    """From the book's root, so that an excerpt's links also hold on the front page."""

    def rooted(link: re.Match) -> str:
        file = f"chapters/{link['chapter']}.ipynb" if link["chapter"] else f"{link['page']}.md"
        return f"[{link['words']}](/{file}{link['anchor'] or ''})"

    return LINK.sub(rooted, markdown)


def links_for_download(markdown: str, site: str) -> str:
    """A lone notebook links to the site. If that has no address, the words stand alone."""

    def absolute(link: re.Match) -> str:
        page = f"chapters/{link['chapter']}" if link["chapter"] else link["page"]
        address = f"{site.rstrip('/')}/{page}.html{link['anchor'] or ''}"
        return f"[{link['words']}]({address})" if site else link["words"]

    return LINK.sub(absolute, markdown)


def _line(key: str, value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
    return f"{key} = {text}"


def _stand_ins(given: Given) -> dict[Path, str]:
    """What to show for each path: its last part, or not even that for a renamed station."""
    shown = {path: path.resolve().name for path in input_files(given)}
    if given.get("name"):
        for path in input_files({"station": given["station"]}):
            shown[path] = UNNAMED_FILE + path.suffix
    return shown


def _public(given: Given) -> dict[str, Any]:
    """The parameters as a reader may see them."""
    shown = _stand_ins(given)

    def one(key: str, value: Any) -> Any:
        if key == "models" and isinstance(value, list | tuple):
            return [one(key, model) for model in value]
        for path in input_files({key: value}):
            return shown[path] + (value[value.rindex(":") :] if key == "models" else "")
        return value

    return {key: one(key, value) for key, value in given.items() if key != "scheduler"}


def _scrubber(given: Given) -> Callable[[str], str]:
    """Takes out of a text the paths that a notice or an error may have quoted."""
    swaps = {}
    for path, shown in _stand_ins(given).items():
        from_home = str(path).replace(str(Path.home()), "~", 1)
        spellings = [str(path.resolve()), str(path.absolute()), str(path), from_home, path.name]
        # A bare word, such as a folder called "rain", would also match ordinary sentences.
        for spelling in (one for one in spellings if set(one) & set("/\\.") and len(one) > 2):
            for escape in (str, literal, html.escape, latex_text):
                swaps[escape(spelling)] = escape(shown)

    def scrub(text: str) -> str:
        for private, public in swaps.items():
            text = text.replace(private, public)
        return text

    return scrub


def _is_for_readers(output: NotebookNode) -> bool:
    is_noise = output.get("name") == "stderr"  # progress bars and libraries' warnings
    return not is_noise and NOTEBOOK_ONLY not in output.get("metadata", {})


def _take_downloads(output: NotebookNode, scrub: Callable[[str], str]) -> dict[str, bytes]:
    """Take an output's files out of its metadata, and link to them beneath it."""
    files, links = {}, []
    for path, encoded in output.get("metadata", {}).pop(FILES, {}).items():
        content = base64.b64decode(encoded)
        is_text = path.startswith("tables/")
        files[f"{DOWNLOADS}/{path}"] = scrub(content.decode()).encode() if is_text else content
        links.append(f'<a href="../{path}" download>{FORMATS[Path(path).suffix]}</a>')
    if links:
        output.data["text/html"] += f'\n<p class="downloads">Download: {" · ".join(links)}</p>'
    return files


def _rewrite_text(output: NotebookNode, scrub: Callable[[str], str]) -> None:
    if "text" in output:
        output.text = scrub(output.text)
    data = output.get("data", {})
    for kind in [kind for kind in data if kind.startswith("text/")]:
        data[kind] = scrub(data[kind])
    if "text/markdown" in data:
        data["text/markdown"] = links_for_sphinx(data["text/markdown"])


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
            parts.append(data["text/html"].replace('<a href="../', '<a href="'))
        else:
            parts.append(data.get("text/markdown", ""))
    return "".join(f"{part}\n\n" for part in parts), pictures

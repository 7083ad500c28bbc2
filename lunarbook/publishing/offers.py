"""The files that outputs carry: name them, take them out, and link to them."""

import base64
import re
from collections.abc import Mapping
from itertools import chain, count
from pathlib import PurePosixPath
from typing import Any

from nbformat import NotebookNode

from lunarbook.pages.tables import latex_text
from lunarbook.pages.words import FILES, NO_CAPTION, NO_NAME
from lunarbook.publishing import privacy

FORMATS = {".csv": "CSV", ".tex": "LaTeX", ".pdf": "PDF (vector)", ".png": "PNG (300 dpi)"}
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)


def name_tables(chapter: str, cells: list[NotebookNode], parameters: Mapping[str, Any]) -> None:
    """Give each table that has no name that of its section, and keep private paths out of all."""
    carried = [_files(output) for cell in cells for output in cell.get("outputs", [])]
    taken = {PurePosixPath(path).stem for files in carried for path in files}
    heading = name = ""
    for cell in cells:
        if cell.cell_type == "markdown":
            *_, heading = heading, *HEADING.findall(cell.source)
        for files in map(_files, cell.get("outputs", [])):
            if any(NO_NAME in path for path in files):
                name = _free_name(f"{chapter} {heading}", taken)
                taken.add(name)
            for path in [path for path in files if path.startswith("tables/")]:
                text = privacy.scrubbed(base64.b64decode(files.pop(path)).decode(), parameters)
                text = text.replace(NO_NAME, name).replace(NO_CAPTION, latex_text(heading))
                files[path.replace(NO_NAME, name)] = base64.b64encode(text.encode()).decode()


def take_files(output: NotebookNode) -> dict[str, bytes]:
    """Take an output's files out of its metadata, and link to them beneath it."""
    if "text/html" in output.get("data", {}):
        output.data["text/html"] = with_links(output, root="../")
    files = output.get("metadata", {}).pop(FILES, {})
    return {path: base64.b64decode(content) for path, content in files.items()}


def with_links(output: NotebookNode, root: str) -> str:
    """An output's HTML above links to its files. `root` leads to the front page."""
    text = output.data["text/html"]
    offers = [
        f'<a href="{root}{path}" download>{FORMATS[PurePosixPath(path).suffix]}</a>'
        for path in output.metadata.get(FILES, {})
    ]
    return f'{text}\n<p class="downloads">Download: {" · ".join(offers)}</p>' if offers else text


def _files(output: NotebookNode) -> dict[str, str]:
    return output.get("metadata", {}).get(FILES, {})


def _free_name(title: str, taken: set[str]) -> str:
    stem = "-".join(re.findall(r"\w+", title.lower()))
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if name not in taken)

"""From a notebook that has run to a page of the book."""

import base64
import html
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from lunarbook.files import write_file

PATHS = ("station", "indices", "study")


def write_page(name: str, notebook: nbformat.NotebookNode, folder: Path) -> None:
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
        write_file(path, content)

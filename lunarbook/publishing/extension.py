"""The Sphinx extension: it runs the chapters, and adds what a reader can take away."""

import base64
import gc
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.config import Config

from lunarbook.errors import LunarbookError
from lunarbook.files import write_file
from lunarbook.publishing import search, source
from lunarbook.publishing.chapters import CHAPTERS, mirror, read_notebook, run_chapters
from lunarbook.publishing.pages import DOWNLOADS, NOTEBOOK
from lunarbook.publishing.wheel import WHEEL, wheel
from lunarbook.running.progress import report_to

LANGUAGES = {"ringkasan": "id"}
REPOSITORY_MARK = "<!-- repository -->"
OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Sphinx keeps most of what it makes, so collect seldom


def setup(app: Sphinx) -> dict[str, Any]:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    app.add_config_value("lunarbook_parameters", {}, "")
    app.add_config_value("lunarbook_repository", os.environ.get("LUNARBOOK_REPOSITORY", ""), "env")
    app.connect("config-inited", _run_chapters)
    app.connect("config-inited", _add_repository_button)
    app.connect("builder-inited", _replace_search)
    app.connect("env-updated", _chapters_to_rewrite)
    app.connect("source-read", _name_repository)
    app.connect("html-page-context", _adjust_page)
    app.connect("html-collect-pages", _extra_pages)
    app.connect("build-finished", _add_files)
    app.add_html_math_renderer("mathml", (_write_mathml, None), (_write_mathml, None))
    return {"parallel_read_safe": True}


def _run_chapters(app: Sphinx, config: Config) -> None:
    """`lunarbook build` runs the chapters itself, and leaves no parameters."""
    if config.lunarbook_parameters:
        report_to(logging.StreamHandler())
        try:
            run_chapters(Path(app.srcdir), config.lunarbook_parameters)
        except LunarbookError as error:
            raise SystemExit(f"lunarbook: {error}") from None


def _add_repository_button(app: Sphinx, config: Config) -> None:
    if address := config.lunarbook_repository:
        config.html_theme_options.update(repository_url=address, use_repository_button=True)


def _name_repository(app: Sphinx, page: str, text: list[str]) -> None:
    if address := app.config.lunarbook_repository:
        text[0] = text[0].replace(REPOSITORY_MARK, f"The repository is at <{address}>.")


def _replace_search(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]


def _chapters_to_rewrite(app: Sphinx, env: Any) -> list[str]:
    """Sphinx cannot see that a link's line in the source, or a notebook's download, has changed."""
    return [f"chapters/{name}" for name in CHAPTERS]


def _adjust_page(app: Sphinx, page: str, template: str, context: dict, doctree: Any) -> None:
    # Jupyter Book adds Thebe's scripts even when it is off, and twice, which is an error.
    scripts = context["script_files"]
    scripts[:] = [js for js in scripts if "thebe" not in f"{js.filename}{js.attributes}"]
    context["language"] = LANGUAGES.get(page, "en")
    folder, _, name = page.partition("/")
    if folder == "chapters":
        context["body"] = source.linked(context["body"], _imports_of(name))
        context["notebook"] = base64.b64encode(_notebook(app, name)).decode()


def _extra_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    yield "search", {"title": "Search"}, "search.html"
    modules = {module for name in CHAPTERS for module, _ in _imports_of(name).values()}
    for module in sorted(modules):
        yield f"source/{module}", {"title": module, "body": source.source_page(module)}, "page.html"


def _add_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.name != "html":
        return
    site = Path(app.outdir)
    for folder in ("figures", "tables"):
        files = Path(app.srcdir, "chapters", DOWNLOADS, folder).glob("*")
        mirror({path.name: path.read_bytes() for path in files}, site / folder)
    for name in CHAPTERS:  # in place of the page's source, which only Sphinx can use
        write_file(site / "_sources" / "chapters" / f"{name}.ipynb", _notebook(app, name))
    write_file(site / WHEEL, wheel())
    search.write_index(site, sorted(app.env.found_docs))


def _notebook(app: Sphinx, name: str) -> bytes:
    return Path(app.srcdir, "chapters", NOTEBOOK.format(name)).read_bytes()


def _imports_of(name: str) -> dict[str, tuple[str, int]]:
    cells = (cell for cell in read_notebook(name).cells if cell.cell_type == "code")
    return source.imported_names("\n".join(cell.source for cell in cells))


def _write_mathml(writer: Any, node: nodes.Element) -> None:
    block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if block else "inline")
    writer.body.append(f'<div class="scrolls equation">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode

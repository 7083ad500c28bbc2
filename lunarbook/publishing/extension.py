"""The Sphinx extension: it runs the chapters, and writes equations that need no network."""

import logging
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.config import Config

from lunarbook.errors import LunarbookError
from lunarbook.publishing.chapters import run_chapters
from lunarbook.running.progress import report_to
from lunarbook.settings import Parameters


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("lunarbook_parameters", {}, "")
    app.connect("config-inited", _run_chapters)
    app.connect("html-page-context", _drop_thebe)
    app.add_html_math_renderer("mathml", (_write_mathml, None), (_write_mathml, None))
    return {"parallel_read_safe": True}


def _run_chapters(app: Sphinx, config: Config) -> None:
    """`lunarbook build` runs the chapters itself, and leaves no parameters."""
    if config.lunarbook_parameters:
        report_to(logging.StreamHandler())
        try:
            Parameters(**config.lunarbook_parameters)
            run_chapters(Path(app.srcdir), config.lunarbook_parameters)
        except LunarbookError as error:
            raise SystemExit(f"lunarbook: {error}") from None


def _drop_thebe(app: Sphinx, page: str, template: str, context: dict, doctree: Any) -> None:
    """Jupyter Book adds Thebe's scripts even when it is off, and twice, which is an error."""
    scripts = context["script_files"]
    scripts[:] = [js for js in scripts if "thebe" not in f"{js.filename}{js.attributes}"]


def _write_mathml(writer: Any, node: nodes.Element) -> None:
    block = isinstance(node, nodes.math_block)
    mathml = convert(node.astext(), display="block" if block else "inline")
    writer.body.append(f'<div class="scrolls equation">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode

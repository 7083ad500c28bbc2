"""Sentences, captioned figures and tables that read the same in Jupyter and in the book.

The files that the book offers for download travel in the metadata of the cell's output.
"""

import base64
import html
import io
import re
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import PIL.Image
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure

from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv
from lunarbook.pages.tables import Decimals, as_html, as_latex
from lunarbook.pages.words import FILES, NOTEBOOK_ONLY

PRINT_DPI, SCREEN_DPI = 300, 150
offers_files = False  # the build turns this on; a notebook on its own makes none


def say(*markdown: str, in_book: bool = True) -> None:
    """Show a paragraph, which the book may leave out. Pass users' text through `literal` first."""
    paragraph = " ".join(part for part in markdown if part)
    display(Markdown(paragraph), metadata={} if in_book else {NOTEBOOK_ONLY: True})


def show(figure: Any, caption: str, name: str | None = None) -> None:
    """Show a figure, axes or a seaborn grid above its plain-text caption.

    In the book, a figure with a `name` can be downloaded under it.
    """
    figure, files = figure.figure, {}
    if _is_offered(name):
        sharp = _saved(figure, format="png", dpi=PRINT_DPI, metadata={"Software": None})
        figure.set_layout_engine("none")  # finding the layout again would double the cost
        files[f"figures/{name}.pdf"] = _saved(figure, format="pdf", metadata={"CreationDate": None})
        files[f"figures/{name}.png"] = sharp
        picture = _reduced(sharp)
    else:
        picture = _saved(figure, format="png", dpi=SCREEN_DPI, metadata={"Software": None})
    plt.close(figure)
    display(Image(picture, alt=html.escape(caption)))
    _display(_caption(caption), files)


def tabulate(
    table: pd.DataFrame, caption: str, decimals: Decimals = 0, name: str | None = None
) -> None:
    """Show a table of numbers below its plain-text caption. A named index labels its rows.

    `decimals` is a count, or a format such as "+.3f" or ".0%", for all columns or by name.
    In the book, a table with a `name` can be downloaded: as CSV with all its digits, and as LaTeX.
    """
    labels = table.index.nlevels if any(table.index.names) else 0
    table, files = table.reset_index(drop=not labels).infer_objects(), {}
    if _is_offered(name):
        files[f"tables/{name}.csv"] = as_csv(table.rename(columns=str)).encode()
        files[f"tables/{name}.tex"] = as_latex(table, caption, decimals, str(name)).encode()
    _display(f"{_caption(caption)}\n{as_html(table, decimals, labels)}", files)


def _is_offered(name: str | None) -> bool:
    if name and not re.fullmatch(r"[\w-]+", name):
        raise LunarbookError(f"{name!r} cannot name a file. Use letters, digits and hyphens.")
    return offers_files and bool(name)


def _saved(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, **options)
    return file.getvalue()


def _reduced(sharp: bytes) -> bytes:
    """The picture for a screen, at less cost than drawing it again."""
    file = io.BytesIO()
    picture = PIL.Image.open(io.BytesIO(sharp)).convert("RGB")
    picture.reduce(PRINT_DPI // SCREEN_DPI).save(file, "png")
    return file.getvalue()


def _caption(text: str) -> str:
    one_line = html.escape(" ".join(text.split()))
    return f'<p class="caption-text tex2jax_ignore"><em>{one_line}</em></p>'


def _display(text: str, files: dict[str, bytes]) -> None:
    encoded = {path: base64.b64encode(content).decode() for path, content in files.items()}
    display(HTML(text), metadata={FILES: encoded})

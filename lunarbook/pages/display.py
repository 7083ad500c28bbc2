"""Sentences, captioned figures and tables that read the same in Jupyter and in the book."""

import html
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display

from lunarbook.pages import downloads, tables
from lunarbook.pages.words import FILES, counted, listing, literal

__all__ = ["counted", "listing", "literal", "say", "show", "tabulate"]


def say(*markdown: str) -> None:
    """Show a paragraph. Pass users' text through `literal` first."""
    display(Markdown(" ".join(part for part in markdown if part)))


def show(figure: Any, caption: str, name: str | None = None) -> None:
    """Show a figure, axes or a seaborn grid above its plain-text caption.

    In the book, a figure with a `name` can be downloaded under it.
    """
    figure = figure.figure
    picture, files = downloads.pictures(figure, name)
    plt.close(figure)
    display(Image(picture, alt=html.escape(caption)))
    display(HTML(_caption(caption)), metadata={FILES: files})


def tabulate(
    table: pd.DataFrame,
    caption: str,
    decimals: int | dict[str, int] = 0,
    name: str | None = None,
) -> None:
    """Show a table below its plain-text caption, with decimals for all columns or by name.

    In the book, a table with a `name` can be downloaded under it.
    """
    table = table.reset_index(drop=not any(table.index.names))
    grid = tables.as_html(table, decimals)
    files = downloads.sheets(table, caption, decimals, name)
    display(HTML(f"{_caption(caption)}\n{grid}"), metadata={FILES: files})


def _caption(text: str) -> str:
    one_line = html.escape(" ".join(text.split()))
    return f'<p class="caption-text tex2jax_ignore"><em>{one_line}</em></p>'

"""Sentences, captioned figures and tables that read the same in Jupyter and in the book."""

import html
import io
import re
from collections.abc import Iterable

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure


def literal(text: object) -> str:
    """Text that neither Markdown nor HTML will read as markup."""
    return re.sub(r"[^\w ,.'-]|_", lambda sign: f"&#{ord(sign[0])};", " ".join(str(text).split()))


def listing(items: Iterable[object], empty: str = "none") -> str:
    """Items as in a sentence: "a, b and c"."""
    *others, last = [str(item) for item in items] or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def say(*markdown: str) -> None:
    """Show a paragraph. Pass users' text through `literal` first."""
    display(Markdown(" ".join(part for part in markdown if part)))


def show(figure: Figure, caption: str) -> None:
    """Show a figure above its caption, which is plain text and also serves as its alt text."""
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    plt.close(figure)
    display(Image(picture.getvalue(), alt=html.escape(caption)))
    display(HTML(_caption(caption)))


def tabulate(table: pd.DataFrame, caption: str, decimals: int | dict[str, int] = 0) -> None:
    """Show a table below its plain-text caption, with decimals for all columns or by name."""
    cells = table.astype(object)
    for position, (name, column) in enumerate(table.items()):
        if column.dtype.kind == "f":
            places = decimals if isinstance(decimals, int) else decimals.get(str(name), 0)
            cells.iloc[:, position] = column.map(f"{{:z,.{places}f}}".format, na_action="ignore")
        elif column.dtype.kind == "M":
            cells.iloc[:, position] = column.dt.strftime("%Y-%m-%d")
    has_row_names = any(table.index.names)
    cells = cells.fillna("–").rename_axis(columns=[None] * table.columns.nlevels)
    grid = (cells.reset_index() if has_row_names else cells).to_html(index=False, border=0)
    display(HTML(f'{_caption(caption)}<div class="scrolls" tabindex="0">{grid}</div>'))


def _caption(text: str) -> str:
    return f'<p class="caption-text tex2jax_ignore"><em>{html.escape(text)}</em></p>'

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
    table = table.reset_index(drop=not any(table.index.names))
    columns = []
    for name, column in table.items():
        places = decimals if isinstance(decimals, int) else decimals.get(str(name), 0)
        spec = {"f": f"z,.{places}f", "M": "%Y-%m-%d"}.get(column.dtype.kind, "")
        texts = ("–" if pd.isna(value) else format(value, spec) for value in column)
        words = column.dtype.kind == "O" and column.astype(str).str.contains("[A-Za-z]{3}").any()
        side = "left" if words else "right"
        columns.append([_cell("th", str(name), side), *(_cell("td", text, side) for text in texts)])
    head, *body = (f"<tr>{''.join(row)}</tr>" for row in zip(*columns, strict=True))
    grid = f'<table class="dataframe"><thead>{head}</thead><tbody>{"".join(body)}</tbody></table>'
    display(HTML(f'{_caption(caption)}<div class="scrolls tex2jax_ignore">{grid}</div>'))


def _cell(tag: str, text: str, side: str) -> str:
    wrap = "normal" if tag == "th" or len(text) > 30 else "pre"
    return f'<{tag} style="text-align: {side}; white-space: {wrap}">{html.escape(text)}</{tag}>'


def _caption(text: str) -> str:
    one_line = html.escape(" ".join(text.split()))
    return f'<p class="caption-text tex2jax_ignore"><em>{one_line}</em></p>'

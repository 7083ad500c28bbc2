"""A table as HTML and as LaTeX, with the same rounding and alignment in both."""

import html
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
from anyascii import anyascii

Decimals = int | str | Mapping[str, int | str]
LONG_TEXT = 30  # characters, beyond which a cell may wrap
PAGE_ROWS = 35  # of a LaTeX table, which goes on in another
AT_MOST_A_LINE = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
AT_MOST_A_PAGE = (
    r"\resizebox*{!}{\ifdim\totalheight>.8\textheight.8\textheight\else\totalheight\fi}"
)
LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # or they would belong to the \\ before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$"}
)
# What pdfLaTeX cannot set without further packages: all but ASCII, most accented letters of
# Latin-1 and Latin Extended-A, and a few signs.
BEYOND_LATEX = re.compile("[^ -~À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥĨ-ĭİıĹ-ľŁ-ňŌ-ťŨ-űŴ-ž°±²³·–—‘’“”…−≤≥≈]+")


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_words: bool


def as_html(table: pd.DataFrame, decimals: Decimals, labels: int) -> str:
    """The first columns, as many as `labels`, head their rows. The book keeps those in view."""
    grid = []
    for number, column in enumerate(_columns(table, decimals)):
        tag, align = "th" if number < labels else "td", "left" if column.is_words else "right"
        cells = [f'<th style="text-align: {align}">{html.escape(column.heading)}</th>']
        for text in column.cells:
            wrap = "normal" if len(text) > LONG_TEXT else "nowrap"
            style = f"text-align: {align}; white-space: {wrap}"
            cells.append(f'<{tag} style="{style}">{html.escape(text)}</{tag}>')
        grid.append(cells)
    # Without the spaces, the search index would run a row's words together.
    head, *body = (f"<tr> {' '.join(row)} </tr>" for row in zip(*grid, strict=True))
    rows = f"<thead>{head}</thead><tbody>{''.join(body)}</tbody>"
    return f'<div class="scrolls tex2jax_ignore"><table class="dataframe">{rows}</table></div>'


def as_latex(table: pd.DataFrame, caption: str, decimals: Decimals, label: str) -> str:
    r"""A table to `\input`, shrunk to fit a page. Its first line names the packages it needs."""
    columns = _columns(table, decimals)
    layout = "".join(_latex_alignment(column) for column in columns)
    grid = [[column.heading, *column.cells] for column in columns]
    head, *body = (list(map(latex_text, row)) for row in zip(*grid, strict=True))
    title = rf"\caption{{{latex_text(caption)}}}\label{{tab:{anyascii(label)}}}\smallskip"
    pages = []
    for first in range(0, len(body) or 1, PAGE_ROWS):
        rows = pd.DataFrame(body[first : first + PAGE_ROWS], columns=head)
        tabular = rows.style.hide().to_latex(column_format=layout, hrules=True).strip()
        pages.append(
            rf"\begin{{table}}[htp]\centering{'' if first else title}"
            f"\n{AT_MOST_A_PAGE}{{{AT_MOST_A_LINE}{{{tabular}}}}}\\end{{table}}\n"
        )
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\\clearpage\n".join(pages)


def latex_text(text: str) -> str:
    """Text that LaTeX sets as it stands. Letters that it lacks are spelt in ASCII."""
    composed = unicodedata.normalize("NFC", " ".join(text.split()))
    spelt = BEYOND_LATEX.sub(lambda letters: anyascii(letters[0]), composed)
    return re.sub("[\0-\x1f\x7f]", "", spelt).translate(LATEX_SIGNS)


def _columns(table: pd.DataFrame, decimals: Decimals) -> list[Column]:
    columns = []
    for heading, values in table.items():
        spec = _format(str(heading), values.dtype.kind, decimals)
        cells = ["–" if pd.isna(value) else format(value, spec) for value in values]
        is_words = values.dtype.kind == "O" and any(re.search("[A-Za-z]{3}", one) for one in cells)
        columns.append(Column(str(heading), cells, is_words))
    return columns


def _format(heading: str, kind: str, decimals: Decimals) -> str:
    """A column's format. Whole numbers may be years, so they get only one that names them."""
    by_name = decimals if isinstance(decimals, Mapping) else {}
    given = decimals.get(heading, 0) if isinstance(decimals, Mapping) else decimals
    if kind != "f" and not (kind in "iuM" and isinstance(by_name.get(heading), str)):
        return "%Y-%m-%d" if kind == "M" else ""
    spec = f".{given}f" if isinstance(given, int) else given
    return re.sub(r"^(\+?)z?,?(?=\.\d)", r"\1z,", spec)  # no -0.0, and commas between thousands


def _latex_alignment(column: Column) -> str:
    if any(len(text) > LONG_TEXT for text in column.cells):
        return "p{5cm}"
    return "l" if column.is_words else "r"

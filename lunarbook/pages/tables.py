"""A table as HTML and as LaTeX, with the same rounding and alignment in both."""

import html
from typing import NamedTuple

import pandas as pd

Decimals = int | dict[str, int]
LONG_TEXT = 30  # characters, beyond which a cell may wrap
LONG_TABLE = 40  # rows, beyond which a table may run over several pages
MOST_LABELS = 3
AT_MOST_A_LINE = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # or they would belong to the \\ before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≈": r"$\approx$"}
)


class Column(NamedTuple):
    heading: str
    cells: list[str]
    is_words: bool


def as_html(table: pd.DataFrame, decimals: Decimals) -> str:
    """The table says how many columns label its rows, and the book keeps those in view."""
    grid = []
    for column in _columns(table, decimals):
        align = f"text-align: {'left' if column.is_words else 'right'}"
        cells = [f'<th scope="col" style="{align}">{html.escape(column.heading)}</th>']
        for text in column.cells:
            wrap = "normal" if len(text) > LONG_TEXT else "nowrap"
            cells.append(f'<td style="{align}; white-space: {wrap}">{html.escape(text)}</td>')
        grid.append(cells)
    # Without the spaces, the search index would run a row's words together.
    head, *body = (f"<tr> {' '.join(row)} </tr>" for row in zip(*grid, strict=True))
    rows = f"<thead>{head}</thead><tbody>{''.join(body)}</tbody>"
    whole = f'<table class="dataframe" data-labels="{_label_columns(table)}">{rows}</table>'
    return f'<div class="scrolls tex2jax_ignore">{whole}</div>'


def as_latex(table: pd.DataFrame, caption: str, decimals: Decimals, label: str) -> str:
    r"""A table to `\input`. Its first line names the packages that it needs."""
    columns = _columns(table, decimals)
    layout = "".join(_latex_alignment(column) for column in columns)
    grid = [[column.heading, *column.cells] for column in columns]
    head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in zip(*grid, strict=True))
    title = rf"\caption{{{_latex(caption)}}}\label{{tab:{label}}}"
    if len(body) > LONG_TABLE:
        opening = [
            r"% Needs \usepackage{booktabs,longtable}",
            rf"{{\footnotesize\begin{{longtable}}{{{layout}}}",
            rf"{title} \\ \toprule {head} \midrule \endfirsthead",
            rf"\toprule {head} \midrule \endhead",
        ]
        closing = r"\bottomrule\end{longtable}}"
    else:
        opening = [
            r"% Needs \usepackage{booktabs,graphicx}",
            rf"\begin{{table}}\centering{title}",
            rf"\resizebox{{{AT_MOST_A_LINE}}}{{!}}{{\begin{{tabular}}{{{layout}}}",
            rf"\toprule {head} \midrule",
        ]
        closing = r"\bottomrule\end{tabular}}\end{table}"
    return "\n".join([*opening, *body, closing, ""])


def _columns(table: pd.DataFrame, decimals: Decimals) -> list[Column]:
    columns = []
    for heading, values in table.items():
        places = decimals if isinstance(decimals, int) else decimals.get(str(heading), 0)
        kind = values.dtype.kind
        spec = {"f": f"z,.{places}f", "M": "%Y-%m-%d"}.get(kind, "")
        cells = ["–" if pd.isna(value) else format(value, spec) for value in values]
        is_words = kind == "O" and values.astype(str).str.contains("[A-Za-z]{3}").any()
        columns.append(Column(str(heading), cells, bool(is_words)))
    return columns


def _label_columns(table: pd.DataFrame) -> int:
    """The fewest leading columns that tell the rows apart."""
    for count in range(1, MOST_LABELS + 1):
        if not table.iloc[:, :count].astype(str).duplicated().any():
            return count
    return 1


def _latex_alignment(column: Column) -> str:
    if any(len(text) > LONG_TEXT for text in column.cells):
        return "p{5cm}"
    return "l" if column.is_words else "r"


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(LATEX_SIGNS)

"""A table as HTML and as LaTeX, with the same rounding and alignment in both."""

import html
from typing import NamedTuple

import pandas as pd

Decimals = int | dict[str, int]
LONG_TEXT = 30  # characters, beyond which a cell may wrap
LONG_TABLE = 40  # rows, beyond which a table may run over several pages
MOST_LABELS = 3
CELL_DECIMALS = 3  # of the numbers that a cell ends with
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
    head, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in zip(*grid, strict=True))
    title = rf"\caption{{{latex_text(caption)}}}\label{{tab:{label}}}"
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


def flat(shown: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Any table with one row of headings, and its row labels as its first columns."""
    table = shown.to_frame(shown.name or "value") if isinstance(shown, pd.Series) else shown
    headings = [" ".join(map(str, parts)) for parts in map(_as_tuple, table.columns)]
    table = table.set_axis(headings, axis="columns")
    names = table.index.names
    only_counts = not any(names) and table.index.dtype.kind == "i"
    labels: list[str] = []
    for name in names:
        label = str(name or "row")
        while label in (*labels, *headings):
            label += " label"
        labels.append(label)
    table = table.reset_index(drop=only_counts, names=labels).infer_objects()
    return table.astype({name: "str" for name, kind in table.dtypes.items() if kind.kind == "O"})


def fewest_decimals(table: pd.DataFrame, most: int) -> dict[str, int]:
    """For each column of numbers, the decimals that show it as well as `most` would."""
    return {
        str(name): next(n for n in range(most + 1) if values.round(n).equals(values.round(most)))
        for name, values in table.select_dtypes("floating").items()
    }


def _as_tuple(heading: object) -> tuple:
    return heading if isinstance(heading, tuple) else (heading,)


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


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(LATEX_SIGNS)

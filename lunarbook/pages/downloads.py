"""The files that the book offers beneath a figure or a table.

They travel in the metadata of the cell's output, as base64 by their path in the book.
"""

import base64
import io
import re

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv
from lunarbook.pages import tables
from lunarbook.pages.words import FILES, NO_CAPTION, NO_NAME

PRINT_DPI, SCREEN_DPI = 300, 150
wanted = False  # the build turns this on; a notebook on its own makes no files


def pictures(figure: Figure, name: str | None) -> tuple[bytes, dict[str, str]]:
    """A figure as a PNG for the page, and its files."""
    if not _is_wanted(name):
        return _saved(figure, format="png", dpi=SCREEN_DPI, metadata={"Software": None}), {}
    sharp = _saved(figure, format="png", dpi=PRINT_DPI, metadata={"Software": None})
    figure.set_layout_engine("none")  # finding the layout again would double the cost
    vector = _saved(figure, format="pdf", metadata={"CreationDate": None})
    small = io.BytesIO()
    Image.open(io.BytesIO(sharp)).convert("RGB").reduce(PRINT_DPI // SCREEN_DPI).save(small, "png")
    files = {f"figures/{name}.pdf": vector, f"figures/{name}.png": sharp}
    return small.getvalue(), _encoded(files)


def sheets(
    table: pd.DataFrame, caption: str, decimals: tables.Decimals, name: str | None
) -> dict[str, str]:
    """A table's files: CSV with all its digits, and LaTeX as it is shown."""
    if not _is_wanted(name):
        return {}
    csv = as_csv(table.rename(columns=str))
    latex = tables.as_latex(table, caption, decimals, str(name))
    files = {f"tables/{name}.csv": csv.encode(), f"tables/{name}.tex": latex.encode()}
    return _encoded(files)


def of_cell(shown: pd.DataFrame | pd.Series) -> tuple[dict, dict] | None:
    """For IPython: no further way to show the table that a cell ends with, but its files."""
    if not wanted or len(shown) > pd.get_option("display.max_rows"):  # offer no more than is shown
        return None
    table = tables.flat(shown)
    decimals = tables.fewest_decimals(table, tables.CELL_DECIMALS)
    return {}, {FILES: sheets(table, NO_CAPTION, decimals, NO_NAME)}


def _is_wanted(name: str | None) -> bool:
    if name and not re.fullmatch(r"[\w-]+", name):
        raise LunarbookError(f"{name!r} cannot name a file. Use letters, digits and hyphens.")
    return wanted and bool(name)


def _saved(figure: Figure, **options: object) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, **options)  # type: ignore[arg-type]
    return file.getvalue()


def _encoded(files: dict[str, bytes]) -> dict[str, str]:
    return {path: base64.b64encode(content).decode() for path, content in files.items()}

"""LaTeX tables, compiled as their first line says."""

import re
import unicodedata

import pandas as pd

from lunarbook.pages.tables import as_latex

NAMES = [
    "São Tomé",
    "Đà Nẵng",
    "Kāneʻohe",
    "เชียงใหม่",
    "Þórshöfn",
    "[Łódź] & 5% ~x_1^\\",
    "Sa\u0303o",
]


def test_any_name_compiles_and_is_still_read(compile_latex):
    table = pd.DataFrame({"Gauge": NAMES, "mm": 1.5})
    text = compile_latex([as_latex(table, "Rain ≥ 1 mm at Đà Nẵng", 1, "rain")])
    text = unicodedata.normalize("NFC", text)
    assert text.count("São") == 2 and "Dà Nang" in text and text.count("1.5") == len(NAMES)


def test_every_character_compiles(compile_latex):
    codes = [*range(0x530), *range(0x1E00, 0x2300), *range(0x1F300, 0x1F310)]
    rows = ["".join(map(chr, codes[first : first + 20])) for first in range(0, len(codes), 20)]
    assert compile_latex([as_latex(pd.DataFrame({"Signs": rows}), "All", 0, "all")])


def test_a_long_and_wide_table_fits_its_pages_and_loses_no_row(compile_latex):
    table = pd.DataFrame({f"Column {number}": -1234.5 for number in range(14)}, range(600))
    table.insert(0, "Gauge", [f"G{row} " + "with a long name " * 6 for row in range(600)])
    text = compile_latex([as_latex(table, "Long", 1, "long")])
    assert len(set(re.findall(r"G\d+", text))) == 600

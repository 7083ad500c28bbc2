import io

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lunarbook.pages import downloads
from lunarbook.pages.words import FILES
from lunarbook.publishing.pages import page_files

RAIN = pd.DataFrame({"month": ["May", "June"], "rain_mm": [12.0, 0.12345]})


@pytest.fixture(autouse=True)
def for_the_book(monkeypatch):
    monkeypatch.setattr(downloads, "wanted", True)


def ending_with(table):
    _, metadata = downloads.of_cell(table) or ({}, {})
    output = new_output("execute_result", {"text/html": "<table></table>"}, metadata=metadata)
    return new_code_cell("table", outputs=[output])


def tables_of(*cells, station="bogor"):
    files = page_files("one", new_notebook(cells=list(cells)), {"station": station})
    prefix = "downloads/tables/"
    return {k.removeprefix(prefix): v.decode() for k, v in files.items() if k.startswith(prefix)}


def test_a_cells_table_is_named_after_its_section():
    files = tables_of(
        new_markdown_cell("# Title\n\n## Wet & dry"),
        ending_with(RAIN),
        new_markdown_cell("More words."),
        ending_with(RAIN),
        new_markdown_cell("## Next"),
        ending_with(RAIN),
    )
    names = ["one-wet-dry", "one-wet-dry-2", "one-next"]
    assert set(files) == {f"{name}.{ending}" for name in names for ending in ("csv", "tex")}
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(files["one-next.csv"])), RAIN)
    assert r"\caption{Wet \& dry}\label{tab:one-wet-dry-2}" in files["one-wet-dry-2.tex"]
    assert r"June & 0.123 \\" in files["one-next.tex"]


def test_a_cells_table_does_not_take_the_name_of_a_captioned_one():
    captioned = ending_with(RAIN)
    captioned.outputs[0].metadata[FILES] = downloads.sheets(RAIN, "Rain.", 0, "one-rain")
    files = tables_of(new_markdown_cell("## Rain"), ending_with(RAIN.head(1)), captioned)
    assert "June" in files["one-rain.csv"] and "June" not in files["one-rain-2.csv"]


@pytest.mark.parametrize(
    ("table", "lines"),
    [
        (pd.Series({"MAPE": 4.5}), ["row,value", "MAPE,4.5"]),
        (RAIN.set_index("month", drop=False).head(1), ["month label,month,rain_mm", "May,May,12"]),
        (
            RAIN.head(1).groupby("month").agg(["min", "max"]),
            ["month,rain_mm min,rain_mm max", "May,12,12"],
        ),
        (pd.DataFrame({"=A1": ["=B1", 2]}), ["'=A1", "'=B1", "2"]),
    ],
)
def test_any_table_becomes_plain_columns_and_its_text_stays_text(table, lines):
    assert tables_of(ending_with(table))["one.csv"].splitlines() == lines


def test_a_table_that_the_page_cuts_short_is_not_offered_whole():
    assert not tables_of(ending_with(pd.Series(range(1000))))


def test_a_tables_files_show_no_folder(tmp_path):
    (station := tmp_path / "rain_1.csv").touch()
    files = tables_of(ending_with(pd.Series({"file": str(station)})), station=str(station))
    assert "file,rain_1.csv" in files["one.csv"]
    assert r"file & rain\_1.csv" in files["one.tex"]

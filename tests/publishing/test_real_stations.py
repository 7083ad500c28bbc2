"""The chapters as a reader downloads them, on records with gaps, deserts and old dates."""

import re

import nbformat
import pytest

from lunarbook.publishing.chapters import parameters_of, read_notebook
from lunarbook.publishing.pages import notebook_file

pytestmark = pytest.mark.slow
# Each chapter that trains meets a desert, where most can go wrong. The cheap ones meet more.
CASES = {
    "phoenix": ["conversion", "preprocessing", "lstm", "gru", "comparison"],
    "eilat": ["hindcast", "forecast", "placebo", "moon", "outlook"],
    "kupang": ["conversion", "preprocessing", "lstm"],
    "ketapang": ["hindcast", "moon", "outlook"],
    "oxford": ["conversion", "preprocessing"],
}


@pytest.mark.parametrize(
    ("station", "chapter"), [(station, name) for station in CASES for name in CASES[station]]
)
def test_a_chapter_runs_and_speaks_of_its_own_station(real_data, run_by_hand, station, chapter):
    file = str(real_data / "stations" / f"{station}.csv")
    source, given = read_notebook(chapter), {"station": "bogor", "name": "The old gauge"}
    (download,) = notebook_file(chapter, source, given).values()
    quick = {"effort": "quick"} if "effort" in parameters_of(source) else {}
    text = run_by_hand(nbformat.reads(download.decode(), as_version=4), station=file, **quick)
    assert f"**Station:** {station.title()}" in text
    assert not re.search(r"\b(nan|inf|0 months|1 months)\b", text)
    assert "Bogor &#40;Citeko" not in text  # the bundled station's name, as a sentence holds it

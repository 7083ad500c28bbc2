"""The chapters on records with gaps, deserts and old dates."""

import re

import pytest

from lunarbook.publishing.chapters import read_notebook

pytestmark = pytest.mark.slow
PAPER = ["conversion", "preprocessing", "lstm", "gru", "comparison"]
FAIR = ["hindcast", "placebo", "moon", "outlook"]
CASES = dict.fromkeys(["kupang", "phoenix", "oxford"], PAPER)
CASES |= dict.fromkeys(["eilat", "ketapang"], FAIR)


@pytest.mark.parametrize(
    ("station", "chapter"), [(station, name) for station in CASES for name in CASES[station]]
)
def test_a_chapter_runs_and_speaks_of_its_own_station(real_data, run_by_hand, station, chapter):
    file = str(real_data / "stations" / f"{station}.csv")
    text = run_by_hand(read_notebook(chapter), station=file, effort="quick")
    assert f"**Station:** {station.title()}" in text
    assert not re.search(r"\b(nan|inf|0 months|1 months)\b", text)
    assert "Bogor &#40;Citeko" not in text  # the bundled station's name, as a sentence holds it

"""The README and the manual: their samples run, and their figures are the stored ones."""

import re

import numpy as np
import pytest

from lunarbook.cli import _parser
from lunarbook.fair.verdict import MARGIN
from lunarbook.files import RESOURCES
from lunarbook.settings import Parameters
from lunarbook.study.results import OUR_STUDY, Results

MANUAL = RESOURCES / "book" / "manual"
SUMMARIES = {
    RESOURCES / "README.md": ".",
    RESOURCES / "book" / "ringkasan.md": ",",
}  # decimal marks


def test_commands_in_tables_are_accepted():
    text = (MANUAL / "commands.md").read_text("utf-8")
    commands = re.findall(r"^\| `lunarbook (.*?)`", text, re.M)
    assert len(commands) >= 8
    for name, *words in map(str.split, commands):
        assert _parser().parse_args([name, *words]).command.__name__ == name


def test_the_manual_explains_every_parameter():
    text = "".join((MANUAL / name).read_text("utf-8") for name in ("commands.md", "formats.md"))
    assert [name for name in Parameters.fields() if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", SUMMARIES, ids=lambda page: page.stem)
def test_headline_gaps_are_the_stored_ones(page):
    pooled = Results(OUR_STUDY)["pooled"].set_index(["group", "model"])
    rows = [
        *pooled.loc["all"].itertuples(),
        *pooled.loc[[("Indonesia", "across-gauges")]].itertuples(),
    ]
    text = page.read_text("utf-8").replace("−", "-").replace(SUMMARIES[page], ".")
    lines = re.findall(r"([+-]0\.\d+)\D+([+-]0\.\d+)\D+([+-]0\.\d+)(?: \| (\d+)%)?", text)
    typed = sorted([*map(float, line[:3]), float(line[3] or 0)] for line in lines)
    stored = [[row.gap, row.low, row.high, row.finds] for row in rows]
    stored[-1][-1] = 0  # the sentence on Indonesia does not give it
    np.testing.assert_allclose(typed, sorted(np.nan_to_num(stored).tolist()), atol=0.00051)
    for row in rows:
        assert f" {row.gauges} " in text
    assert [row.Index for row in rows[:-1] if row.gregorian_skill > 0] == ["across-gauges"]


def test_the_headline_skill_is_the_stored_one():
    pooled = Results(OUR_STUDY)["pooled"].set_index(["group", "model"])
    skill = pooled.loc[("all", "across-gauges"), "gregorian_skill"]
    assert f"a skill of {skill:+.3f}." in (RESOURCES / "README.md").read_text("utf-8")


@pytest.mark.parametrize("page", SUMMARIES, ids=lambda page: page.stem)
def test_headline_ranks_are_the_stored_ones(page, run_cells):
    results = Results(OUR_STUDY)
    ranks = results["ranks"].query("planted == 'none'").set_index(["group", "model"])
    table = ranks.join(run_cells("stations", ["smallest"]).smallest_effects(results["ranks_power"]))
    columns = ["rank", "calendars", "worldwide", "regional", "ramadan"]
    stored = table.xs("month-effects", level="model").loc[["all", "Indonesia"], columns]
    pattern = r"(\d+) (?:of|dari) (\d+)\D+(\d+)%\D+(\d+)%\D+(\d+)%"
    typed = re.findall(pattern, page.read_text("utf-8"))
    np.testing.assert_array_equal(np.array(typed, float), stored)


def test_the_summaries_words_on_the_moon_and_the_outlook_hold():
    waves = Results(OUR_STUDY)["moon"].query("period_days < 20").groupby("group")["p_value"]
    assert (
        waves.max()["US 1871-1961"] < 0.05 < waves.min()[["US since 1962", "outside the US"]].min()
    )
    skill = Results(OUR_STUDY)["outlook_leads"].query("model == 'outlook' and lead == 1").iloc[0]
    assert round(100 * skill["skill_30_years"]) == 3
    assert skill["skill_smooth"] / skill["skill_30_years"] == pytest.approx(0.5, abs=0.1)


def test_the_front_pages_short_answer_holds():
    pooled = Results(OUR_STUDY)["pooled"].query("group == 'all'").dropna(subset="finds")
    assert len(pooled) and (pooled["high"] < MARGIN / 10).all()


def test_the_references_are_the_works_that_the_book_cites():
    pages = [
        *(RESOURCES / "notebooks").glob("*.py"),
        *MANUAL.glob("*.md"),
        *MANUAL.parent.glob("*.md"),
    ]
    text = " ".join(page.read_text("utf-8").replace("\n#", " ") for page in pages)
    cited = set(re.findall(r"\[([A-Z]\w+)[^\]]*?(\d{4})\)?\]\((?:[./\w]*references|https:)", text))
    entries = (MANUAL.parent / "references.bib").read_text("utf-8")
    listed = set(re.findall(r"author = \{(\w+),.*?year = \{(\d{4})", entries, re.S))
    assert cited == listed

"""The outlook in words and small tables, for the terminal and the book."""

import textwrap

import numpy as np
import pandas as pd

from lunarbook.outlook.products import CLASSES, TOTAL, TOTAL_MONTHS

TOGETHER = "First three together"
USEFUL_SKILL = 0.02
LEGEND = (
    "Skill is the share of a smooth climatology's error that past outlooks removed, at that lead "
    f"and in that season: 0 is no better and 1 is perfect. A star marks {USEFUL_SKILL} or more, "
    "with a 95% interval above 0. A dash means that there was nothing to score."
)


def outlook_text(outlook: pd.DataFrame) -> str:
    """The table of `make_outlook`, to be read in a terminal."""
    first = outlook.iloc[0]
    parts = [
        f"Rainfall outlook for {first['station']}, from readings to {first['origin']:%Y-%m-%d}"
    ]
    for title, table in outlook_tables(outlook).items():
        lines = table.to_string(index_names=False).splitlines()
        parts.append("\n".join([title, *(line.rstrip() for line in lines)]))
    return "\n\n".join([*parts, textwrap.fill(LEGEND, 88), textwrap.fill(verdict(outlook), 88)])


def outlook_tables(outlook: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Small tables of text, by title. The last row of each is the first three months together."""
    rows = _periods(outlook)
    dry = rows["lower_tercile_mm"] == 0

    def chances(classes: str, *headings: str) -> dict[str, pd.Series]:
        names = CLASSES[classes][-len(headings) :]
        cells = [rows[f"chance_{name}"].map(_percent) for name in names]
        return dict(zip(headings, cells, strict=True)) | {"Skill": _skill(rows[f"{classes}_skill"])}

    amounts = {
        "Starts": rows["start"].dt.strftime("%Y-%m-%d"),
        "Median": rows["forecast_mm"].map(_mm),
        "80% range": _range(rows["q10"], rows["q90"]),
        "Normal": rows["normal_mm"].map(_mm),
        "Skill": _skill(rows["skill"]) + np.where(_has_skill(rows), "*", " "),
    }
    terciles = {"Near is (mm)": _range(rows["lower_tercile_mm"], rows["upper_tercile_mm"])}
    terciles |= chances("tercile", "Below", "Near", "Above")
    tables = {
        "Rain (mm)": pd.DataFrame(amounts),
        "Chance of below-, near- or above-normal rain": pd.DataFrame(terciles)[~dry],
        "Chance of any rain, where it is often dry": pd.DataFrame(chances("any_rain", "Rain"))[dry],
        "Chance of each BMKG class (mm)": pd.DataFrame(
            chances("amount", "0-100", "100-300", "300-500", "Over 500")
        ).drop(TOGETHER),
        "Chance of each BMKG class (share of normal)": pd.DataFrame(
            chances("percent", "Under 85%", "85-115%", "Over 115%")
        ),
    }
    if "threshold_mm" in rows:
        title = f"Chance of more than {rows['threshold_mm'].iloc[0]:g} mm"
        tables[title] = pd.DataFrame(chances("threshold", "Chance"))
    return {title: table for title, table in tables.items() if len(table)}


def verdict(outlook: pd.DataFrame) -> str:
    """Which periods have shown skill, and what to do about the others."""
    rows = _periods(outlook)
    advice = "plan on the normal range: past outlooks showed no clear skill over climatology"
    if rows["skill_low"].isna().all():
        return f"The hindcast has too few years or too little rain to judge by, so {advice}."
    names = rows.index[_has_skill(rows)].str.replace(TOGETHER, "the first three together")
    if names.empty:
        return f"For every period here, {advice} at these leads and seasons."
    others = "" if len(names) == len(rows) else f" For the others, {advice}."
    return f"Past outlooks beat climatology at the lead and season of: {', '.join(names)}.{others}"


def _has_skill(rows: pd.DataFrame) -> pd.Series:
    return (rows["skill_low"] > 0) & (rows["skill"] >= USEFUL_SKILL)


def _periods(outlook: pd.DataFrame) -> pd.DataFrame:
    total = outlook[outlook["lead"] == TOTAL_MONTHS].filter(like=TOTAL)
    total = total.rename(columns=lambda name: name.removeprefix(TOTAL)).assign(label=TOGETHER)
    return pd.concat([outlook, total]).set_index("label").rename_axis("Month")


def _mm(amount: float) -> str:
    return "-" if np.isnan(amount) else f"{amount:.{1 if 0.05 <= amount < 9.95 else 0}f}"


def _range(low: pd.Series, high: pd.Series) -> pd.Series:
    return (low.map(_mm) + " to " + high.map(_mm)).where(low.notna(), "-")


def _percent(chance: float) -> str:
    """The tails lie beyond the quantiles that were verified, so they get no exact figure."""
    if np.isnan(chance):
        return "-"
    return "<5%" if chance < 0.05 else ">95%" if chance > 0.95 else f"{chance:.0%}"


def _skill(values: pd.Series) -> pd.Series:
    return values.map(lambda value: "-" if np.isnan(value) else f"{value:+z.2f}")

"""The outlook in words and small tables, for the terminal and the book."""

import textwrap

import numpy as np
import pandas as pd

from lunarbook.outlook.model import MIN_YEARS_SEEN
from lunarbook.outlook.normals import NORMAL_PERIOD
from lunarbook.outlook.predictors import MONTH_DAYS
from lunarbook.outlook.products import CLASSES, FITTED, TOTAL, TOTAL_MONTHS
from lunarbook.rain.calendars import days_in

TOGETHER = "First three together"
USEFUL_SKILL = 0.02
CLEAR_LEAN = 0.1  # how far a chance must stand above its usual one to be pointed out
STALE_DAYS = 31
MIN_MONTH_DAYS = 28
WIDTH = 88
LEGEND = (
    "Each chance has its usual one in brackets. Skill is the share of a smooth climatology's "
    "error that past outlooks removed, at that lead and in that season: 0 is no better and 1 is "
    f"perfect. A star marks {USEFUL_SKILL} or more, with a 95% interval above 0. A dash means "
    "that there was nothing to score."
)


def outlook_text(outlook: pd.DataFrame) -> str:
    """The table of `make_outlook`, to be read in a terminal."""
    first = outlook.iloc[0]
    title = (
        f"Rainfall outlook for {first['station']}, issued on {first['issued']:%Y-%m-%d} "
        f"from readings to {first['origin']:%Y-%m-%d}"
    )
    parts = [title, *(textwrap.fill(note, WIDTH) for note in cautions(outlook))]
    for title, table in outlook_tables(outlook).items():
        lines = table.to_string(index_names=False).splitlines()
        parts.append("\n".join([title, *(line.rstrip() for line in lines)]))
    words = [LEGEND, which_normal(outlook), advice(outlook)]
    return "\n\n".join([*parts, *(textwrap.fill(each, WIDTH) for each in words)])


def cautions(outlook: pd.DataFrame) -> list[str]:
    """What a reader must know before the numbers."""
    first, notes = outlook.iloc[0], []
    if (age := (first["issued"] - first["origin"]).days) > STALE_DAYS:
        months = round(age / MONTH_DAYS)
        ago = f"{age} days" if months < 3 else f"{months} months"
        ago = f"{months / 12:.0f} years" if months >= 24 else ago
        notes.append(
            f"The record is old: its last reading is {ago} before the day of issue. So this "
            "outlook gives little more than the season and any ocean indices can."
        )
    if len(unseen := outlook.loc[outlook["forecast_mm"].isna(), "label"]):
        notes.append(
            f"There is no outlook for {', '.join(unseen)}: the gauge has seen that time of year "
            f"in fewer than {MIN_YEARS_SEEN} years."
        )
    return notes


def outlook_tables(outlook: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Small tables of text, by title. The last row of each is the first three months together."""
    rows = periods(outlook)
    dry = rows["lower_tercile_mm"] == 0

    def chances(classes: str, *headings: str) -> dict[str, pd.Series]:
        cells = {}
        for heading, name in zip(headings, CLASSES[classes][-len(headings) :], strict=True):
            chance, usual = (rows[f"{kind}chance_{name}"] for kind in ("", "usual_"))
            both = chance.map(percent) + " (" + usual.map(percent) + ")"
            cells[heading] = both.where(chance.notna(), "-")
        return cells | {"Skill": _skill(rows[f"{classes}_skill"])}

    amounts = {
        "Starts": rows["start"].dt.strftime("%Y-%m-%d"),
        "Median": rows["forecast_mm"].map(mm),
        "Mean": rows["mean_mm"].map(mm),
        "80% range": _range(rows["q10"], rows["q90"]),
        "Normal": rows["normal_mm"].map(mm),
        "Skill": _skill(rows["skill"]) + np.where(has_skill(rows), "*", " "),
    }
    terciles = {"Near is (mm)": _range(rows["lower_tercile_mm"], rows["upper_tercile_mm"])}
    terciles |= chances("tercile", "Below", "Near", "Above")
    tables = {
        "Rain (mm)": pd.DataFrame(amounts),
        "Chance of below-, near- or above-normal rain": pd.DataFrame(terciles)[~dry],
        "Chance of any rain, where it is often dry": pd.DataFrame(chances("any_rain", "Rain"))[dry],
        "Chance of each BMKG class (mm)": pd.DataFrame(
            chances("amount", "0-100", "100-300", "300-500", "Over 500")
        ).drop(TOGETHER, errors="ignore"),
        "Chance of each BMKG class (share of normal)": pd.DataFrame(
            chances("percent", "Under 85%", "85-115%", "Over 115%")
        ),
    }
    if days_in(outlook).max() < MIN_MONTH_DAYS:
        del tables["Chance of each BMKG class (mm)"]  # these classes are for months
    if "threshold_mm" in rows:
        title = f"Chance of more than {rows['threshold_mm'].iloc[0]:g} mm"
        tables[title] = pd.DataFrame(chances("threshold", "Chance"))
    return {title: table for title, table in tables.items() if len(table)}


def which_normal(outlook: pd.DataFrame) -> str:
    """Which mean the normals and their shares are."""
    standard = f"The normal is the gauge's mean for {NORMAL_PERIOD}"
    fitted = "the mean of a smooth climatology fitted to the record"
    labels = outlook.loc[outlook["normal_period"] == FITTED, "label"]
    if labels.empty:
        return f"{standard}."
    if len(labels) == outlook["normal_period"].count():
        return f"The record covers too little of {NORMAL_PERIOD}, so the normal is {fitted}."
    return f"{standard}. For {', '.join(labels)}, where those years have gaps, it is {fitted}."


def advice(outlook: pd.DataFrame) -> str:
    """What to plan for, which periods lean dry or wet, and whether such leanings have held."""
    rows = periods(outlook).rename({TOGETHER: "the first three together"})
    label, first = rows.index[0], rows.iloc[0]
    sentences = []
    if first["days_measured"]:
        sentences.append(
            f"{label} has had {mm(first['measured_mm'])} mm in the "
            f"{first['days_measured']:.0f} of its days that are measured."
        )
    if mm(first["q10"]) == mm(first["q90"]):
        sentences.append(f"Plan for {mm(first['q90'])} mm in {label}.")
    else:
        sentences.append(
            f"Plan for {mm(first['q10'])} to {mm(first['q90'])} mm in {label}, and for each "
            "later 80% range: expect up to one period in five to fall outside."
        )
    leans = leaning(rows)
    for way in ("drier", "wetter"):
        if (leans == way).any():
            sentences.append(f"The odds lean {way} than usual for {_names(rows[leans == way])}.")
    if leans.isna().all():
        sentences.append("No period leans clearly drier or wetter than usual.")
    if rows["skill_low"].isna().all():
        sentences.append("The hindcast has too few years or too little rain to judge the skill by.")
    elif has_skill(rows).any():
        skilled = _names(rows[has_skill(rows)])
        sentences.append(f"Past outlooks beat climatology at the lead and season of {skilled}.")
    else:
        sentences.append("Past outlooks showed no clear skill at these leads and seasons.")
    return " ".join(sentences)


def leaning(rows: pd.DataFrame, dry: str = "below_normal", wet: str = "above_normal") -> pd.Series:
    """`drier` or `wetter` where that class is clearly likelier; without classes, by any rain."""

    def rise(often_wet: str, often_dry: str) -> pd.Series:
        by_class, by_rain = (
            rows[f"chance_{name}"] - rows[f"usual_chance_{name}"] for name in (often_wet, often_dry)
        )
        return by_class.fillna(by_rain)

    drier, wetter = rise(dry, "no_rain"), rise(wet, "any_rain")
    ways = pd.Series(np.where(drier > wetter, "drier", "wetter"), rows.index)
    return ways.where(np.maximum(drier, wetter) >= CLEAR_LEAN)


def has_skill(rows: pd.DataFrame) -> pd.Series:
    """Whether past outlooks were clearly and usefully better than climatology."""
    return (rows["skill_low"] > 0) & (rows["skill"] >= USEFUL_SKILL)


def periods(outlook: pd.DataFrame) -> pd.DataFrame:
    """The months that have an outlook, then the first three together, by their labels."""
    total = outlook[outlook["lead"] == TOTAL_MONTHS].filter(like=TOTAL)
    total = total.rename(columns=lambda name: name.removeprefix(TOTAL)).assign(label=TOGETHER)
    rows = pd.concat([outlook, total]).dropna(subset="forecast_mm")
    return rows.set_index("label").rename_axis("Month")


def mm(amount: float) -> str:
    """An amount, with a decimal only if it is small."""
    return "-" if np.isnan(amount) else f"{amount:.{1 if 0.05 <= amount < 9.95 else 0}f}"


def percent(chance: float) -> str:
    """The tails lie beyond the quantiles that were verified, so they get no exact figure."""
    if np.isnan(chance):
        return "-"
    return "<5%" if chance < 0.05 else ">95%" if chance > 0.95 else f"{chance:.0%}"


def _names(rows: pd.DataFrame) -> str:
    return ", ".join(rows.index)


def _range(low: pd.Series, high: pd.Series) -> pd.Series:
    return low.map(mm) + " to " + high.map(mm)


def _skill(values: pd.Series) -> pd.Series:
    return values.map(lambda value: "-" if np.isnan(value) else f"{value:+z.2f}")

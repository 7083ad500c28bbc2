"""The outlook in words and small tables, for the terminal and the book."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lunarbook.outlook.evidence import MONTH_DAYS
from lunarbook.outlook.indices import NAMES
from lunarbook.outlook.model import MIN_YEARS_SEEN
from lunarbook.outlook.normals import NORMAL_PERIOD
from lunarbook.outlook.products import CLASSES, TOTAL
from lunarbook.outlook.verification import FITTED, TOTAL_MONTHS, USEFUL_SKILL, standing

TOGETHER = "Next three months"
CLEAR_LEAN = 0.1  # how far a chance must stand above its usual one to be pointed out
STALE_DAYS = 31
WIDTH = 88
LEGEND = (
    "Each chance has its usual one in brackets. Skill is the share of a smooth climatology's "
    "error that past outlooks removed, at that lead and in that season: 0 is no better and 1 is "
    f"perfect. A star marks {USEFUL_SKILL} or more, with a 95% interval above 0. A dash means "
    "that there was nothing to score."
)


def outlook_text(outlook: pd.DataFrame, first_lines: Sequence[str] = ()) -> str:
    """The table of `make_outlook`, to be read in a terminal."""
    first = outlook.iloc[0]
    model = "" if first["model"] == "outlook" else f" from {first['model']}"
    title = (
        f"Rainfall outlook for {first['station']}{model}, issued on {first['issued']:%Y-%m-%d} "
        f"from readings to {first['origin']:%Y-%m-%d}"
    )
    parts = [title, *(textwrap.fill(note, WIDTH) for note in (*first_lines, *cautions(outlook)))]
    for title, table in outlook_tables(outlook).items():
        lines = table.to_string(index_names=False).splitlines()
        parts.append("\n".join([title, *(line.rstrip() for line in lines)]))
    words = [LEGEND, which_normal(outlook), which_inputs(outlook), advice(outlook)]
    return "\n\n".join([*parts, *(textwrap.fill(each, WIDTH) for each in words if each)])


def cautions(outlook: pd.DataFrame) -> list[str]:
    """What a reader must know before the numbers."""
    first, notes = outlook.iloc[0], []
    is_ours = first["model"] == "outlook"
    if (age := (first["issued"] - first["origin"]).days) > STALE_DAYS:
        months = round(age / MONTH_DAYS)
        ago = f"{age} days" if months < 3 else f"{months} months"
        ago = f"{months / 12:.0f} years" if months >= 24 else ago
        old = "record is old: its last reading is" if is_ours else "last usable month ended"
        notes.append(
            f"The {old} {ago} before the day of issue. So this outlook gives little more than the "
            "season and any other inputs can."
        )
    if len(unseen := outlook.loc[outlook["forecast_mm"].isna(), "label"]):
        rare = f"the gauge has seen that time of year in fewer than {MIN_YEARS_SEEN} years"
        cause = rare if is_ours else "the model gave no number"
        notes.append(f"There is no outlook for {', '.join(unseen)}: {cause}.")
    return notes


def outlook_tables(outlook: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Small tables of text, by title. The last row of each is the next three months together."""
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
        "Median" if outlook["model"][0] == "outlook" else "Forecast": rows["forecast_mm"].map(mm),
        "Mean": rows["mean_mm"].map(mm),
        "80% range": _range(rows["q10"], rows["q90"]),
        "Normal": rows["normal_mm"].map(mm),
        "Skill": _skill(rows["skill"]) + np.where(has_skill(rows), "*", " "),
    }
    if "predictors_skill" in rows:
        amounts["Added"] = _skill(rows["predictors_skill"].where(rows["predictors_used"]))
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
    if f"{TOTAL}start" not in outlook:
        del tables["Chance of each BMKG class (mm)"]  # these classes are for months
    if "threshold_mm" in rows:
        title = f"Chance of more than {rows['threshold_mm'].iloc[0]:g} mm"
        tables[title] = pd.DataFrame(chances("threshold", "Chance"))
    return {title: table for title, table in tables.items() if len(table)}


def which_normal(outlook: pd.DataFrame) -> str:
    """Which mean the normals and their shares are."""
    fitted = "the mean of a smooth climatology fitted to the record"
    years = outlook["normal_period"].dropna()
    measured = years[years != FITTED]
    if measured.empty:
        return f"The record is short, so the normal is {fitted}."
    if (measured == NORMAL_PERIOD).all():
        words = f"The normal is the gauge's mean for {NORMAL_PERIOD}."
    else:
        own = measured[measured != NORMAL_PERIOD]
        words = (
            f"Where the record covers too little of {NORMAL_PERIOD}, the normal is the gauge's "
            f"mean for the years that it has in {own.str[:4].min()}-{own.str[-4:].max()}."
        )
    if len(labels := outlook.loc[outlook["normal_period"] == FITTED, "label"]):
        words += f" For {', '.join(labels)}, which have too few years, it is {fitted}."
    return words


def which_inputs(outlook: pd.DataFrame) -> str:
    """Which ocean indices were used, and what the user's predictors added. Empty without both."""
    first, sentences = outlook.iloc[0], []
    for name, title in NAMES.items():
        if pd.notna(first.get(name)):
            value, end = first[name], first[f"{name}_end"]
            sentences.append(f"The last value of {title} is {value:+z.1f} °C, to {end:%Y-%m-%d}.")
    if pd.notna(first.get("nino34")):
        sentences.append("The model is made for the plain Niño 3.4, not the relative one.")
    if "predictors_used" not in outlook:
        return " ".join(sentences)
    used = outlook[outlook["predictors_used"]]
    judged = used.dropna(subset="predictors_skill_low")
    if used.empty:
        sentences.append("The predictors have no current value for these months, so add nothing.")
    elif judged.empty:
        sentences.append("The predictors' past is too short to show whether they add anything.")
    else:
        sentences.append(
            "Added is the skill over the same outlook without the predictors. For {label} it is "
            "{predictors_skill:+z.2f} (95% interval {predictors_skill_low:+z.2f} to "
            "{predictors_skill_high:+z.2f}).".format(**judged.iloc[0])
        )
    return " ".join(sentences)


def advice(outlook: pd.DataFrame) -> str:
    """What to plan for, which periods lean dry or wet, and whether such leanings have held."""
    rows = periods(outlook)
    if TOGETHER in rows.index:
        dates = "{start:%Y-%m-%d} to {end:%Y-%m-%d}".format(**rows.loc[TOGETHER])
        rows = rows.rename({TOGETHER: f"{dates} as a whole"})
    label, first = rows.index[0], rows.iloc[0]
    sentences = []
    if first["days_measured"]:
        sentences.append(
            f"{label} has had {mm(first['measured_mm'])} mm in the "
            f"{first['days_measured']:.0f} of its days that are measured."
        )
        rows = rows.iloc[1:]  # its lean would tell of rain that has fallen
    if np.isnan(first["q10"]):
        sentences.append(f"There are too few past errors to give {label} a range.")
    elif mm(first["q10"]) == mm(first["q90"]):
        sentences.append(f"Plan for {mm(first['q90'])} mm in {label}.")
    else:
        sentences.append(
            f"Plan for {mm(first['q10'])} to {mm(first['q90'])} mm in {label}, and for each "
            "later 80% range: expect up to one period in five to fall outside."
        )
    leans, later = leaning(rows), "later " if first["days_measured"] else ""
    for way in ("drier", "wetter"):
        if labels := ", ".join(rows.index[leans == way]):
            sentences.append(f"The odds lean {way} than usual for {labels}.")
    if leans.isna().all():
        sentences.append(f"No {later}period leans clearly drier or wetter than usual.")
    if rows["skill_low"].isna().all():
        sentences.append("The hindcast has too few years or too little rain to judge the skill by.")
    elif skilled := ", ".join(rows.index[has_skill(rows)]):
        sentences.append(f"Past outlooks beat climatology at the lead and season of {skilled}.")
    else:
        sentences.append(f"Past outlooks showed no clear skill at these {later}leads and seasons.")
    return " ".join(sentences)


def leaning(rows: pd.DataFrame, dry: str = "below_normal", wet: str = "above_normal") -> pd.Series:
    """`drier` or `wetter` where that class is clearly likelier; without classes, by any rain.

    It goes by the percentages as they are printed, so that the same ones get the same verdict.
    """

    def rise(often_wet: str, often_dry: str) -> pd.Series:
        by_class, by_rain = (
            _printed(rows[f"chance_{name}"]) - _printed(rows[f"usual_chance_{name}"])
            for name in (often_wet, often_dry)
        )
        return by_class.fillna(by_rain)

    drier, wetter = rise(dry, "no_rain"), rise(wet, "any_rain")
    ways = pd.Series(np.where(drier > wetter, "drier", "wetter"), rows.index)
    return ways.where(np.maximum(drier, wetter) >= round(100 * CLEAR_LEAN))


def has_skill(rows: pd.DataFrame) -> pd.Series:
    """Whether past outlooks were clearly and usefully better than climatology."""
    return rows.apply(standing, axis=1) == "better"


def periods(outlook: pd.DataFrame) -> pd.DataFrame:
    """The months that have an outlook, then the next three together, by their labels."""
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


def _printed(chances: pd.Series) -> pd.Series:
    """The whole numbers that `percent` prints, with 4 for <5% and 96 for >95%."""
    return (100 * chances).round().mask(chances < 0.05, 4).mask(chances > 0.95, 96)


def _range(low: pd.Series, high: pd.Series) -> pd.Series:
    return low.map(mm) + " to " + high.map(mm)


def _skill(values: pd.Series) -> pd.Series:
    return values.map(lambda value: "-" if np.isnan(value) else f"{value:+z.2f}")

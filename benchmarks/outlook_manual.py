"""The tables of book/manual/outlook-model.md, from the stored results."""

import re

import pandas as pd

from lunarbook.files import DATA, RESOURCES

PAGE = RESOURCES / "book" / "manual" / "outlook-model.md"
INDONESIA = ["Aceh", "Central Sulawesi", "Java", "North Sulawesi", "South Sumatra"]
TITLES = {
    "outlook": "**Outlook, indices as published**",
    "outlook-relative": "The relative Niño 3.4, monthly, in place of the plain one",
    "outlook-no-dmi": "Niño 3.4 alone",
    "outlook-2-months-late": "Both indices two months later",
    "outlook-4-months-late": "Both indices four months later",
    "outlook-no-indices": "No indices",
    "smooth": "Smooth climatology",
    "planted-0.5": "A made-up forecast, correlated 0.5 with its month (worth 0.134)",
    "planted-0.2": "The same, correlated 0.2 (worth 0.020)",
    "noise": "The same, pure noise",
    "neighbours": "Neighbours",
    "mjo-month": "The MJO, for a month",
    "mjo-dekad": "The MJO, for a dekad",
    "dekads": "The dekads, to their month",
    "month": "The month, to its dekads",
    "indonesia-design": "Indonesia, used to choose the view",
    "indonesia-held-out": "Indonesia, held out",
    "elsewhere": "Elsewhere, held out",
}


def stored(name):
    return pd.read_csv(DATA / "results" / f"outlook_{name}.csv", index_col=0)


def figures(row, *names):
    return [format(row[name], ".1%" if name == "coverage" else "z.3f") for name in names]


def gain(row):
    return "{gain:+z.4f} ({low:+z.4f} to {high:+z.4f})".format(**row) if row["gain"] else ""


def slope(row):
    return "{slope:.2f} ({low:.2f} to {high:.2f})".format(**row)


def tables():
    """The rows of each table, by its first heading."""
    leads, regions = stored("leads"), stored("regions")
    later = leads[leads["lead"].isin([3, 6, 12])]["skill_30_years"].map("{:z.3f}".format)
    groups = {
        f"All {len(regions)}": regions,
        "In Indonesia": regions[regions.index.isin(INDONESIA)],
    }
    measures = ["skill_smooth", "coverage"]
    return {
        "Model": [
            [TITLES[name], *figures(row, "skill_30_years", "worst_skill", *measures)]
            + [gain(row), ", ".join(later[name])]
            for name, row in leads[leads["lead"] == 1].iterrows()
        ],
        "Period": [
            [name.capitalize(), *figures(row, "skill_usual", *measures)]
            for name, row in stored("periods").iterrows()
        ],
        "Regions": [
            [name, own["gauges"].sum()]
            + figures(own.mean(), "skill_30_years", "skill_no_indices", *measures)
            for name, own in groups.items()
        ],
        "Scaled": [[TITLES[name], gain(row)] for name, row in stored("adding_up").iterrows()],
        "Group": [
            [TITLES[name], int(own["gauges"].iloc[0]), *own.apply(slope, axis=1)]
            + list(own["skill"].map("{:z.4f}".format))
            for name, own in stored("boldness").groupby("group", sort=False)
        ],
        "Country": [
            [name, int(own["gauges"].iloc[0]), *own.apply(gain, axis=1)]
            for name, own in stored("guidance").groupby("country")
        ],
        "Predictor tried": [
            [TITLES[name], int(row["gauges"]), gain(row)]
            for name, row in stored("trials").iterrows()
        ],
    }


def renewed_page():
    text = PAGE.read_text("utf-8")
    for heading, rows in tables().items():
        lines = "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)
        table = rf"^(\| {heading} \|.*\n\|-.*\n)(\|.*\n)*"
        text, count = re.subn(table, rf"\g<1>{lines}", text, flags=re.M)
        assert count == 1, heading
    return text

"""Score the outlook as it is used, and write data/results/outlook_*.csv and the manual's tables.

    python benchmarks/outlook.py DATA

DATA holds stations/, network/ and indices/. book/manual/outlook-model.md gives the protocol.
"""

import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from outlook_manual import PAGE, renewed_page
from outlook_trials import mean_with_interval, network_half, trials

from lunarbook.files import DATA, write_table
from lunarbook.outlook import load_indices
from lunarbook.outlook.scoring import covered, crps, thirty_years
from lunarbook.outlook.verification import past_outlooks
from lunarbook.rain.calendars import DAY
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station

MEASURES = ["skill_30_years", "skill_smooth", "coverage"]


def gauge_scores(past, rain, reference):
    """One forecast's scores by lead. `reference` holds the quantiles of another climatology."""
    errors = pd.DataFrame(
        {
            "own": crps(rain.quantiles(), past.actual),
            "smooth": past.crps()[1],
            "reference": crps(reference, past.actual),
            "coverage": covered(rain, past.actual),
        }
    ).dropna()
    by_lead = errors.groupby(past.rows["lead"])
    means = by_lead.mean()
    return pd.DataFrame({"months": by_lead.size(), "crps_mm": means["own"]}).assign(
        skill_30_years=1 - means["own"] / means["reference"],
        skill_smooth=1 - means["own"] / means["smooth"],
        coverage=means["coverage"],
    )


def by_model(record, choices):
    """Outlooks on the eve of each month, with each choice of indices."""
    months, scores = to_months(record, "gregorian"), {}
    for name, indices in choices.items():
        past = past_outlooks(record, months, indices)
        reference = thirty_years(past.rows, months)
        scores[name] = gauge_scores(past, past.outlook, reference)
    scores["smooth"] = gauge_scores(past, past.smooth, reference)
    return pd.concat(scores, names=["model"])


def by_product(record, indices):
    """The running month on later days, three months together, and the next dekad."""

    def scored(past):
        scores = gauge_scores(past, past.outlook, past.usual.quantiles()).iloc[0]
        return scores.rename({"skill_30_years": "skill_usual"})

    months = to_months(record, "gregorian")
    eve = past_outlooks(record, months, indices, leads=3)
    scores = {"month, on its eve": scored(eve)}
    last_whole = months[months["days_known"] == months["days"]].iloc[-1]
    for day in (10, 20):
        issued = last_whole["start"] + (day - 1) * DAY
        seen = record[record["end"] <= issued]
        past = past_outlooks(seen, to_months(seen, "gregorian"), indices, issued, leads=1)
        scores[f"month, on day {day}"] = scored(past)
    scores["three months"] = scored(eve.together(3))
    scores["dekad"] = scored(past_outlooks(record, to_months(record, "dekad"), indices, leads=1))
    return pd.DataFrame(scores).T.rename_axis("period")


def choices_of_indices(folder):
    prompt = load_indices(folder)
    return {
        "outlook": prompt,
        "outlook-no-dmi": prompt.assign(dmi=np.nan),
        "outlook-2-months-late": prompt.set_axis(prompt.index + 61 * DAY),
        "outlook-4-months-late": prompt.set_axis(prompt.index + 122 * DAY),
        "outlook-no-indices": None,
    }


def main(data):
    logging.getLogger("lunarbook").setLevel(logging.ERROR)
    choices = choices_of_indices(data / "indices")
    files = pd.read_csv(data / "stations" / "stations.csv", index_col="id")["file"]
    records = {name: read_station(data / "stations" / file).record for name, file in files.items()}
    scores = pd.concat({name: by_model(each, choices) for name, each in records.items()})
    scores = scores.rename_axis(["station", "model", "lead"])
    by_lead = scores.groupby(["model", "lead"], sort=False)
    leads = by_lead[MEASURES].mean().assign(worst_skill=by_lead["skill_30_years"].min())
    skills = scores["skill_30_years"].unstack("model")
    gains = skills.sub(skills["outlook-no-indices"], axis=0).stack()
    leads = leads.join(gains.groupby(["model", "lead"]).apply(mean_with_interval).unstack())

    products = pd.concat(by_product(each, choices["outlook"]) for each in records.values())
    products = products.groupby("period", sort=False)[["skill_usual", *MEASURES[1:]]].mean()

    two = {name: choices[name] for name in ("outlook", "outlook-no-indices")}
    network = {}
    for gauge, record in network_half(data, scored=True):
        first = by_model(record, two).xs(1, level="lead")
        alone = {"skill_no_indices": first.loc["outlook-no-indices", "skill_30_years"]}
        network[gauge.region, gauge.id] = first.loc["outlook", MEASURES].to_dict() | alone
    by_region = pd.DataFrame(network).T.rename_axis(["region", "station"]).groupby("region")
    regions = by_region.mean().assign(gauges=by_region.size())

    tables = {"stations": scores.xs(1, level="lead"), "leads": leads, "periods": products}
    tables |= {"regions": regions, "trials": trials(data)}
    for name, table in tables.items():
        write_table(table.round(4).reset_index(), DATA / "results" / f"outlook_{name}.csv")
    PAGE.write_text(renewed_page(), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Score the outlook as it is used, and write data/results/outlook_*.csv and the manual's tables.

    python benchmarks/outlook.py DATA

DATA holds stations/, network/, indices/ and guidance/.
book/manual/outlook-model.md gives the protocol.
"""

import logging
import sys
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from outlook_manual import PAGE, renewed_page
from outlook_trials import (
    boldness,
    gauges_in,
    guided,
    mean_with_interval,
    network_half,
    record_of,
    trials,
)

from lunarbook.files import DATA, write_table
from lunarbook.outlook import load_indices, verification
from lunarbook.outlook.indices import MONTHLY_DELAYS
from lunarbook.outlook.verification import covered, crps, past_outlooks, thirty_years
from lunarbook.rain.calendars import DAY
from lunarbook.rain.predictors import Predictors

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


def by_model(record, choices, leads=12):
    """Outlooks on the eve of each month, with each choice of indices."""
    scores = {}
    for name, indices in choices.items():
        past = past_outlooks(record, "gregorian", indices, leads=leads)
        reference = thirty_years(past.rows, past.months)
        scores[name] = gauge_scores(past, past.outlook, reference)
    scores["smooth"] = gauge_scores(past, past.smooth, reference)
    return pd.concat(scores, names=["model"])


def by_product(record, indices):
    """The running month on later days, three months together, and the next dekad."""

    def scored(past):
        scores = gauge_scores(past, past.outlook, past.usual.quantiles()).iloc[0]
        return scores.rename({"skill_30_years": "skill_usual"})

    eve = past_outlooks(record, "gregorian", indices, leads=3)
    months = eve.months
    scores = {"month, on its eve": scored(eve)}
    last_whole = months[months["days_known"] == months["days"]].iloc[-1]
    for day in (10, 20):
        issued = last_whole["start"] + (day - 1) * DAY
        seen = record[record["end"] <= issued]
        past = past_outlooks(seen, "gregorian", indices, issued, leads=1)
        scores[f"month, on day {day}"] = scored(past)
    scores["three months"] = scored(eve.next_three())
    issued = last_whole["start"]
    seen = record[record["end"] < issued]
    scores["dekad"] = scored(past_outlooks(seen, "dekad", indices, issued, leads=1))
    return pd.DataFrame(scores).T.rename_axis("period")


def giving_way(record, indices):
    """The skill gained when dekads are scaled to add up to their month, or the month to them."""
    issued = record["end"].iloc[-1].replace(day=1)
    seen = record[record["end"] < issued]
    with patch.object(verification, "_added_up", wraps=verification._added_up) as adding_up:
        scaled = past_outlooks(seen, "dekad", indices, issued, leads=3)
    dekads, months, _ = adding_up.call_args.args
    first_three, first = (dekads.rows["lead"] <= 3).to_numpy(), months.rows["lead"] == 1
    month_of = dekads.rows["start"][first_three].dt.to_period("M").dt.start_time.to_numpy()
    sums = pd.Series(dekads.outlook.mean()[first_three]).groupby(month_of).sum(skipna=False)
    factor = sums.reindex(months.rows["start"]).to_numpy() / months.outlook.mean()
    errors = {
        "dekads": (scaled.crps()[0], dekads.crps()[0][first_three]),
        "month": (crps(months.outlook.scaled(factor).quantiles(), months.actual), months.crps()[0]),
    }
    errors["month"] = tuple(each[first] for each in errors["month"])
    means = {name: pd.DataFrame(pair).T.dropna().mean() for name, pair in errors.items()}
    return {name: 1 - after / before for name, (after, before) in means.items()}


def choices_of_indices(folder):
    prompt = load_indices(folder)
    rows, is_nino = prompt.rows, prompt.rows["name"] == "nino34"
    published = pd.read_csv(folder / "Rnino34.ascii.txt", sep=r"\s+")
    start = pd.to_datetime({"year": published["YR"], "month": published["MTH"], "day": 1})
    end = start + pd.offsets.MonthEnd(0)
    dates = {"start": start, "end": end, "known_on": end + MONTHLY_DELAYS["nino34"] * DAY}
    relative = pd.DataFrame({"name": "nino34", **dates, "value": published["ANOM"]})
    return {
        "outlook": prompt,
        "outlook-relative": Predictors(pd.concat([rows[~is_nino], relative])),
        "outlook-no-dmi": Predictors(rows[is_nino]),
        "outlook-2-months-late": Predictors(rows.assign(known_on=rows["known_on"] + 61 * DAY)),
        "outlook-4-months-late": Predictors(rows.assign(known_on=rows["known_on"] + 122 * DAY)),
        "outlook-no-indices": None,
    }


def store(name, table):
    write_table(table.round(4).reset_index(), DATA / "results" / f"outlook_{name}.csv")


def main(data):
    logging.getLogger("lunarbook").setLevel(logging.ERROR)
    choices = choices_of_indices(data / "indices")
    indices = choices["outlook"]
    records = {each.id: record_of(each.path) for each in gauges_in(data, "stations").itertuples()}
    scores = pd.concat({name: by_model(each, choices) for name, each in records.items()})
    scores = scores.rename_axis(["station", "model", "lead"])
    by_lead = scores.groupby(["model", "lead"], sort=False)
    leads = by_lead[MEASURES].mean().assign(worst_skill=by_lead["skill_30_years"].min())
    skills = scores["skill_30_years"].unstack("model")
    gains = skills.sub(skills["outlook-no-indices"], axis=0).stack()
    leads = leads.join(gains.groupby(["model", "lead"]).apply(mean_with_interval).unstack())

    products = pd.concat(by_product(each, indices) for each in records.values())
    products = products.groupby("period", sort=False)[["skill_usual", *MEASURES[1:]]].mean()

    two = {name: choices[name] for name in ("outlook", "outlook-no-indices")}
    network = {}
    for gauge, record in network_half(data, scored=True):
        first = by_model(record, two, leads=1).xs(1, level="lead")
        alone = {"skill_no_indices": first.loc["outlook-no-indices", "skill_30_years"]}
        network[gauge.region, gauge.id] = first.loc["outlook", MEASURES].to_dict() | alone
    by_region = pd.DataFrame(network).T.rename_axis(["region", "station"]).groupby("region")
    regions = by_region.mean().assign(gauges=by_region.size())

    tables = {"stations": scores.xs(1, level="lead"), "leads": leads, "periods": products}
    ways = pd.DataFrame(giving_way(each, indices) for each in records.values())
    tables |= {
        "regions": regions,
        "adding_up": ways.apply(mean_with_interval).T.rename_axis("scaled"),
    }
    for name, table in tables.items():
        store(name, table)
    for name, measure in {"trials": trials, "guidance": guided, "boldness": boldness}.items():
        store(name, measure(data, indices))
    PAGE.write_text(renewed_page(), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

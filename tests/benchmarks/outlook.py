"""Score the outlook beside its peers, and write data/results/outlook_*.csv.

    python tests/benchmarks/outlook.py DATA PEERS_PYTHON

DATA holds stations/ and indices/. PEERS_PYTHON is the Python of another environment, which has
chronos-forecasting and statsforecast. book/manual/outlook-model.md gives the protocol.
"""

import argparse
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from lunarbook.files import DATA, cache_folder, write_csv
from lunarbook.forecasting.backtest import Schedule, backtest
from lunarbook.forecasting.fold import QUANTILE_COLUMNS
from lunarbook.forecasting.recurrent import recurrent
from lunarbook.networks.design import Network
from lunarbook.outlook import load_indices
from lunarbook.outlook.model import forecasters
from lunarbook.outlook.scoring import covered, crps, thirty_years
from lunarbook.outlook.verification import LEADS
from lunarbook.rain.calendars import midpoints
from lunarbook.rain.months import to_months
from lunarbook.rain.seasons import season_of
from lunarbook.reading import read_station

PEERS_SCRIPT = Path(__file__).with_name("outlook_peers.py")
PEERS, NETWORKS = ("chronos-2", "autoets"), ("lstm", "gru")


@dataclass
class Case:
    """One station under the protocol: the last 180 origins that have three months after them."""

    record: pd.DataFrame

    def __post_init__(self):
        self.months = to_months(self.record, "gregorian")[:-1]
        self.origins = np.arange(len(self.months))[-183:-3]
        task = {"rain": self.months["rain_mm"].to_numpy(), "origins": self.origins}
        key = joblib.hash((task, PEERS_SCRIPT.read_text()))
        self.task = cache_folder() / "peers" / f"{key}.npz"
        self.task.parent.mkdir(parents=True, exist_ok=True)
        np.savez(self.task, **task)

    def forecasts(self, indices):
        ends = self.months["end"].iloc[self.origins]
        schedule = Schedule(self.months["start"][self.origins[0] + 1], 3, LEADS)
        alone = forecasters(self.record, self.months, None)
        models = {
            "outlook": [forecasters(self.record, self.months, indices)["outlook"]],
            "outlook-no-indices": [alone["outlook"]],
            "smooth": [alone["smooth"]],
        } | {name: [partial(recurrent, Network(name))] for name in NETWORKS}
        rows = backtest(self.months, models, schedule)
        rows = rows[rows["origin"].isin(ends)]
        tables = {
            name: own.reset_index(drop=True) for name, own in rows.groupby("model", sort=False)
        }
        ours = tables["outlook"]
        for name in NETWORKS:  # a single number is a distribution with no spread
            tables[name] = ours.assign(
                **dict.fromkeys(QUANTILE_COLUMNS, tables[name]["forecast_mm"])
            )
        for name, quantiles in zip(PEERS, np.load(self.task.with_suffix(".npy")), strict=True):
            tables[name] = ours.copy()
            tables[name][QUANTILE_COLUMNS] = quantiles[
                ends.searchsorted(ours["origin"]), ours["lead"] - 1
            ]
        return tables

    def scores(self, indices):
        tables = self.forecasts(indices)
        reference = thirty_years(tables["outlook"], self.months)
        shared = reference[["lead"]].assign(season=season_of(midpoints(reference)))
        shared["reference_crps"], shared["reference_mae"] = errors(reference)
        for name, rows in tables.items():
            own = shared.assign(model=name, coverage=covered(rows))
            own["crps"], own["mae"] = errors(rows)
            own = own.dropna()
            yield pd.concat([own.assign(season="all"), own[own["lead"] == 1]])


def errors(rows):
    return crps(rows), (rows["q50"] - rows["actual_mm"]).abs()


def mean_with_interval(values):
    """The mean over stations, and its 95% interval from resampling them."""
    interval = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    return pd.Series({"mean": values.mean(), "low": interval.low, "high": interval.high})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers_python")
    given = parser.parse_args()
    folder = given.data / "stations"
    files = pd.read_csv(folder / "stations.csv", index_col="id")["file"]
    cases = {name: Case(read_station(folder / file).record) for name, file in files.items()}
    if waiting := [c.task for c in cases.values() if not c.task.with_suffix(".npy").exists()]:
        subprocess.run([given.peers_python, PEERS_SCRIPT, *waiting], check=True)
    indices = load_indices(str(given.data / "indices" / "indices.csv"))
    rows = pd.concat(
        part.assign(station=name) for name, case in cases.items() for part in case.scores(indices)
    )
    groups = rows.groupby(["station", "model", "lead", "season"], sort=False)
    means = groups.mean()
    scores = pd.DataFrame({"months": groups.size(), "crps_mm": means["crps"]}).assign(
        skill=1 - means["crps"] / means["reference_crps"].where(means["reference_crps"] > 0),
        median_skill=1 - means["mae"] / means["reference_mae"].where(means["reference_mae"] > 0),
        coverage=means["coverage"],
    )
    yearly = scores.xs("all", level="season")
    by_lead = yearly.groupby(["model", "lead"], sort=False)
    leads = by_lead[["skill", "median_skill", "coverage"]].mean()
    leads["worst_skill"] = by_lead["skill"].min()

    anchors = pd.read_csv(folder / "skill_anchors.csv").query("lead == 1").set_index("station")
    first = yearly.xs(1, level="lead")["skill"].unstack(sort=False)
    first[["ridge-anchor", "chronos-2-anchor"]] = anchors[["ridge_crpss", "chronos2_crpss"]]
    gains = first.drop(columns="outlook").rsub(first["outlook"], axis=0)
    pairs = gains.apply(mean_with_interval).T.assign(stations_won=(gains > 0).sum())

    stations = scores.query("lead == 1 and (season == 'all' or model.str.startswith('outlook'))")
    tables = {"stations": stations, "leads": leads, "gains": pairs.rename_axis("over")}
    for name, table in tables.items():
        write_csv(table.round(4).reset_index(), DATA / "results" / f"outlook_{name}.csv")
    reference = means.xs(("outlook", 1, "all"), level=[1, 2, 3])["reference_crps"]
    first["reference / anchor"] = reference / anchors["climatology_crps"]
    for table in (first, leads["skill"].unstack(), leads.xs(1, level="lead"), pairs):
        print(table.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()

"""The stored results must still follow from the code. To renew them: `make results`."""

import numpy as np
import pandas as pd
import pytest

from lunarbook import read_station, run_study
from lunarbook.fair.hindcasting import Hindcast
from lunarbook.fair.placebo import sliding_wins
from lunarbook.fair.ranks import daily_normals, rank_tables
from lunarbook.files import DATA
from lunarbook.rain.records import daily_rain
from lunarbook.reading import ReadOptions
from lunarbook.reading.station_list import read_list
from lunarbook.settings import Settings
from lunarbook.study.gauge_losses import Case, gauge_losses
from lunarbook.study.pooling import Pool
from lunarbook.study.results import BOGOR_IN_FULL, OUR_STUDY, Results, fingerprint

# Four digits are stored, and another processor rounds a network's training differently.
CLOSE = {"rtol": 0.01, "atol": 0.002, "check_dtype": False}


def stored(table, station, folder=OUR_STUDY):
    rows = Results(folder)[table].query("station == @station")
    return rows.drop(columns="station").reset_index(drop=True)


def test_the_stored_results_are_small():
    assert 0 < sum(path.stat().st_size for path in OUR_STUDY.rglob("*.*")) < 10_000_000


@pytest.mark.parametrize("folder", [OUR_STUDY, BOGOR_IN_FULL])
def test_the_tables_are_as_the_command_wrote_them(folder):
    results = Results(folder)
    assert all(results.wrote(folder / f"{name}.csv") for name in results.tables)
    assert "failed" not in set(results["tests"]["status"])


def test_our_study_is_of_the_listed_gauges():
    columns = ["station", "name", "region", "country"]
    listed = pd.read_csv(DATA / "gauges.csv").rename(columns={"id": "station"})
    pd.testing.assert_frame_equal(Results(OUR_STUDY)["gauges"][columns], listed[columns])


@pytest.mark.slow
def test_some_records_are_read_as_they_were(real_data):
    hashes = Results(OUR_STUDY).manifest["records_sha256"]
    for entry in read_list(DATA / "gauges.csv", real_data)[::60]:
        assert fingerprint(entry.read(ReadOptions()).record) == hashes[entry.id], entry.id


@pytest.mark.slow
def test_one_gauges_gaps(real_data):
    record = read_station(real_data / "network" / "funceme_3.csv.gz").record
    losses = gauge_losses(record, Settings(), in_sample=False).losses
    theirs = stored("differences", "funceme_3").set_index("model")
    for model, tolerance in {"ridge": 1e-5, "network-mean": CLOSE["atol"]}.items():
        ours = Pool({"one": losses[Case(model)]}, pd.Series({"one": "any"})).of(np.array([True]))
        for name in ("gregorian_skill", "gap", "high"):
            assert ours[name] == pytest.approx(theirs.loc[model, name], abs=tolerance)


@pytest.mark.slow
def test_indonesias_ranks(real_data):
    gauges = Results(OUR_STUDY)["gauges"].set_index("station").query("country == 'Indonesia'")
    entries = [e for e in read_list(DATA / "gauges.csv", real_data) if e.id in gauges.index]
    parts = [
        (entry.id, daily_normals(daily_rain(entry.read(ReadOptions()).record))) for entry in entries
    ]
    ours = rank_tables(parts, gauges.assign(lat=np.nan), Settings(effort="quick"))["ranks"]
    real = "group == 'Indonesia' and planted == 'none'"
    assert (
        ours.query(real)["rank"].tolist()
        == Results(OUR_STUDY)["ranks"].query(real)["rank"].tolist()
    )


@pytest.mark.slow
def test_one_gauges_outlook_and_sliding_end(real_data, tmp_path):
    indices = str(real_data / "indices")
    run_study(DATA / "gauges.csv", tmp_path, indices, ["ketapang"], ["outlook"], real_data)
    ours = stored("outlook", "ketapang", tmp_path)
    pd.testing.assert_frame_equal(ours, stored("outlook", "ketapang"), **CLOSE)
    record = read_station(real_data / "stations" / "ketapang.csv").record
    theirs = stored("sliding", "ketapang")
    ours = sliding_wins(record, ["gregorian", *theirs.columns[1:]])
    pd.testing.assert_frame_equal(ours, theirs, **CLOSE)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("station", "effort", "folder"),
    [("ketapang", "standard", OUR_STUDY), ("bogor", "full", BOGOR_IN_FULL)],
)
def test_one_network_in_the_hindcast(real_data, station, effort, folder):
    record = read_station(real_data / "stations" / f"{station}.csv").record
    key = ["calendar", "model", "lead", "season"]
    hindcast = Hindcast(record, Settings(effort=effort), models=["harmonic", "ridge", "lstm"])
    ours = hindcast.scores.query("model != 'network-mean'").set_index(key)[["rmse", "skill"]]
    theirs = stored("scores", station, folder).set_index(key).loc[ours.index, ours.columns]
    pd.testing.assert_frame_equal(ours, theirs, **CLOSE)

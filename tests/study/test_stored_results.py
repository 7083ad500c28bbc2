"""The stored results must still follow from the code. To renew them: `make results`."""

import pandas as pd
import pytest

from lunarbook import read_station, run_study
from lunarbook.fair.hindcast import Hindcast
from lunarbook.fair.phase import phase_test
from lunarbook.rain.records import daily_rain
from lunarbook.settings import Settings
from lunarbook.study.one_station import TABLES
from lunarbook.study.results import BOGOR_IN_FULL, OUR_STUDY, Results

# Four digits are stored, and another processor rounds a network's training differently.
CLOSE = {"rtol": 0.01, "atol": 0.002, "check_dtype": False}


def test_the_stored_results_are_small():
    assert 0 < sum(path.stat().st_size for path in OUR_STUDY.rglob("*.*")) < 2_000_000


@pytest.mark.slow
def test_one_station_of_our_study(real_data, tmp_path):
    indices = str(real_data / "indices" / "indices.csv")
    assert not run_study(real_data / "stations" / "stations.csv", tmp_path, indices, ["ketapang"])
    for name in TABLES:
        stored = Results(OUR_STUDY)[name].query("station == 'ketapang'").reset_index(drop=True)
        pd.testing.assert_frame_equal(Results(tmp_path)[name], stored, obj=name, **CLOSE)


@pytest.mark.slow
def test_one_network_of_bogor_in_full(real_data):
    record = read_station(real_data / "stations" / "bogor.csv").record
    stored = Results(BOGOR_IN_FULL)
    phase = phase_test(daily_rain(record))
    pd.testing.assert_frame_equal(phase, stored["phase"][phase.columns], **CLOSE)
    key = ["calendar", "model", "lead", "season"]
    hindcast = Hindcast(record, Settings(effort="full"), models=["harmonic", "arima", "lstm"])
    ours = hindcast.scores.query("model != 'network-mean'").set_index(key)[["rmse", "skill"]]
    theirs = stored["scores"].set_index(key).loc[ours.index, ours.columns]
    pd.testing.assert_frame_equal(ours, theirs, **CLOSE)

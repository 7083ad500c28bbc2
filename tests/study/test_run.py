import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from lunarbook import LunarbookError, run_study
from lunarbook.cli import main
from lunarbook.files import DATA
from lunarbook.publishing.chapters import Kernel, read_notebook
from lunarbook.reading.station_list import read_list
from lunarbook.study.pooling import stored_tables
from lunarbook.study.results import Results
from lunarbook.study.run import sample


@pytest.fixture(scope="module")
def station_list(made_up_rain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    made_up_rain(18, seed=1).to_csv(folder / "a.csv")
    (made_up_rain(12, seed=2) / 25.4).rename("rain").to_csv(folder / "b.csv")
    made_up_rain(1).to_csv(folder / "short.csv")
    made_up_rain(20).resample("MS").sum().to_period().to_csv(folder / "monthly.csv")
    (folder / "stations.csv").write_text(
        "Our gauges\n\nID;File;Name;Lat;Lon;Rain unit;Region\n007;a.csv;=1+1;-6,5;106;;Hills\n"
        "short;short.csv\n-b;b.csv;;;;inch;hills\nlost;nowhere.csv\nmonthly;monthly.csv\n"
    )
    return folder / "stations.csv"


@pytest.fixture(scope="module")
def local(station_list, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, run_study(station_list, folder, effort="quick")


@pytest.fixture
def finished(local, tmp_path):
    return shutil.copytree(local[0], tmp_path / "finished")


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.glob("*.*")}


def test_bad_stations_are_reported_and_the_others_finish(local):
    folder, failures = local
    assert sorted(failures) == ["lost", "short"]
    assert "needs 8 years" in failures["short"] and "nowhere.csv" in failures["lost"]
    results = Results(folder)
    assert results["scores"]["station"].unique().tolist() == ["007", "-b"]
    gauges = results["gauges"].set_index("station")
    assert gauges.loc["007", ["name", "lat"]].tolist() == ["'=1+1", -6.5]
    assert gauges.loc["-b", "yearly_mm"] == pytest.approx(365 * 0.4 * 12, rel=0.1)
    assert "\n'-b," in (folder / "tests.csv").read_text()
    assert gauges["error"].dropna().to_dict() == failures
    manifest = json.loads((folder / "manifest.json").read_text())
    assert len(set(manifest["records_sha256"].values())) == 5
    assert manifest["settings"]["effort"] == "quick"


def test_a_gauge_unfit_for_one_test_joins_the_others(local):
    results = Results(local[0])
    status = results["tests"].query("station == 'monthly'").set_index("test")["status"]
    assert status.pop("outlook") == "done" and set(status) == {"too short"}
    assert "monthly" in set(results["outlook"]["station"])


def test_the_pooled_table_is_the_weighted_mean_of_the_gauges(local):
    results = Results(local[0])
    pooled, gauges = results["pooled"], results["differences"].query("model == 'ridge'")
    assert list(pooled)[:6] == ["group", "model", "gauges", "gap", "low", "high"]
    ridge = pooled.query("model == 'ridge'").set_index("group")
    assert ridge["gauges"].to_dict() == {"all": 2, "tropics": 1, "Hills": 2}
    assert ridge.loc["all", "gap"] == pytest.approx(gauges["weight"] @ gauges["gap"], rel=0.01)


def test_the_command_fails_when_a_station_does(station_list, local, tmp_path, capsys):
    words = ["study", str(station_list), "--effort", "quick", "--tests", "paper,outlook"]
    assert main([*words, "-o", str(tmp_path)]) == 1
    assert "short: A hindcast needs" in capsys.readouterr().err
    assert "scores" in Results(tmp_path) and not (tmp_path / "pooled.csv").exists()


@pytest.mark.slow
def test_a_cluster_gives_the_same_tables(station_list, local, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / "cache"))
    run_study(station_list, tmp_path / "out", effort="quick", scheduler=cluster.address)
    assert contents(tmp_path / "out") == contents(local[0])


def test_one_station_alone_gives_its_rows_of_the_whole(station_list, local, tmp_path):
    run_study(station_list, tmp_path, only=["-b"], tests=["paper"], effort="quick")
    whole = Results(local[0])["scores"].query("station == '-b'").reset_index(drop=True)
    pd.testing.assert_frame_equal(Results(tmp_path)["scores"], whole)


@pytest.mark.parametrize(
    "part", [{"only": ["007"], "tests": "calendars,paper"}, {"tests": "outlook"}]
)
def test_a_part_run_again_keeps_the_rest(station_list, local, finished, part):
    run_study(station_list, finished, effort="quick", **part)
    assert contents(finished) == contents(local[0])


@pytest.mark.slow
def test_a_study_made_in_parts_is_the_whole(station_list, local, tmp_path):
    run_study(station_list, tmp_path, tests="outlook, placebo", effort="quick")
    run_study(station_list, tmp_path, only=["-b", "lost", "short"], tests="paper", effort="quick")
    run_study(station_list, tmp_path, only=["monthly", "007"], tests="paper", effort="quick")
    run_study(station_list, tmp_path, tests=["calendars", "ranks", "moon"], effort="quick")
    assert contents(tmp_path) == contents(local[0])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("007,a.csv", {"effort": "standard", "only": ["007"], "tests": "paper"}, "effort = quick"),
        ("007,a.csv", {"only": ["007"]}, "pools '-b', which the list lacks"),
        ("007,nowhere.csv", {}, "now fails. It cannot be read"),
        ("007,monthly.csv", {"tests": "outlook"}, "another record of '007'"),
        ("007,a.csv", {"tests": "lunar"}, "Unknown test 'lunar'"),
    ],
)
def test_what_would_spoil_a_study_changes_nothing(
    station_list, local, finished, tmp_path, rows, options, message
):
    (tmp_path / "list.csv").write_text(f"id,file\n{rows}\n")
    options = {"effort": "quick", "records": station_list.parent} | options
    with pytest.raises(LunarbookError, match=message):
        run_study(tmp_path / "list.csv", finished, **options)
    assert contents(finished) == contents(local[0])


@pytest.mark.parametrize("name", ["scores.csv", "manifest.json"])
@pytest.mark.parametrize("in_a_study", [False, True])
def test_a_users_own_file_is_never_replaced(station_list, finished, tmp_path, name, in_a_study):
    folder = finished if in_a_study else tmp_path
    (folder / name).write_text("station,mine\n")
    before = contents(folder)
    with pytest.raises(LunarbookError, match="would be lost"):
        run_study(station_list, folder, effort="quick")
    assert contents(folder) == before


def test_two_runs_at_once_keep_both_tests(station_list, local, tmp_path):
    call = "lunarbook.run_study(*sys.argv[1:3], tests=sys.argv[3], effort='quick')"
    words = [sys.executable, "-c", f"import sys, lunarbook; {call}", station_list, tmp_path]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda test: subprocess.run([*words, test], check=True), ["outlook", "moon"]))
    assert set(Results(tmp_path)["tests"]["test"]) == {"outlook", "moon"}
    for name in ("outlook", "moon"):
        pd.testing.assert_frame_equal(Results(tmp_path)[name], Results(local[0])[name])


@pytest.fixture
def study_with(station_list, tmp_path):
    """Runs a study of two gauges, with a function whose forecast is the given expression."""

    def study(forecast, name="mine", tests="paper", keywords="", **options):
        file = tmp_path / "mine.py"
        file.write_text(
            f"import numpy as np\ndef {name}(fold{keywords}):\n"
            f"    return np.full(fold.targets.shape, {forecast})\n"
        )
        (tmp_path / "list.csv").write_text("id,file,rain_unit\na,a.csv,\nb,b.csv,inch\n")
        options |= {"models": f"{file}:{name}", "effort": "quick", "records": station_list.parent}
        run_study(tmp_path / "list.csv", tmp_path / "out", tests=tests, **options)
        return Results(tmp_path / "out")

    return study


@pytest.mark.slow
def test_a_users_model_is_never_mixed_with_another_version_of_itself(study_with, tmp_path):
    value = tmp_path / "value.txt"
    from_file = f"float(open({str(value)!r}).read())"
    value.write_text("5")
    study_with(from_file)
    before = contents(tmp_path / "out")
    with pytest.raises(LunarbookError, match="another version of the model file mine.py"):
        study_with("50.0", only=["b"])
    value.write_text("a typo")
    with pytest.raises(LunarbookError, match="holds results for 'a', which now fails"):
        study_with(from_file, only=["a"])
    assert contents(tmp_path / "out") == before

    value.write_text("500")
    scores = study_with(from_file, only=["b"])["scores"].query("model == 'mine'")
    assert set(scores["station"]) == {"a", "b"} and scores["mbe"].min() > 10_000


@pytest.mark.slow
def test_no_test_keeps_the_rows_of_a_model_whose_data_may_have_changed(study_with, tmp_path):
    value = tmp_path / "value.txt"
    from_file = f"float(open({str(value)!r}).read())"
    value.write_text("5")
    study_with(from_file, tests="paper")
    value.write_text("500")
    results = study_with(from_file, tests="calendars")
    assert results["scores"].query("model == 'mine'")["mbe"].min() > 10_000


@pytest.mark.slow
def test_a_test_that_is_rerun_unasked_loses_no_station(study_with, station_list, tmp_path):
    study_with("5.0", tests="paper")
    (shorter := tmp_path / "shorter.csv").write_text("id,file\na,a.csv\n")
    options = {"models": f"{tmp_path / 'mine.py'}:mine", "records": station_list.parent}
    with pytest.raises(LunarbookError, match="'b', which the list lacks"):
        run_study(shorter, tmp_path / "out", tests="calendars", effort="quick", **options)


@pytest.mark.parametrize("name", ["ridge", "harmonic", "lstm"])
def test_a_users_model_with_a_name_of_ours_is_refused(study_with, name):
    with pytest.raises(LunarbookError, match=f"already called {name}"):
        study_with("500.0", name, "calendars")


@pytest.mark.slow
def test_a_study_tunes_and_writes_its_trials(study_with):
    options = {"tune": {"rate": [5, 50]}, "test_years": 3}
    results = study_with("rate", tests="calendars,paper", keywords=", rate=1", **options)
    for table in ("trials", "pooled_trials"):
        chosen = results[table].query("chosen")
        assert set(chosen["station"]) == {"a", "b"} and set(chosen["rate"]) == {5}
    assert results["differences"].query("model == 'mine'")["years"].max() <= 4


@pytest.mark.parametrize("release", ["e8ef959", "1cd6931"])
def test_a_released_study_opens_whole(real_data, release):
    folder = real_data / "released" / release / "study"
    old = Results(folder)
    for path in folder.glob("*.csv"):
        assert path.stem in old.tables
        assert len(old[path.stem]) == len(path.read_text("utf-8").splitlines()) - 1
    assert {"shifted", "moonless"} < set(old["placebo"]["kind"])
    assert "feed-forward" in old.titles["across-gauges"]


def test_a_study_of_format_1_takes_a_station(real_data, station_list, tmp_path):
    (folder := tmp_path / "old").mkdir()
    for path in (real_data / "released" / "e8ef959" / "study").iterdir():
        shutil.copyfile(path, folder / path.name)  # without its read-only mode
    old = Results(folder)
    before = {path.stem: old[path.stem] for path in folder.glob("*.csv")}
    gaps = before["gaps"].query("variant == 'primary'")["gap"].tolist()
    assert stored_tables(old)["differences"]["gap"].tolist() == pytest.approx(gaps, abs=0.002)

    run_study(station_list, folder, only=["007"], tests="paper,placebo", effort="quick")
    for name, table in before.items():
        kept = Results(folder)[name].query("station != '007'").reset_index(drop=True)
        pd.testing.assert_frame_equal(kept[list(table)], table, check_dtype=False, obj=name)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "gauges"), [(None, 2), ("e8ef959", 8), ("1cd6931", 2)])
def test_the_chapter_shows_a_users_study_and_the_released(real_data, local, release, gauges):
    folder = real_data / "released" / release / "study" if release else local[0]
    with Kernel() as kernel:
        for name in ("gauges", "stations"):
            notebook = kernel.run(read_notebook(name), {"study": str(folder)}, name)
    (answer,) = (cell for cell in notebook.cells if "front-answer" in cell.metadata.tags)
    text = "".join(output["data"]["text/markdown"] for output in answer.outputs)
    assert f"Over {gauges} rain gauges" in text and "nan" not in text
    assert ("LSTM" in text) == ("moonless" in text) == (release is None)


def test_our_list_names_every_record_with_its_source(real_data):
    entries = read_list(DATA / "gauges.csv", real_data)
    records = {*real_data.glob("stations/*.csv"), *real_data.glob("network/*.gz")}
    listed = {entry.source for entry in entries}
    assert {path.name for path in listed ^ records} == {"stations.csv", "skill_anchors.csv"}
    assert all({"producer", "copy", "region", "country"} <= set(entry.cells) for entry in entries)
    chosen = sample(entries)
    assert {e.region for e in entries if e.id in chosen} == {entry.region for entry in entries}


def test_the_list_is_never_overwritten(tmp_path):
    (tmp_path / "gauges.csv").write_text("id,file\na,bogor\n")
    with pytest.raises(LunarbookError, match="would be lost"):
        run_study(tmp_path / "gauges.csv", tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("station,path\na,a.csv\n", "columns id, file"),
        ("id,file\na,a.csv\na,b.csv\n", "an id of its own"),
        ("id,file\n", "lists no station"),
        ("id,file,name\na,a.csv,Bogor, Java\n", "too many cells"),
    ],
)
def test_a_bad_list_is_explained(tmp_path, text, message):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(LunarbookError, match=message):
        read_list(tmp_path / "list.csv")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_of_words_reads_however_it_was_saved(tmp_path, separator, encoding):
    text = "id|file|name\r\n\r\nsp|são paulo 1.csv|São Paulo 2\r\n".replace("|", separator)
    (tmp_path / "list.csv").write_text(text, encoding)
    (entry,) = read_list(tmp_path / "list.csv")
    assert entry.cells == {"id": "sp", "file": "são paulo 1.csv", "name": "São Paulo 2"}


def test_rows_that_end_in_different_years_are_not_mixed(station_list, finished):
    with pytest.raises(LunarbookError, match="made with end = None"):
        run_study(station_list, finished, only=["007"], effort="quick", end="2005")


def test_predictors_reach_the_outlook(station_list, local, made_up_rain, tmp_path):
    monthly = made_up_rain(18, seed=1).resample("MS").sum().to_period().rename_axis("month")
    monthly.shift(-2).to_csv(file := tmp_path / "foreknown.csv")
    run_study(station_list, tmp_path / "out", only=["007"], tests=["outlook"], predictors=file)
    informed, plain = (Results(one)["outlook"]["skill"][0] for one in (tmp_path / "out", local[0]))
    assert informed > plain + 0.2

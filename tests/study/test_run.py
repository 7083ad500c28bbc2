import json

import pandas as pd
import pytest

from lunarbook import LunarbookError, run_study
from lunarbook.cli import main
from lunarbook.study.results import Results
from lunarbook.study.station_list import read_list


@pytest.fixture(scope="module")
def station_list(made_up_rain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    made_up_rain(12, seed=1).to_csv(folder / "a.csv")
    (made_up_rain(12, seed=2) / 25.4).rename("rain").to_csv(folder / "b.csv")
    made_up_rain(3).to_csv(folder / "short.csv")
    (folder / "stations.csv").write_text(
        "Our gauges\n\nID;File;Name;Lat;Lon;Rain unit\n007;a.csv;=1+1;-6,5;106;\n"
        "short;short.csv\nb;b.csv;;;;inch\nlost;nowhere.csv\n"
    )
    return folder / "stations.csv"


@pytest.fixture(scope="module")
def local(station_list, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, run_study(station_list, folder, effort="quick")


def test_bad_stations_are_reported_and_the_others_finish(local):
    folder, failures = local
    assert "needs 8 years" in failures["short"] and "nowhere.csv" in failures["lost"]
    results = Results(folder)
    assert results["scores"]["station"].unique().tolist() == ["007", "b"]
    gauges = results["gauges"].set_index("station")
    assert gauges.loc["007", ["name", "lat"]].tolist() == ["'=1+1", -6.5]
    assert gauges.loc["b", "yearly_mm"] == pytest.approx(365 * 0.4 * 12, rel=0.1)
    manifest = json.loads((folder / "manifest.json").read_text())
    assert len(set(manifest["records_sha256"].values())) == 4
    assert manifest["settings"]["effort"] == "quick"


def test_the_command_fails_when_a_station_does(station_list, local, tmp_path, capsys):
    assert main(["study", str(station_list), "--effort", "quick", "-o", str(tmp_path)]) == 1
    assert "short: A hindcast needs" in capsys.readouterr().err


def test_a_cluster_gives_the_same_tables(station_list, local, cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / "cache"))
    run_study(station_list, tmp_path, effort="quick", scheduler=cluster.address)
    for path in local[0].iterdir():
        assert (tmp_path / path.name).read_text() == path.read_text()


def test_one_station_alone_gives_its_rows_of_the_whole(station_list, local, tmp_path):
    run_study(station_list, tmp_path, only=["b"], effort="quick")
    whole = Results(local[0])["scores"].query("station == 'b'").reset_index(drop=True)
    pd.testing.assert_frame_equal(Results(tmp_path)["scores"], whole)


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

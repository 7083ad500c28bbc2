import os
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.outlook import indices, load_indices
from lunarbook.reading import fetching

WEEKS = """ Weekly SST data starts week centered on 2Sept1981

                Nino1+2      Nino3        Nino34        Nino4
 Week          SST SSTA     SST SSTA     SST SSTA     SST SSTA
 03JAN2001     23.1-0.4     25.1 0.2     25.7-0.7     27.6-0.9
 10JAN2001     23.6 0.3     25.0-0.5     25.8 {}     27.5-0.8
"""
DIPOLE = """Climatology : 1991-2020
WTIO  : SSTA averaged in [50°E-70°E, 10°S-10°N]

  Year   Month     WTIO      SETIO       DMI
  2000    11      -0.10      -0.20       0.10
  2000    12      -0.55      -0.25      -0.30
"""
PSL = "Date, INDEX  missing value -99.99\n2000-01-01,  1.5\n2000-10-01, 2.5\n2000-11-01,-9999.000\n"
WEEKLY_FILE, DIPOLE_FILE, *PSL_FILES = (url.rpartition("/")[2] for url in indices.ADDRESSES)


def known(table, name, *days):
    return [indices.indices_used(table, pd.Timestamp(day)).loc[name, "value"] for day in days]


def values(table, name):
    return table.rows[table.rows["name"] == name].set_index("known_on")["value"]


@pytest.fixture
def noaa(monkeypatch, tmp_path):
    """The folder that a loopback server offers in place of NOAA's."""
    folder = tmp_path / "published"
    folder.mkdir()
    files = {WEEKLY_FILE: WEEKS.format(0.6), DIPOLE_FILE: DIPOLE} | dict.fromkeys(PSL_FILES, PSL)
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        local = [f"http://127.0.0.1:{server.server_port}/{name}" for name in files]
        monkeypatch.setattr(indices, "ADDRESSES", local)
        monkeypatch.setattr(fetching, "BACKOFF_SECONDS", 0)
        monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_each_value_is_known_only_from_its_publication(noaa):
    table = load_indices("noaa")
    assert known(table, "nino34", "2001-01-09", "2001-01-15", "2001-01-16") == [-0.7, -0.7, 0.6]
    assert known(table, "dmi", "2001-02-28", "2001-03-01") == [0.1, -0.3]
    assert indices.indices_used(table, pd.Timestamp("2001-03-01"))["overdue"].tolist() == [1, 0]


def test_slower_files_fill_only_the_times_that_prompter_ones_do_not_reach(noaa):
    table = load_indices("noaa")
    assert values(table, "dmi").tolist() == [1.5, 2.5, 0.1, -0.3]
    assert known(table, "nino34", "2000-04-25") == [1.5]
    pd.testing.assert_frame_equal(load_indices(noaa).rows, table.rows)  # saved in a folder


def test_a_download_is_kept_for_a_day(noaa, tmp_path):
    assert known(load_indices("noaa"), "nino34", "2001-01-16") == [0.6]
    (noaa / WEEKLY_FILE).write_text(WEEKS.format(0.9))
    assert known(load_indices("noaa"), "nino34", "2001-01-16") == [0.6]
    os.utime(tmp_path / "cache" / "downloads" / WEEKLY_FILE, (0, 0))
    assert known(load_indices("noaa"), "nino34", "2001-01-16") == [0.9]


@pytest.mark.parametrize("reply", [None, "", "<html>Moved</html>", "Down for repairs\nSorry\n"])
def test_one_failed_download_is_named_and_not_kept(noaa, reply, caplog):
    file = noaa / DIPOLE_FILE
    file.unlink() if reply is None else file.write_text(reply)
    assert values(load_indices("noaa"), "dmi").tolist() == [1.5, 2.5]
    assert f"does without {DIPOLE_FILE}" in caplog.text
    file.write_text(DIPOLE, "utf-8")
    assert values(load_indices("noaa"), "dmi").iloc[-1] == -0.3


def test_when_all_downloads_fail_the_way_out_is_named(noaa):
    for file in noaa.iterdir():
        file.unlink()
    with pytest.raises(LunarbookError, match="--indices none"):
        load_indices("noaa")


def test_cpcs_own_weeks_follow_the_monthly_index(real_data):
    weekly = values(load_indices(real_data / "indices" / WEEKLY_FILE), "nino34")
    lines = (real_data / "indices" / WEEKLY_FILE).read_text().splitlines()
    assert weekly.tolist() == [float(line[45:49]) for line in lines[4:]]
    by_month = weekly.groupby((weekly.index - pd.Timedelta(days=6)).strftime("%Y-%m")).mean()
    monthly = pd.read_csv(real_data / "indices" / "indices.csv", index_col="month")["nino34"]
    assert by_month.corr(monthly) > 0.97


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "No such file"),
        ("month,nino34\n2001-01,1\n", "columns month, nino34, dmi"),
        ("month,nino34,dmi\nJanuary,1,0\n", "'January'"),
        ("month,nino34,dmi\n2001-01,1,0\n2001-01-15,1,0\n", "'2001-01-15' is repeated"),
        ("month,nino34,dmi\n2001-01,27.1,0\n", "anomalies"),
        ("month,nino34,dmi\n2001-01,warm,0\n", "warm"),
        ("month,nino34,dmi\n", "anomalies"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(tmp_path, text, reason):
    if text:
        (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(LunarbookError, match=reason):
        load_indices(str(tmp_path / "mine.csv"))


def test_a_folder_without_index_files_says_what_it_may_hold(tmp_path):
    with pytest.raises(LunarbookError, match="wksst9120.for"):
        load_indices(tmp_path)


def test_a_file_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    text = "Indices\n\nMonth;NINO34;DMI\n2001-02;NA;-0,2\n;;\n2001-01;1,5;\n"
    (tmp_path / "a.csv").write_text(text)
    table = load_indices(str(tmp_path / "a.csv"))
    assert values(table, "nino34").to_dict() == {pd.Timestamp("2001-02-10"): 1.5}
    assert values(table, "dmi").to_dict() == {pd.Timestamp("2001-04-29"): -0.2}

import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.outlook import indices, load_indices
from lunarbook.reading import fetching

PUBLISHED = "Date, INDEX  missing value -99.99\n2001-01-01,  {}\n2001-02-01,-9999.000\n"


@pytest.fixture
def noaa(monkeypatch, tmp_path):
    """The folder that a loopback server offers in place of NOAA's."""
    folder = tmp_path / "published"
    folder.mkdir()
    for name, value in zip(indices.NOAA_FILES.values(), (1.5, -0.25), strict=True):
        (folder / name).write_text(PUBLISHED.format(value))
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(indices, "NOAA_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(fetching, "BACKOFF_SECONDS", 0)
        monkeypatch.setenv("LUNARBOOK_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_download_is_kept_for_a_day(noaa, tmp_path):
    np.testing.assert_equal(load_indices("noaa").to_numpy(), [[1.5, -0.25], [np.nan, np.nan]])
    (noaa / "dmi.had.long.csv").write_text(PUBLISHED.format(0.5))
    assert load_indices("noaa")["dmi"]["2001-01"] == -0.25
    os.utime(tmp_path / "cache/downloads/dmi.had.long.csv", (0, 0))
    assert load_indices("noaa")["dmi"]["2001-01"] == 0.5


@pytest.mark.parametrize("reply", [None, "", "<html>Moved</html>", "Down for repairs\nSorry\n"])
def test_a_failed_download_names_the_way_out_and_is_not_kept(noaa, reply):
    file = noaa / "dmi.had.long.csv"
    file.unlink() if reply is None else file.write_text(reply)
    with pytest.raises(LunarbookError, match="--indices none"):
        load_indices("noaa")
    file.write_text(PUBLISHED.format(0.5))
    assert load_indices("noaa")["dmi"]["2001-01"] == 0.5


def test_noaas_own_files_match_the_joined_table(noaa, real_data):
    for name in indices.NOAA_FILES.values():
        shutil.copyfile(real_data / "indices" / name, noaa / name)
    joined = load_indices(str(real_data / "indices/indices.csv"))
    pd.testing.assert_frame_equal(load_indices("noaa")[:"2023-12"], joined[:"2023-12"])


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
        (tmp_path / "indices.csv").write_text(text)
    with pytest.raises(LunarbookError, match=reason):
        load_indices(str(tmp_path / "indices.csv"))


def test_a_file_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Indices\n\nMonth;NINO34;DMI\n2001-01;1,5;\n;;\n2001-02;NA;-0,2\n"
    )
    np.testing.assert_equal(
        load_indices(str(tmp_path / "a.csv")).to_numpy(), [[1.5, np.nan], [np.nan, -0.2]]
    )


def test_a_month_is_known_once_it_has_ended_and_for_three_more():
    table = pd.DataFrame(
        {"nino34": [1, 2], "dmi": 0}, pd.period_range("2001-01", "2001-02", freq="M")
    )
    days = pd.to_datetime(["2001-01-30", "2001-02-27", "2001-02-28", "2001-06-29", "2001-06-30"])
    np.testing.assert_equal(
        indices.known_on(pd.Series(days), table)[:, 0], [np.nan, 1, 2, 2, np.nan]
    )

import shutil
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

import lunarbook
from lunarbook.cli import main
from lunarbook.publishing.chapters import CHAPTERS, NOTEBOOKS


def command(*words):
    return main([str(word) for word in words])


def test_convert_writes_what_python_returns(made_up_file, tmp_path):
    assert command("convert", made_up_file, "-o", tmp_path / "months.csv") == 0
    written = pd.read_csv(tmp_path / "months.csv", parse_dates=["start", "end"])
    assert ",".join(written) == "calendar,label,start,end,days,days_observed,observed_mm,rain_mm"
    pd.testing.assert_frame_equal(written, lunarbook.convert(made_up_file)[written.columns])


def test_convert_loads_no_heavy_library(made_up_file, tmp_path):
    script = (
        "import sys; from lunarbook.cli import main; main(sys.argv[1:]);"
        "print(sorted({'tensorflow', 'matplotlib', 'statsmodels', 'xarray'} & set(sys.modules)))"
    )
    words = [sys.executable, "-c", script, "convert", made_up_file, "-o", tmp_path / "out.csv"]
    assert subprocess.check_output(words, text=True) == "[]\n"


def test_hindcast_writes_the_forecasts_table_and_a_name_stays_text(made_up_file, tmp_path):
    models = ["--model", "harmonic", "--model", "outlook", "--calendar", "hijri"]
    assert command("hindcast", made_up_file, *models, "--name", "=A1", "-o", tmp_path / "f") == 0
    rows = pd.read_csv(tmp_path / "f")
    assert ",".join(rows).startswith(
        "station,calendar,model,origin,lead,start,end,actual_mm,forecast_mm,q05,q10"
    )
    assert rows.groupby("model")["q50"].count().gt(0).tolist() == [False, True]
    assert set(rows["station"]) == {"'=A1"}
    assert set(rows["lead"]) == set(range(1, 25))


def test_outlook_prints_a_table_and_writes_twelve_leads(tmp_path, capsys):
    words = ["outlook", "bogor", "--calendar", "hijri", "--indices", "none", "--threshold", "400"]
    assert command(*words, "-o", tmp_path / "outlook.csv") == 0
    assert "Ramadan" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "outlook.csv")["lead"].tolist() == list(range(1, 13))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["convert", "nowhere.csv"], "no file or folder 'nowhere.csv'"),
        (["convert", "bogor", "--calendar", "lunar"], "Unknown calendar 'lunar'"),
        (["convert", "bogor", "--calendar", "hijri+1"], "daily readings"),
        (["convert", "bogor", "--lat", "north"], "Bad value 'north' for lat"),
        (["hindcast", "bogor", "--effort", "fast"], "'quick', 'standard' or 'full'"),
        (["hindcast", "bogor", "--units", "0"], "Bad value 0 for units"),
        (["hindcast", "bogor", "--model", "prophet"], "Unknown model 'prophet'"),
        (["study", "nowhere.csv"], "No such file"),
        (["build", "nowhere.csv"], "no file or folder"),
    ],
)
def test_bad_input_is_a_plain_message_and_writes_nothing(words, message, tmp_path, capsys):
    assert command(*words, "-o", tmp_path / "out") == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_overwritten(made_up_file, capsys):
    before = made_up_file.read_bytes()
    for station in (made_up_file, made_up_file.parent):
        assert command("convert", station, "-o", made_up_file) == 1
        assert "would be lost" in capsys.readouterr().err
    assert made_up_file.read_bytes() == before


def test_copied_notebooks_do_not_replace_edited_ones(tmp_path):
    assert command("notebooks", "-o", tmp_path) == 0 == command("notebooks", "-o", tmp_path)
    assert {path.stem for path in tmp_path.glob("*.ipynb")} == {*CHAPTERS, "bulletin"}
    (tmp_path / "gru.ipynb").write_text("mine")
    assert command("notebooks", "-o", tmp_path) == 1
    assert (tmp_path / "gru.ipynb").read_text() == "mine"


def test_a_clones_own_notebooks_are_left_as_they_are(tmp_path):
    folder = shutil.copytree(NOTEBOOKS, tmp_path / "notebooks")
    before = sorted(folder.iterdir())
    assert command("notebooks", "-o", folder) == 0
    assert sorted(folder.iterdir()) == before


def test_a_workbook_is_a_real_one_that_reads_back(made_up_file, tmp_path):
    book, options = tmp_path / "months.XLSX", ["--calendar", "gregorian"]
    assert command("convert", made_up_file, *options, "-o", book) == 0
    months = lunarbook.convert(made_up_file, "gregorian")
    written = pd.read_excel(book, engine="openpyxl")
    pd.testing.assert_frame_equal(written, months[written.columns], check_dtype=False)
    pd.testing.assert_frame_equal(lunarbook.convert(book, "gregorian"), months)


def test_a_name_in_a_workbook_is_no_formula(made_up_file, tmp_path):
    book = tmp_path / "past.xlsx"
    words = ["--model", "mean", "--calendar", "gregorian", "--name", "=1+1", "-o", book]
    assert command("hindcast", made_up_file, *words) == 0
    cell = openpyxl.load_workbook(book).active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("name", ["x.xls", "x.ods", "x.nc", "x.csv.gz", "x.json", "x.parquet"])
def test_an_ending_that_promises_another_format_is_refused(name, tmp_path, capsys):
    assert command("convert", "bogor", "-o", tmp_path / name) == 1
    assert "Cannot write a table as" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())

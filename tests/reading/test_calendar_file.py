import pickle

import joblib
import pandas as pd
import pytest

import lunarbook
from lunarbook.rain.calendars import calendar_months
from lunarbook.reading.small_tables import read_calendar


@pytest.fixture
def hijri(made_up_file):
    return lunarbook.convert(made_up_file, "hijri")


@pytest.mark.parametrize(
    ("separator", "spelling", "title"),
    [(",", "%Y-%m-%d", ""), (";", "%d/%m/%Y", "Our months\n\n"), ("\t", "%d %b %Y", "")],
)
def test_a_file_of_hijri_starts_gives_the_hijri_months(
    separator, spelling, title, hijri, made_up_file, tmp_path
):
    starts = hijri[["label", "start"]].rename(columns=str.title)
    path = tmp_path / "my months.csv"
    path.write_text(title + starts.to_csv(sep=separator, date_format=spelling, index=False))
    own = lunarbook.convert(made_up_file, path)
    pd.testing.assert_frame_equal(own, hijri[:-1].assign(calendar="my-months"))


def test_a_file_never_takes_a_built_in_name(tmp_path):
    (path := tmp_path / "hijri.csv").write_text("start\n2020-01-01\n2020-02-01\n")
    assert read_calendar(path) == "own-hijri"


def test_two_files_of_one_name_stay_apart(tmp_path, monkeypatch):
    for day in (3, 5):
        (tmp_path / str(day)).mkdir()
        (tmp_path / f"{day}/own").write_text(f"start\n1995-01-01\n1995-02-0{day}\n")
    calendars = []
    for day in (3, 5):
        monkeypatch.chdir(tmp_path / str(day))
        calendars.append(read_calendar("own"))
    assert [own.starts.iloc[1].day for own in calendars] == [3, 5]


def test_a_calendar_travels_with_its_starts_and_a_key_follows_them(tmp_path):
    (path := tmp_path / "own.csv").write_text("start\n2020-01-01\n2020-02-01\n")
    before = read_calendar(path)
    path.write_text("start\n2020-01-01\n2020-02-03\n")
    after = read_calendar(path)
    assert joblib.hash(before) != joblib.hash(after)
    day = pd.Timestamp("2020-01-05")
    assert calendar_months(pickle.loads(pickle.dumps(after)), day, day)["end"][0].day == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("day\n2020-01-01\n", "header with the columns start"),
        ("start,Start\n2020-01-01,2020-01-02\n", "two columns called 'start'"),
        ("start\n2020-01-01\n", "at least two"),
        ("start\n2020-01-01\n2020-01-01\n", "has 0 days"),
        ("start\n2020-01-01\n2021-01-01\n", "has 366 days"),
        ("start,label\n2020-01-01,Sura\n,Sapar\n2020-03-01,Mulud\n", "'Sapar' has no start"),
        ("start\n2020-01-01\nsoon\n", "soon"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, message, tmp_path):
    (path := tmp_path / "own.csv").write_text(text)
    with pytest.raises(lunarbook.LunarbookError, match=message):
        read_calendar(path)

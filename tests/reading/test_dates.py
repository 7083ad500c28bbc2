"""Centuries, days of the year, periods and languages."""

from datetime import date

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading.dates import read_days

THIS_YEAR = date.today().year


def days(spelling, first, count=40, amount=3):
    return "".join(f"{day:{spelling}},{amount}\n" for day in pd.date_range(first, periods=count))


@pytest.mark.parametrize("filler", ["", "0", "-999"])
@pytest.mark.parametrize(
    ("header", "spelling"), [("date", "%d/%m/%y"), ("year,month,day", "%y,%m,%d")]
)
def test_rows_kept_ready_for_the_future_do_not_move_the_century(read, filler, header, spelling):
    ready = days(spelling, f"{THIS_YEAR + 2}-01-01", amount=filler)
    station = read(f"{header},rain\n" + days(spelling, "2018-01-01") + ready)
    assert station.record["start"][0] == pd.Timestamp("2018-01-01")
    assert f"read as 2018 to {THIS_YEAR + 2}" in " ".join(station.notes)


@pytest.mark.parametrize(("written", "first"), [("1999", 1899), ("2019", 1919), ("1963", 2020)])
def test_the_year_option_gives_the_century_or_the_buddhist_era(read, written, first):
    text = "date,rain\n" + days("%d/%m/%y", f"{written}-12-20")
    record = read(text, year=first).record
    assert record["start"].tolist() == pd.date_range(f"{first}-12-20", periods=40).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "date,rain\n13/01/2564,3\n14/01/2564,0",
        "date,rain\n2564-01-30,0\n2564-01-31,3",
        "year,month,rain\n1442,1,30\n1442,2,50",
        "year,Jan,Feb,Mar\n2564,30,50,70",
        "date,rain\n2020-01-13,3\n0202-01-14,1",
    ],
)
def test_a_year_out_of_range_is_refused_as_such(read, text):
    with pytest.raises(LunarbookError, match=r"the year \d+ .* is outside 1700 to 2300"):
        read(text)


@pytest.mark.parametrize("spare", [None, "", "-99.9", "0"])
@pytest.mark.parametrize("spare_day", [60, 366])
def test_days_of_the_year_however_the_spare_day_is_kept(read, made_up_rain, spare, spare_day):
    rain, rows = made_up_rain(3) + 0.5, []
    for year, own in rain.groupby(rain.index.year):
        cells = own.round(1).tolist()
        if len(cells) == 365:
            cells.insert(spare_day - 1, spare)
        rows += [f"{year},{n},{cell}\n" for n, cell in enumerate(cells, 1) if cell is not None]
    record = read("year,doy,rain\n" + "".join(rows)).record
    assert record["start"].tolist() == rain.index.tolist()
    assert record["rain_mm"].tolist() == pytest.approx(rain.tolist())


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Tahun,Bulan,Dasarian", "2020,2,Dasarian {n}"),
        ("Tahun,Bulan,Periode", "2020,Februari,Das. {roman}"),
        ("Tahun,Bulan,Ke", "2020,2,Dasarian ke-{n}"),
        ("Year,Month,Dekad", "2020,Feb,D{n}"),
        ("Year,Month,Period", "2020,Feb,{span}"),
        ("Tahun,Bulan", "2020,Februari {roman}"),
        ("Bulan,Dasarian", "Feb 2020,{n}"),
        ("Tahun,Dasarian", "2020,Dasarian {serial}"),
        ("Tahun,Dasarian", "2020,Feb {roman}"),
        ("Tahun,Bulan,Dasarian", "2020,2,{serial}"),
        ("Periode", "Dasarian {roman} Februari 2020"),
        ("Date", "2020-02-D{n}"),
    ],
)
def test_ten_day_periods_in_words(read, amounts, header, row):
    names = zip((1, 2, 3), ("I", "II", "III"), ("1-10", "11-20", "21-29"), strict=True)
    rows = [row.format(n=n, roman=r, span=s, serial=n + 3) + f",{n}" for n, r, s in names]
    assert amounts(read("\n".join([f"{header},CH", *rows]))) == {
        "2020-02-01/02-10": 1,
        "2020-02-11/02-20": 2,
        "2020-02-21/02-29": 3,
    }


def test_a_year_in_the_files_name_gives_the_century(read):
    text = "date,rain\n" + days("%d/%m/%y", "1925-01-01")
    assert read(text, "rain_1925.csv").record["start"][0].year == 1925
    assert read(text, "gauge_1987.csv").record["start"][0].year == 2025


def test_five_day_totals(read):
    rows = "".join(f"2021-02-{day:02},9\n" for day in range(1, 27, 5))
    assert read("date,rain\n" + rows).record["days_observed"].tolist() == [5, 5, 5, 5, 5, 3]


def test_months_in_other_languages():
    cells = ["13 de agosto de 2020", "13 août 2020", "13. August 2020", "13 Ağustos 2020"]
    cells += ["13 августа 2020", "13 Ogos 2020", "13 สิงหาคม 2020", "13-ago-2020"]
    assert set(read_days(cells)) == {pd.Timestamp("2020-08-13")}
    with pytest.raises(LunarbookError, match="'today' is not a date"):
        read_days(["today", *["2020-01-01"] * 300])


@pytest.mark.parametrize("slip", [THIS_YEAR + 2, THIS_YEAR + 20])
def test_rain_after_the_end_does_not_move_the_century(read, slip):
    text = "date,rain\n" + days("%d/%m/%y", "2018-01-01") + days("%d/%m/%y", f"{slip}-01-13", 1)
    with pytest.raises(LunarbookError, match="start in 1918, or in 2018.*--year"):
        read(text, end=2018)
    record = read(text, end=2018, year=2018).record
    assert record["start"].tolist() == pd.date_range("2018", periods=40).tolist()


def test_a_total_with_two_digit_years_may_end_in_the_next_century(read, amounts):
    text = "start,end,rain\n20/11/99,19/12/99,50\n20/12/99,19/01/00,60\n"
    assert amounts(read(text, date_order="dmy"))["1999-12-20/01-19"] == 60

"""Users say what their file is, and each piece of advice, once followed, reads it."""

import calendar
import re

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station

NAMES = list(calendar.month_abbr[1:])


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(2)


def refusal(read, *arguments, **options):
    """The message, which must offer none of the options that were given."""
    with pytest.raises(LunarbookError) as error:
        read(*arguments, **options)
    offered = re.findall(r"(\w+) \(--", str(error.value))
    assert not set(offered) & set(options), error.value
    return str(error.value)


def total(station):
    return pytest.approx(station.record["rain_mm"].sum())


@pytest.mark.parametrize("spelling", ["%H%M UTC", "%H", "%Hh", "%H:%M:%S", "%I %p", "%H.%M WIB"])
def test_a_column_of_times_is_found_and_read(read, spelling):
    hours = pd.date_range("2021-01-01", periods=72, freq="h")
    rows = [f"{t:%F};{t:{spelling}};{t.hour % 5};{20 + n / 7:.1f}" for n, t in enumerate(hours)]
    text = "\n".join(["date;wann;rain;warmth", *rows])
    assert "'wann', tells them apart" in (message := refusal(read, text))
    assert "time_column (--time-column) to 2" in message
    for column in ("2", "Wann"):
        assert read(text, time_column=column).record["rain_mm"].tolist() == [46, 46, 46]


@pytest.fixture
def two_places(rain):
    days = rain[:60].rename_axis("ds")
    places = pd.concat({"Sukareka": days, "Margarupa": 2 * days}, names=["wilayah"])
    return places.swaplevel().to_csv()


def test_advice_leads_step_by_step_to_a_column_of_stations(read, rain, two_places):
    message = refusal(read, two_places)
    assert re.search(r"1  'ds' +'1990-01-01'\n +2  'wilayah' +'Sukareka'", message)
    assert "--date-column" in message and "--rain-column" not in message
    options = {"date_column": "ds"}
    assert "(--station-column) to 2 and gauge" in refusal(read, two_places, **options)
    assert "(--station-column) to 2" in refusal(read, two_places, gauge="Margarupa", **options)
    options["station_column"] = "wilayah"
    assert "2 stations here" in refusal(read, two_places, **options)
    assert "has 'Sukareka', 'Margarupa'" in refusal(read, two_places, gauge="Marga", **options)
    for more in ({}, {"date_column": "1", "rain_column": "3"}):
        station = read(two_places, gauge="margarupa", **options | more)
        assert (station.name, total(station)) == ("Margarupa", 2 * rain[:60].sum())


@pytest.mark.parametrize("name", ["date_column", "rain_column", "time_column", "station_column"])
def test_a_misspelt_column_is_named(read, rain, name):
    assert "called 'nowhere'" in refusal(read, rain[:9].to_csv(), **{name: "nowhere"})


def test_columns_by_number_keep_the_unit_that_the_file_states(read):
    for top in ("Tag;Regen (cm)\n", "Rain in cm\n\n", "Tag;Regen\n;cm\n"):
        station = read(f"{top}2020-01-13;1,5\n", date_column="1", rain_column="2")
        assert total(station) == 15


def test_a_range_of_cells(read, workbook, rain):
    rows = [["Notes", None, "date", "rain", None, "date", "rain"]]
    rows += [["x", None, f"{day:%F}", mm, None, f"{day:%F}", 3] for day, mm in rain[:20].items()]
    rows += [[None, None, "2001-01-01", "oops"]]
    path = workbook({"a": [["Title"], *rows]})
    for cells in ("C2:D22", "$c$1:$d$22"):
        assert total(read_station(path, cells=cells)) == rain[:20].sum()
    assert total(read_station(path, cells="F:G")) == 60
    assert "Row 23: 'oops'" in refusal(read_station, path, cells="C2:D99")
    assert "empty in the cells" in refusal(read_station, path, cells="X1:Z9")
    assert total(read("a;b\n1;2\nday;rain\n2020-01-01;4\n2020-01-02;x y", cells="3:4")) == 4
    with pytest.raises(LunarbookError, match="D8:Z374"):
        read_station(path, cells="C2")


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("heading", ["Nama Stasiun", "Wilayah"])
def test_stations_by_months_take_the_year_from_the_files_name(read, count, heading):
    rows = [f"{n},P{n},{','.join([str(100 + n)] * 12)},9" for n in range(1, count + 1)]
    text = "\n".join([f"No,{heading},{','.join(NAMES)},Total", *rows])
    options = {}
    if heading == "Wilayah" and count == 3:
        assert "--station-column" in refusal(read, text, "rain_2022.csv")
    if heading == "Wilayah":
        options["station_column"] = "2"
    assert f"{count} stations" in refusal(read, text, "rain_2022.csv", **options)
    record = read(text, "rain_2022.csv", gauge="P2", **options).record
    assert record["start"].tolist() == pd.date_range("2022", periods=12, freq="MS").tolist()
    assert set(record["rain_mm"]) == {102}
    assert "--year" in refusal(read, text, gauge="P2", **options)


def days_of(rain):
    return [["date", "rain_mm"], *([f"{day:%F}", mm] for day, mm in rain.items())]


SUMMARIES = {
    "water year": [["Year", *NAMES[9:], *NAMES[:9]], [1990, *[100] * 12]],
    "words": [["Year", *NAMES], [1990, "see days", *[100] * 11]],
    "no year": [["Month", "Dekad", "Rain"], ["Jan", "I", 20], ["Jan", "II", 30]],
    "two columns": [["Year", "Month", "Rain A", "Rain B"], [1990, 1, 20, 30]],
    "two blocks": [["Year", *NAMES], [1990, *[100] * 12], ["Year", *NAMES], [1990, *[40] * 12]],
}


@pytest.mark.parametrize("kind", SUMMARIES)
def test_a_summary_does_not_block_the_daily_sheets(workbook, rain, kind):
    sheets = {"Rekap": SUMMARIES[kind], "Days": days_of(rain["1990"])}
    station = read_station(workbook(sheets))
    assert total(station) == rain["1990"].sum()
    assert re.search("left out.*Rekap", " ".join(station.notes))
    with pytest.raises(LunarbookError, match="Rekap"):
        read_station(workbook({"Rekap": SUMMARIES[kind]}))


@pytest.mark.parametrize(
    "rows",
    [
        [["date", "rain"], ["1991-01-01", "1o"]],
        [["Day", *NAMES[::-1]], *([day, *[1] * 12] for day in range(1, 29))],
        [["Year", *NAMES], [1985, "1o", *[100] * 11]],
    ],
    ids=["days", "grid of days", "totals of another year"],
)
def test_a_fault_in_readings_that_the_record_would_use_still_stops_it(workbook, rain, rows):
    with pytest.raises(LunarbookError, match="Other"):
        read_station(workbook({"Other": rows, "Days": days_of(rain["1990"])}))


@pytest.mark.parametrize(
    "text",
    [
        "year,month,rain\n1393,1,30\n1393,2,50",
        "date,rain\n1393/02/31,3\n1393/03/01,0",
        "date,rain\n29/08/1442,3\n01/09/1442,0",
        "Year,Farvardin,Ordibehesht,Khordad\n1393,30,50,7\n1394,20,10,5",
        "Month,1440,1441,1442\nMuharram,30,50,70",
    ],
)
def test_persian_and_hijri_years_are_refused_as_such(read, text):
    message = refusal(read, text)
    assert "Persian or Hijri" in message and "Buddhist" not in message


def test_a_missing_file_says_where_it_was_sought(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert str(tmp_path / "rain.csv") in refusal(read_station, "rain.csv")


END = "1991-08-25"
LATER_ROWS = {
    "sound": lambda later: later.to_csv(header=False),
    "typed amount": lambda later: "1991-08-26,1o.5\n1991-08-27,-\n",
    "typed dates": lambda later: "1991-08-26,1\n1991-0827,4\n19991-08-28,2\n1991-09-31,3\n",
    "tenths": lambda later: (100 * later).round().to_csv(header=False),
    "codes": lambda later: (0 * later + 99).to_csv(header=False),
    "marks": lambda later: '1991-08-26,"1,5"\n1991-08-27,1.234\n1991-08-28,3,5\n',
    "unit": lambda later: "1991-08-26,2 inch\n",
    "quote": lambda later: '1991-08-26,"1\n' + later[1:].to_csv(header=False),
    "hours": lambda later: "".join(f"1991-08-26 {hour:02}:00,1\n" for hour in range(24)),
    "station": lambda later: "station,date,rain\nA,1991-09-01,1\nB,1991-09-01,2\n",
}


@pytest.mark.parametrize(
    ("kind", "is_log"), [*((kind, False) for kind in LATER_ROWS), ("sound", True)]
)
def test_rows_after_the_end_change_nothing(read, rain, kind, is_log):
    rain = rain.rename("rain")[(rain > 0) | (not is_log)]["1991-06":]
    options = {"end": END} | ({"dry_codes": "blank"} if is_log else {})
    cut = rain[:END].to_csv()
    whole = cut + LATER_ROWS[kind](rain["1991-08-26":])
    pd.testing.assert_frame_equal(read(whole, **options).record, read(cut, **options).record)


def test_later_cells_of_a_series_a_grid_or_a_sheet_change_nothing(workbook, rain):
    typed = rain.astype(object)
    typed["1991-09-03"] = "1o.5"
    assert total(read_station(typed, end=END)) == rain[:END].sum()
    months = [["Year", *NAMES], [1990, *[100] * 12], [1991, *[50] * 7, "1o", -3, *[50] * 3]]
    sheets = {"a": months, "1992": [["Day", *NAMES[::-1]], *([d, 1] for d in range(1, 29))]}
    assert total(read_station(workbook(sheets), end=END)) == 1550
    assert "start later" in refusal(read_station, rain, end="1989")


def test_later_dates_in_another_order_change_nothing(read, rain):
    cut = rain["1990-01":"1990-02"].to_csv(date_format="%d/%m/%Y")
    whole = cut + rain["1991"].to_csv(date_format="%m/%d/%Y", header=False)
    assert total(read(whole, end="1990-02")) == rain["1990-01":"1990-02"].sum()


@pytest.mark.parametrize("spell", [lambda m: 100 * (m // 60) + m % 60, lambda m: m / 1440])
def test_times_as_loggers_and_spreadsheets_write_them(read, spell):
    rows = [f"2021-01-0{day},{spell(m)},0.5" for day in (1, 2) for m in range(0, 1440, 10)]
    text = "\n".join(["date,t,rain_mm", *rows])
    assert read(text, time_column="t").record["rain_mm"].tolist() == [72, 72]
    assert "called 'jam'" in refusal(read, text, time_column="jam")


def test_parts_of_a_date_in_the_wrong_order_are_refused(read, rain):
    text = "j,m,a,p\n" + "".join(f"{day:%d,%m},15,{mm}\n" for day, mm in rain[:90].items())
    assert "YEAR,MONTH,DAY" in refusal(read, text, date_column="1,2,3", rain_column="4")
    assert total(read(text, date_column="3,2,1", rain_column="4")) == rain[:90].sum()
    assert "no column 9" in refusal(read, text, date_column="9,2,1", rain_column="4")


def test_choosing_a_kind_of_reading_joins_no_two_stations(read, rain):
    rows = [f"X{day.year},{day:%F},RR,{mm}" for day, mm in rain.items()]
    text = "\n".join(["station,date,kind,rain", *rows])
    assert "2 stations" in refusal(read, text, station_column="kind", gauge="RR")
    renamed = read(text.replace("RR", "K7"), station_column="kind", gauge="K7")
    assert total(renamed) == rain.sum()


def test_a_rounded_list_of_the_wettest_days_adds_nothing(workbook, rain):
    sheets = {"Top": days_of(rain.nlargest(10).sort_index().round()), "Days": days_of(rain)}
    assert total(read_station(workbook(sheets))) == rain.sum()
    sheets["Top"][1][1] += 2
    assert "two amounts" in refusal(read_station, workbook(sheets))

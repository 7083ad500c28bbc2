"""Plain tables, as people type and save them."""

import csv
import io
from datetime import date, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lunarbook.errors import LunarbookError
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station

TWO_DAYS = {"2020-01-13": 1.5, "2020-01-14": 0}
reuses_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def column(*cells, name="rain_mm"):
    days = pd.date_range("2020-01-01", periods=len(cells))
    return f"date;{name}\n" + "".join(f"{d:%F};{c}\n" for d, c in zip(days, cells, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "date,rain\r2020-01-13,1.5\r2020-01-14,0",
        "sep=;\nTANGGAL;CURAH HUJAN (MM)\n13/01/2020;1,5\n\n;\n14/01/2020;0\nJumlah;1,5\n",
        'Rainfall, by date\nDate:,2021-05-05\n\nRain , Date\n"1,5", 1/13/2020\n0, 1/14/2020',
        "date   rain\n2020-01-13   1.5\n2020-01-14   0\n",
        "| Date | Rain |\n|---|---|\n| 2020-01-13 | 1.5 |\n| 2020-01-14 | 0 |\n",
        "Tgl\tCH\n13 Januari 2020\t1.5 mm\nSelasa, 14 Januari 2020\tTTU\n",
        'Day,Precipitation\n"Monday, January 13th, 2020",1.5e0\n"Jan 14, 2020",T\n',
        "date,rain\n13-Jan-20,1.5\n14-Jan-20,0\n",
        "date,rain\n43843,１.５\n43844,0\n",
        "date,rain\n20200114,0\n20200113,1.5\n20200113,1.50\n",
        "date,rain\n2020-01-13 07:00:00+07:00,1.5\n2020-01-14 7:30 AM,0\n",
        "date,time,rain\n2020-01-13,07:00,1.5\n2020-01-14,07:10,0\n",
        "Tahun,Bulan,Tanggal,Hujan\n2020,Januari,13,1.5\n,,14,0\n",
        "yyyy,mm,dd,rain\n2020.0,1.0,13.0,1.5\n2020.0,1.0,14.0,0\n",
        "Month,Day,Rain\nJan 2020,13,1.5\n,14,0\n",
        "Hari,Tanggal,Hujan,Hari hujan\nSenin,13.01.2020,1.5,1\nSelasa,14.01.2020,0,0\n",
        "date,rain\n,cm\n2020-01-13,0.15\n2020-01-14,0\n",
        "Rainfall in centimetres\ndate,rain\n2020-01-13,0.15\n2020-01-14,0\n",
        "date,rain (0.1 mm)\n2020-01-13,15\n2020-01-14,0\n",
        "date,rain\n2020-01-13,1.5\nrain,tmax,date\n0,31,2020-01-14\n",
        'date,rain,remark\n2020-01-13,1.5,"two\nlines"\n2020-01-14,0,heavy rain\n',
        'date,rain,remark\n2020-01-13,1.5,"wet\n2020-01-14,0,\n',
        "date,rain,remark\n2020-01-13,1.5,Rain\n2020-01-14,0,Day\n",
        "Year,Month,Day,Rain,Weather\n2020,Jan,13,1.5,Rain\n2020,Jan,14,0,Rain\n",
        "Date,Rainfall,RainToday\n2020-01-13,1.5,Yes\n2020-01-14,0,No\n",
        "date,rain\n2020-01-13,1.5\n2020-01-14,0\ndate,tmax\n2020-01-15,31\n",
        "Rain in cm\ndate,rain\n2020-01-14,0\ndate,rain\n2020-01-13,0.15\n",
        "Rain gauge, 920 meter\nRain rim: 120 cm\ndate,rain\n2020-01-13,1.5\n2020-01-14,0\n",
        "No,Date,Tmax,Rain\n(1),(2),(3),(4)\n1,2020-01-13,30,1.5\n2,2020-01-14,31,0\n",
        "Pos Hujan,Tanggal,Hujan Stasiun Contoh\n7,2020-01-13,1.5\n7,2020-01-14,0\n",
        "date,sun,rain\nday,hours,mm\n2020-01-13,3,1.5\n2020-01-14,9,0\n",
        "month,day,rain,unit,id,year\n1,13,1.5,MM,1975,2020\nJan,14,0,MM,1976,2020\n",
        "date,rain\n,0.1 mm\n2020-01-13,15\n2020-01-14,0\n",
        'year,month,day,rain\n"2,020",1,13,1.5\n"2,020",1,14,0\n',
        "M = no rain reading\nHeaviest rain per hour\ndate,rain\n2020-01-13,1.5\n2020-01-14,0\n",
        "Legend: - = no rain\ndate,rain\n2020-01-13,1.5\n2020-01-14,–\n",
    ],
)
def test_spellings_of_one_table(read, amounts, text):
    assert amounts(read(text)) == TWO_DAYS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, amounts, encoding):
    text = "Día\tPrecipitación\n13/01/2020\t1,5\n14/01/2020\t—\n".encode(encoding)
    station = read(text, date_column="día", rain_column="Precipitación", dry_codes="-")
    assert amounts(station) == TWO_DAYS


@reuses_folder
@given(
    first=st.dates(date(1930, 1, 1), date(2024, 1, 1)),
    tenths=st.lists(st.none() | st.integers(0, 900), min_size=45, max_size=70).filter(any),
    spelling=st.sampled_from(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%d %b %Y"]
    ),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    backwards=st.booleans(),
)
def test_any_saving_gives_the_same_days(
    read, amounts, first, tenths, spelling, separator, mark, backwards
):
    days = {first + timedelta(n): value for n, value in enumerate(tenths)}
    rows = [
        [day.strftime(spelling), "" if value is None else str(value / 10).replace(".", mark)]
        for day, value in days.items()
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [["Date", "Rain"], *rows[:: -1 if backwards else 1]]
    )
    assert amounts(read(text.getvalue(), missing_codes="blank", rain_unit="mm")) == {
        str(day): value / 10 for day, value in days.items() if value is not None
    }


CELLS = "date rain year month day hour start end Jan Feb Mar é - "
CELLS += "1 15 28 2020 2020-01-13 1/2/20 1,5 99999 0:00"


@settings(reuses_folder, max_examples=100)
@given(
    st.lists(st.lists(st.sampled_from(["", *CELLS.split()]), max_size=5), max_size=5),
    st.integers(0, 3),
)
def test_any_cells_are_read_or_refused(read, rows, header):
    headers = ["date;rain", "year;month;day;rain", "start;end;rain", "year;Jan;Feb;Mar"]
    try:
        record = read("\n".join([headers[header], *map(";".join, rows)])).record
    except LunarbookError:
        return
    assert (record["rain_mm"] >= 0).all() and record["start"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("text", "asks", "options", "expected"),
    [
        (
            "date,rain\n01/02/2020,1\n01/03/2020,2",
            "date_order",
            {"date_order": "mdy"},
            {"2020-01-02": 1},
        ),
        (column("-", 0, 4), "dry_codes", {"dry_codes": "dash"}, {"2020-01-01": 0}),
        (column(-1, 3), "missing_codes", {"missing_codes": "-1.0"}, {"2020-01-02": 3}),
        (column("broken", 3), "missing_codes", {"missing_codes": "Broken"}, {"2020-01-02": 3}),
        (column("1,234", 3), "decimal_mark", {"decimal_mark": "comma"}, {"2020-01-01": 1.234}),
        (
            column(*[0.25] * 12, name="rain"),
            "rain_unit",
            {"rain_unit": "inch"},
            {"2020-01-01": 6.35},
        ),
        (column(25, 3, name="PRCP"), "rain_unit", {"rain_unit": "0.1mm"}, {"2020-01-01": 2.5}),
        (
            "date,rain a,rain b\n2020-01-01,1,2",
            "rain_column",
            {"rain_column": "Rain B"},
            {"2020-01-01": 2},
        ),
        (
            "date,rain,\n,A,B\n2020-01-01,1,2",
            "rain_column",
            {"rain_column": "3"},
            {"2020-01-01": 2},
        ),
        ("date,tmax\n2020-01-01,31", "rain_column", {"rain_column": "tmax"}, {"2020-01-01": 31}),
        (
            "2020-01-01,4\n2020-01-02,0",
            "date_column",
            {"date_column": "1", "rain_column": "2"},
            {"2020-01-01": 4},
        ),
        (
            "Jahr;Monat;Tag;Regen\n2020;1;5;7",
            "rain_column",
            {"date_column": "Jahr,Monat,Tag", "rain_column": "Regen"},
            {"2020-01-05": 7},
        ),
        (
            "station,date,rain\nA,2020-01-01,1\nB,2020-01-02,2",
            "gauge",
            {"gauge": "b"},
            {"2020-01-02": 2},
        ),
    ],
)
def test_what_is_open_is_asked_and_then_settled(read, amounts, text, asks, options, expected):
    with pytest.raises(LunarbookError, match=rf"{asks} \(--{asks.replace('_', '-')}\)"):
        read(text)
    assert expected.items() <= amounts(read(text, **options)).items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("date,rain\n", "no rows with a date"),
        (column("", ""), "no readings"),
        (column(1, -2.5), "Row 3: '-2.5' is negative"),
        (column("inf"), "'inf' is not an amount"),
        (column("=1+1"), "is not an amount"),
        ("date,rain\n2020-01-13,1\n2020-01-13,2\n", "2020-01-13 has two amounts"),
        ("date,rain\n2020-01-13,1\n2020-02-30,2\n", "Row 3: '2020-02-30'"),
        ("date,rain\n13/01/2020,1\n01/14/2020,2\n", "date_order"),
        ("date,rain\n2020-01-13,1\n2020-01-14,12,5\n", "Row 3 has 3 cells under 2 names"),
        ("date,rain,note\n2020-01-13,0,\n2020-01-14,12,5\n", "Row 3 .* decimal comma"),
        ("date,rain,x,y\n2020-01-13,0,7,\n2020-01-14,12,5,7,\n", "Row 3 .* decimal comma"),
        (
            "date,rain\n"
            + "".join(f"{d:%F},5\n" for d in pd.date_range("2020", "2021", freq="3D")),
            "3 days apart",
        ),
        ("<table><tr><td>date</td></tr></table>", "web page"),
        ("date rain tmax\n2020-01-13 1 30\n2020-01-14 31\n", "Row 3 has 2 cells"),
        ('date,rain\n2020-01-13,"1,5\n2020-01-14,2\n', "Row 2 has 3 cells"),
        ("date,rain\n" + "".join(f"2020-01-{d:02},5\n" for d in range(2, 31, 7)), "7 days apart"),
        (
            "start,end,rain\n2020-01-01,2020-01-10,5\n2020-01-10,2020-01-20,5",
            "both cover 2020-01-10",
        ),
        ("start,end,rain\n2020-01-10,2020-01-01,5\n", "do not fit"),
        ("date,rain\n2020-01-13,1\n" + ",2\n" * 23, "no date are 23 of 24"),
        ("date,rain\n" + "".join(f"{y}-01-01,900\n" for y in range(2001, 2008)), "365 days apart"),
        (
            "date,rain\n" + "".join(f"2020-0{m}-01,90\n" for m in range(1, 9)) + "2020-08-02,0",
            "mixed",
        ),
        ("date,rain\nJan-13,1\nJan-14,0\nJan-15,0\n", "Add the year"),
        ("PK\x03\x04 not a zip", "Cannot read"),
        (b"\xd0\xcf\x11\xe0 not a workbook", "as a workbook"),
        (bytes(range(256)) * 9, "gauge.csv"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(LunarbookError, match=message):
        read(text)


@pytest.mark.parametrize("name", ["bogorr", "", "a\0b", "x" * 5000])
def test_no_other_station_stands_in(name):
    with pytest.raises(LunarbookError, match="no file or folder"):
        read_station(name)


@pytest.mark.parametrize(
    "code",
    ["-999", "-99.9", "-9999.0", "9999", "9,999", "999", "999.9", "32767", "1e20", "NA", "#N/A"],
)
def test_codes_never_become_rain_and_are_counted(read, amounts, code):
    station = read(column(2, code, 0))
    assert amounts(station) == {"2020-01-01": 2, "2020-01-03": 0}
    assert station.notes[-1].endswith(("read as no reading: 1.", "left out: 1."))


def test_rows_left_out_are_counted(read):
    notes = read("date,rain\n2020-01-13,1\n2020-01-13,1\n,4\n2020-02-30,\nTotal,6\n").notes
    assert set(notes) >= {
        "Amounts with no date, left out: 1.",
        "Empty entries for days that do not exist, left out: 1.",
        "Rows of notes or summaries, left out: 1.",
        "Repeated dates that agree, counted once: 1.",
    }


MONTHLY = {"2020-01-01/01-31": 310, "2020-02-01/02-29": 58}
TEN_DAY = {"2020-02-01/02-10": 1, "2020-02-11/02-20": 2, "2020-02-21/02-29": 3}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("month,rain\n2020-01,310\n2020-02,58", MONTHLY),
        ("Bulan,Hujan\nJan-20,310\nFeb-20,58", MONTHLY),
        ("year,month,rain\n2020,1,310\n2020,2,58", MONTHLY),
        ("date,rain\n2020-01-01,310\n2020-02-01,58", MONTHLY),
        ("date,rain\n31/01/2020,310\n29/02/2020,58", MONTHLY),
        ("date,rain (mm/day)\n202001,10\n202002,2", MONTHLY),
        ("No,Year,Jan,Feb,Mar,Annual\n1,2020,310,58,,368\n,Mean,310,58,,", MONTHLY),
        ("Year,1,2,3,4,5,6,7,8,9,10,11,12\n2020,310,58", MONTHLY),
        ("date,rain\n2020-02-01,1\n2020-02-11,2\n2020-02-21,3", TEN_DAY),
        ("date,rain\n2020-02-10,1\n2020-02-20,2\n2020-02-29,3", TEN_DAY),
        ("Tahun,Bulan,Dasarian,CH\n2020,Feb,I,1\n,,II,2\n,,III,3", TEN_DAY),
        ("year,dekad,rain\n2020,4,1\n2020,5,2\n2020,6,3", TEN_DAY),
    ],
)
def test_totals(read, amounts, text, expected):
    assert amounts(read(text)) == expected


def test_first_of_the_month_dates_need_no_order_after_a_year(read):
    rows = "".join(f"{day:%d/%m/%Y},50\n" for day in pd.date_range("2020", periods=24, freq="MS"))
    assert read("date,rain\n" + rows).record["days_observed"].sum() == 366 + 365


@pytest.mark.parametrize(
    ("header", "row", "total"),
    [
        ("time,rain", "{0:%Y-%m-%dT%H:%M},0.5", 12),
        ("date,time,rain", "{0:%d/%m/%Y,%I:%M %p},0.5", 12),
        ("year,month,day,hour,rain", "{0:%Y,%m,%d},{1},0.5", 12),
        ("date,hour,rain", "{0:%Y-%m-%d},{1}00,0.5", 12),
        ("waktu,hujan", "{0:%d/%m/%Y %H.%M},0.5", 12),
        ("time,rain (mm/day)", "{0},6", 6),
    ],
)
def test_hours_are_summed_to_whole_days(read, amounts, header, row, total):
    hours = pd.date_range("2020-01-13", periods=60, freq="h")
    station = read("\n".join([header, *(row.format(hour, hour.hour + 1) for hour in hours)]))
    assert amounts(station) == {"2020-01-13": total, "2020-01-14": total}
    assert "Readings on days without a full set, left out: 12." in station.notes


def test_the_day_when_clocks_go_back_is_left_out(read, amounts):
    hours = pd.date_range("2020-10-24", periods=49, freq="h", tz="Europe/Berlin")
    rows = "".join(f"{hour.isoformat()},{n % 2}\n" for n, hour in enumerate(hours))
    assert amounts(read("time,rain\n" + rows)) == {"2020-10-24": 12}


def test_dates_that_a_spreadsheet_swapped_are_put_back(workbook, amounts):
    days = pd.date_range("2020-01-01", "2020-03-31")
    cells = [datetime(d.year, d.day, d.month) if d.day <= 12 else f"{d:%d-%m-%Y}" for d in days]
    path = workbook({"data": [["Tanggal", "RR (mm)"], *zip(cells, range(91), strict=True)]})
    assert amounts(read_station(path)) == {f"{day:%F}": n for n, day in enumerate(days)}


def test_bundled_stations_carry_their_credit_and_copies():
    bogor = read_station("Bogor")
    assert (bogor.name, bogor.lat) == ("Bogor (Citeko)", -6.7) and "BMKG" in bogor.notes[0]
    months = to_months(bogor.record, "gregorian")
    copies = ["September 2000", "May 2001", "March 2006", "August 2008"]
    assert months.loc[months["copied"], "label"].tolist() == copies


def test_dates_typed_without_separators(read, amounts):
    assert amounts(read("tanggal;rr\n19012012;4\n20012012;5\n")) == {
        "2012-01-19": 4,
        "2012-01-20": 5,
    }


def test_a_csv_that_a_spreadsheet_put_in_one_column(workbook, amounts):
    sheets = {
        "a": [["date,rain"], ["2020-01-01,3.5"], [], ["2020-01-02,0"]],
        "b": [["Rain by date"]],
    }
    assert amounts(read_station(workbook(sheets))) == {"2020-01-01": 3.5, "2020-01-02": 0}


def test_hours_and_days_in_one_file_join_where_they_agree(read, amounts):
    hours = "".join(f"2020-01-0{day}T{hour:02}:00,0.1\n" for day in (3, 4) for hour in range(24))
    text = f"time,rain\n{hours}\ntime,rain\n2020-01-01,7\n2020-01-02,0\n2020-01-03,"
    assert list(amounts(read(text + "2.5")).values()) == [7, 0, 2.5, 2.4]
    with pytest.raises(LunarbookError, match="2020-01-03 has two amounts"):
        read(text + "9")

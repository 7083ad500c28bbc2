"""Tables whose amounts are dated by both their row and their column."""

import calendar
from datetime import date

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station

NAMES = list(calendar.month_abbr[1:])
MONTHS, YEARS, PARTS = range(1, 13), (2003, 2004), ("I", "II", "III")


def grid(year, *title, filler="-"):
    """Each day holds ten times its month, plus a tenth of its number."""
    lengths = {month: calendar.monthrange(year, month)[1] for month in range(1, 13)}
    return [
        *title,
        ["Tgl.", "Bulan"],
        [
            None,
            "Jan",
            "Peb",
            "Mar",
            "Apr",
            "Mei",
            "Juni",
            "Juli",
            "Agt",
            "Sept",
            "Okt",
            "Nop",
            "Des",
            "Tahunan",
        ],
        *(
            [
                day,
                *(10 * m + day / 10 if day <= last else filler for m, last in lengths.items()),
            ]
            for day in range(1, 32)
        ),
        ["Jumlah", *[500] * 12],
    ]


@pytest.mark.parametrize(
    "sheets",
    [
        {"2003": grid(2003, filler=0), "2004": grid(2004, filler=None)},
        {
            "a": grid(2003, ["Tahun pendirian", 1975], ["TAHUN", ":", 2003])
            + grid(2004, ["Tahun 2004"])
        },
        {
            "a": grid(2003, ["Curah hujan 2003"]),
            "b": grid(2004, [2004]),
            "Rekap": [["Tahun", "Jan", "Feb", "Mar"], [2003, 1, 2, 3]],
        },
    ],
)
def test_day_by_month_sheets(workbook, sheets):
    record = read_station(workbook(sheets)).record
    days = record["start"].dt
    assert (len(record), days.year.min(), days.year.max()) == (731, 2003, 2004)
    assert record["rain_mm"].tolist() == pytest.approx((10 * days.month + days.day / 10).tolist())


def test_the_year_of_a_day_by_month_sheet(workbook):
    assert len(read_station(workbook({"a": grid(2004)}, "hujan 2004.xlsx")).record) == 366
    path = workbook({"a": grid(2004)})
    with pytest.raises(LunarbookError, match=r"year \(--year\)"):
        read_station(path)
    assert len(read_station(path, year=2004).record) == 366
    with pytest.raises(LunarbookError, match="2003-2-29"):
        read_station(path, year=2003)


def test_a_water_year_is_not_taken_for_a_calendar_year(read):
    with pytest.raises(LunarbookError, match="run past December"):
        read("Year,Nov,Dec,Jan\n2020,1,2,3\n")


def daily(year, month, day):
    return 10 * month + day / 10 if day <= calendar.monthrange(year, month)[1] else None


def days_down(year):
    return [[day, *(daily(year, month, day) for month in MONTHS)] for day in range(1, 32)]


@pytest.mark.parametrize(
    "rows",
    [
        [["Tgl", *PARTS, "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"], *days_down(2004)],
        [["Tgl", *"JFMAMJJASOND"], *days_down(2004)],
        [["Day", *(f"{name} (mm)" for name in NAMES)], *days_down(2004)],
        [["Day", *(f"{name}-04" for name in NAMES)], *days_down(2004)],
        # A template's dates show only their month, and keep the year in which it was made.
        [["Day", *(date(1999, month, 1) for month in MONTHS)], *days_down(2004)],
        [
            ["Month", *range(1, 32), "Total"],
            *([NAMES[m - 1], *(daily(2004, m, d) for d in range(1, 32)), 500] for m in MONTHS),
        ],
        [
            ["Bulan", "Tanggal", "Hujan"],
            *(
                [d.month, d.day, daily(2004, d.month, d.day)]
                for d in pd.date_range("2004", "2004-12-31")
            ),
        ],
    ],
    ids=["roman", "initials", "units", "years", "dates", "days across", "list"],
)
def test_a_year_of_days_however_it_is_headed(workbook, rows):
    record = read_station(workbook({"2004": rows})).record
    days = pd.date_range("2004-01-01", "2004-12-31")
    assert record["start"].tolist() == days.tolist()
    assert record["rain_mm"].tolist() == pytest.approx((10 * days.month + days.day / 10).tolist())


def test_a_row_of_units_under_the_months_is_applied(workbook):
    rows = [["Day", *NAMES], [None, *["(cm)"] * 12], *days_down(2004)]
    assert read_station(workbook({"2004": rows})).record["rain_mm"][0] == pytest.approx(101)


def dekad(year, month, part):
    return year - 2000 + 10 * month + PARTS.index(part) / 10


def dekads_across(year):
    return [year, *(dekad(year, month, part) for month in MONTHS for part in PARTS)]


MERGED = ["Tahun", *(cell for name in NAMES for cell in (name, None, None))]


@pytest.mark.parametrize(
    "rows",
    [
        [MERGED, [None, *PARTS * 12], *map(dekads_across, YEARS)],
        [MERGED, [None, *(1, 2, 3) * 12], *map(dekads_across, YEARS)],
        [["Tahun", *(f"{n} {part}" for n in NAMES for part in PARTS)], *map(dekads_across, YEARS)],
        [
            ["Tahun", None, *NAMES],
            *(
                [year if part == "I" else None, part, *(dekad(year, m, part) for m in MONTHS)]
                for year in YEARS
                for part in PARTS
            ),
        ],
        [
            ["Bulan", "Dasarian", *YEARS, "Rata-rata"],
            *(
                [month, number, *(dekad(year, month, part) for year in YEARS), 55]
                for month in MONTHS
                for number, part in enumerate(PARTS, 1)
            ),
        ],
    ],
    ids=["merged", "numbered", "named", "down the side", "years across"],
)
def test_ten_day_totals_are_never_taken_for_months(workbook, amounts, rows):
    found = amounts(read_station(workbook({"a": rows})))
    assert list(found.values()) == [cell for year in YEARS for cell in dekads_across(year)[1:]]
    assert list(found)[39:42] == ["2004-02-01/02-10", "2004-02-11/02-20", "2004-02-21/02-29"]


def test_half_months_with_a_subtotal(workbook, amounts):
    rows = [MERGED, [None, *("I", "II", "Jml") * 12], [2003, *(20, 30, 50) * 12]]
    found = list(amounts(read_station(workbook({"a": rows}))).items())
    assert found[:3] == [
        ("2003-01-01/01-15", 20),
        ("2003-01-16/01-31", 30),
        ("2003-02-01/02-15", 20),
    ]
    assert len(found) == 24


def test_row_numbers_are_not_days(read):
    rows = "".join(f"{row},{1980 + row}{',50' * 12}\n" for row in range(1, 31))
    record = read(f"No,Year,{','.join(NAMES)}\n{rows}" + ",,\n" * 50).record
    assert (len(record), record["rain_mm"].sum()) == (360, 18_000)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([MERGED, *map(dekads_across, YEARS)], "A month has several columns"),
        (
            [
                ["Year", "What", *NAMES],
                [2003, "Days", *[9] * 12],
                [None, "mm", *[80] * 12],
                [2004, "Days", *[9] * 12],
            ],
            "Row 3 has numbers but no date",
        ),
        (
            [["No", "Stasiun", *NAMES], *([n, f"Pos {n}", *[80] * 12] for n in range(1, 29))],
            "no rows with a date",
        ),
    ],
    ids=["unnamed columns", "two rows a year", "stations down the side"],
)
def test_a_grid_of_something_else_is_refused(workbook, rows, message):
    with pytest.raises(LunarbookError, match=message):
        read_station(workbook({"2004": rows}))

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
    """Each day holds its month, plus a tenth of its number."""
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
                *(m + day / 10 if day <= last else filler for m, last in lengths.items()),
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
    assert record["rain_mm"].tolist() == pytest.approx((days.month + days.day / 10).tolist())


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
    return month + day / 10 if day <= calendar.monthrange(year, month)[1] else None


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
    assert record["rain_mm"].tolist() == pytest.approx((days.month + days.day / 10).tolist())


def test_a_row_of_units_under_the_months_is_applied(workbook):
    rows = [["Day", *NAMES], [None, *["(cm)"] * 12], *days_down(2004)]
    rows[2:] = [[day, *[day % 2 * 1.1] * 12] for day in range(1, 29)]
    assert read_station(workbook({"2004": rows})).record["rain_mm"][0] == pytest.approx(11)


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
            "28 stations",
        ),
    ],
    ids=["unnamed columns", "two rows a year", "stations down the side"],
)
def test_a_grid_of_something_else_is_refused(workbook, rows, message):
    with pytest.raises(LunarbookError, match=message):
        read_station(workbook({"2004": rows}))


SPANISH = "Ene Feb Mar Abr May Jun Jul Ago Sep Oct Nov Dic"
FRENCH = "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."
TURKISH = "OCAK ŞUBAT MART NİSAN MAYIS HAZİRAN TEMMUZ AĞUSTOS EYLÜL EKİM KASIM ARALIK"
TOTALS = [[year, *(year - 1950 + month for month in MONTHS)] for year in YEARS]


@pytest.mark.parametrize(
    "rows",
    [
        *([["Año", *names.split()], *TOTALS] for names in (SPANISH, FRENCH)),
        [["Yıl", *TURKISH.split()], *TOTALS],
        [[None, *MONTHS], *TOTALS],
        [[None, *(f"{month:02}" for month in MONTHS)], *TOTALS],
        [["Year", *NAMES], [None, *MONTHS], *TOTALS],
        [["Year", *NAMES, "DJF", "Mar–May", "Jun to Sep"], *([*row, 7, 8, 9] for row in TOTALS)],
        [["Year", "Annual", *NAMES], *([row[0], 1975, *row[1:]] for row in TOTALS)],
        [["Year", *NAMES, None, "Jan", 221.7], *([*row, None, "Feb", 3] for row in TOTALS)],
        *(
            [[corner, *YEARS], *zip(names, *(row[1:] for row in TOTALS), strict=True)]
            for corner, names in [(None, NAMES), ("Mois", FRENCH.split())]
        ),
        [
            ["PARAMETER", "YEAR", *NAMES],
            *(["T2M", *TOTALS[0][:1], *[25] * 12], *(["PRECTOTCORR_SUM", *row] for row in TOTALS)),
        ],
    ],
)
def test_monthly_grids(workbook, rows):
    record = read_station(workbook({"a": rows})).record
    assert record["start"].tolist() == pd.date_range("2003", periods=24, freq="MS").tolist()
    assert record["rain_mm"].tolist() == TOTALS[0][1:] + TOTALS[1][1:]


def test_a_misspelt_month_is_not_passed_over(workbook):
    with pytest.raises(LunarbookError, match="'Agustsu' is not a month"):
        read_station(workbook({"a": [["Year", *NAMES[:7], "Agustsu", *NAMES[8:]], *TOTALS]}))


@pytest.mark.parametrize("heading", ["Station", "SUBDIVISION", "Station ID"])
def test_a_grid_of_many_stations(workbook, heading):
    names = [1990 + n if "ID" in heading else f"Place {n}" for n in range(30)]
    rows = [
        [name if row is TOTALS[0] else None, row[0], *(cell + n for cell in row[1:])]
        for n, name in enumerate(names)
        for row in TOTALS
    ]
    path = workbook({"a": [[heading, "Year", *NAMES], *rows]})
    with pytest.raises(LunarbookError, match="30 stations"):
        read_station(path)
    record = read_station(path, gauge=str(names[7])).record
    assert record["rain_mm"].tolist() == [cell + 7 for row in TOTALS for cell in row[1:]]


def test_a_fault_in_another_gauges_sheet_does_not_matter(workbook):
    sheets = {"Up": [["Year", *NAMES], *TOTALS], "Down": [["Year", *NAMES[::-1]], *TOTALS]}
    assert len(read_station(workbook(sheets), gauge="Up").record) == 24
    with pytest.raises(LunarbookError, match="run past December"):
        read_station(workbook(sheets), gauge="Down")


@pytest.mark.parametrize(
    "header",
    [
        ["Date", *(f"{hour:02}:00" for hour in range(24))],
        ["Date", *(f"H{hour}" for hour in range(3, 25, 3))],
        ["Date", *(f"Rain{day:02}" for day in range(1, 32))],
        ["Date", *range(24)],
        [],
    ],
)
def test_no_option_is_offered_where_it_would_give_a_part_of_the_rain(workbook, header):
    rows = [[date(2020, 1, day), *[0.5] * (len(header[1:]) or 24)] for day in range(1, 9)]
    with pytest.raises(LunarbookError, match="Save two columns") as error:
        read_station(workbook({"a": [header, *rows]}))
    assert "--rain-column" not in str(error.value)

"""Each producer's layout, with invented amounts."""

import gzip
import zipfile

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.rain.months import to_months
from lunarbook.reading import read_station

DLY_DAYS = ["  254  7", "    0T 7", "  100 X7", "    0P 7", *["-9999   "] * 27]
GSOD_OP = (
    "STN--- WBAN   YEARMODA    TEMP       DEWP      SLP        STP       VISIB      WDSP     "
    "MXSPD   GUST    MAX     MIN   PRCP   SNDP   FRSHTT\n"
) + "".join(
    f"900010 99999  2020010{day}    80.1 24    70.2 24  1010.3 24  9999.9  0    6.4  8    4.5 24  "
    f"  8.0  999.9    90.5*   72.5  {rain} 999.9  010000\n"
    for day, rain in enumerate([" 1.00G", " 0.00D", " 0.00I", "99.99 ", " 0.00H"], 1)
)
INCH_THEN_DRY = {
    "NOAA GHCN-Daily": [
        f"XX000000001202001TMAX{'  300  7' * 31}\nXX000000001202001PRCP{''.join(DLY_DAYS)}\n",
        "XX000000001,20200101,TMAX,300,,,7,\nXX000000001,20200101,PRCP,254,,,7,0700\n"
        "XX000000001,20200102,PRCP,0,T,,7,\nXX000000001,20200103,PRCP,100,,X,7,\n",
        'STATION,DATE,NAME,PRCP,PRCP_ATTRIBUTES\nX1,2020-01-01,A,"  254",",,7"\n'
        'X1,2020-01-02,A,"    0","T,,7"\nX1,2020-01-03,A,"  100",",X,7"\n',
    ],
    "NOAA GSOD": [
        "STATION,DATE,PRCP,PRCP_ATTRIBUTES,FRSHTT\n1,2020-01-01,1.00,G,0\n1,2020-01-02,0.00,D,0\n"
        "1,2020-01-03,0.00,I,0\n1,2020-01-04,99.99, ,0\n",
        GSOD_OP,
        GSOD_OP.lower(),
        "STN---,WBAN , YEARMODA,   TEMP,  ,PRCP  ,SNDP , FRSHTT,\n"
        "1,9, 20200101, 80.1,24, 1.00G,999.9, 010000,\n1,9, 20200102, 80.1,24, 0.00D,999.9, 0,\n"
        "1,9, 20200103, 80.1,24, 0.00I,999.9, 000000,\n1,9, 20200104, 80.1,24,99.99 ,999.9, 0,\n",
    ],
    "ECA&D": [
        "17-21 RR : precipitation amount in 0.1 mm\n\n SOUID, DATE, RR, Q_RR\n7,20200101, 254, 0\n"
        "8,20200102, 0, 0\n8,20200103, 50, 1\n8,20200104,-9999, 9\n"
    ],
    "KNMI": [
        "# STN,YYYYMMDD, RH, RHX\n\n 1,20200101, 254, 9\n 1,20200102, -1, -1\n 1,20200103,  ,\n",
        "# STN,YYYYMMDD,HH,RH\n"
        + "".join(
            f"1,2020010{d},{h},{254 * (d * h == 23)}\n" for d in (1, 2) for h in range(1, 25)
        ),
    ],
    "DWD": [
        "STATIONS_ID;MESS_DATUM;QN_4; RSK;RSKF;eor\n1;20200101;3;25.4;6;eor\n"
        "1;20200102;3;0.0;0;eor\n1;20200103;3;-999;0;eor\n"
    ],
    "modelled": [
        "-BEGIN HEADER-\nPRECTOTCORR MERRA-2 Precipitation Corrected (mm/day)\n-END HEADER-\n"
        "YEAR,DOY,PRECTOTCORR\n2020,1,25.4\n2020,2,0.0\n2020,3,-999.0\n",
        "latitude,longitude\n1.5,2.5\n\ntime,rain_sum (inch),precipitation_sum (inch)\n"
        "2020-01-01,0.5,1.0\n2020-01-02,0,0\n2020-01-03,NaN,NaN\n",
    ],
    "Meteostat": ["date,prcp,wspd\n2020-01-01 00:00:00,25.4,3\n2020-01-02 00:00:00,0,3\n"],
    "BMKG": [
        'TANGGAL,RH_AVG,RR,,ID WMO,90001\n01-01-2020,80,"25,4",,Nama Stasiun,Contoh\n'
        "02-01-2020,80,8888,,Lintang,-6.5\n03-01-2020,80,-,,,\n04-01-2020,80,9999,,,\n",
        "Nama Stasiun,WMO ID,Tanggal,Curah Hujan (mm)\nContoh,90001,01/01/2020,25.4\n"
        "Contoh,90001,02/01/2020,8888\n",
    ],
}


@pytest.mark.parametrize(
    ("source", "text"), [(name, text) for name, texts in INCH_THEN_DRY.items() for text in texts]
)
def test_units_codes_and_flags(read, amounts, source, text):
    station = read(text)
    assert amounts(station) == {"2020-01-01": 25.4, "2020-01-02": 0}
    assert source in " ".join(station.notes)


def test_ghcn_columns_in_other_units_are_not_taken_for_tenths(read):
    with pytest.raises(LunarbookError, match="rain_unit"):
        read('STATION,DATE,PRCP,PRCP_ATTRIBUTES\nX1,2020-01-01,25.4,",,7"\n')


def test_gsod_years_in_a_folder(tmp_path, amounts):
    (tmp_path / "900010-99999-2020.op").write_text(GSOD_OP)
    later = GSOD_OP.replace("2020", "2021").encode()
    (tmp_path / "900010-99999-2021.op.gz").write_bytes(gzip.compress(later))
    assert list(amounts(read_station(tmp_path)).values()) == [25.4, 0, 25.4, 0]


def test_a_gsod_row_that_lost_a_cell_is_not_misread(read):
    with pytest.raises(LunarbookError, match="Row 2 has 21 cells"):
        read(GSOD_OP.replace("90.5*", "", 1))


def test_an_attached_gsod_flag_is_not_lost_beside_a_flag_column(read):
    with pytest.raises(LunarbookError, match="is not an amount"):
        read("DATE,PRCP,PRCP_ATTRIBUTES,FRSHTT\n2020-01-01,1.00,G,0\n2020-01-02,0.00I,,0\n")


def test_bom_zip_with_totals_of_several_days(tmp_path, amounts):
    rows = ["1,0.0,", "2,,", "3,,", "4,9.0,3", "5,0.0,", "6,,", "7,4.0,3"]
    with zipfile.ZipFile(tmp_path / "bom.zip", "w") as archive:
        archive.writestr("IDCJAC0009_Note.txt", "Notes on daily rainfall\nYear\nMonth\n")
        archive.writestr(
            "IDCJAC0009_Data.csv",
            "Year,Month,Day,Rainfall amount (millimetres),"
            "Period over which rainfall was measured (days)\n"
            + "".join(f"2020,01,{row}\n" for row in rows),
        )
    assert amounts(read_station(tmp_path / "bom.zip")) == {
        "2020-01-01": 0,
        "2020-01-02/01-04": 9,
        "2020-01-05": 0,
        "2020-01-06/01-07": 4,
    }


def bmkg_month(month, wmo=90001):
    details = {"ID WMO": wmo, "Nama Stasiun": f"Pos {wmo}", "Lintang": -6.5, "Bujur": 106.5}
    return [
        *([None, name, f":  {value}"] for name, value in details.items()),
        [],
        ["Tanggal", "Tn", "RR"],
        *([f"{day:02}-{month:02}-2021", 24, month] for day in range(1, 29)),
        ["Keterangan :"],
        ["RR: Curah hujan (mm)"],
    ]


def test_bmkg_folder_tree_with_joined_and_repeated_sheets(tmp_path, workbook):
    workbook({"a": bmkg_month(1) + bmkg_month(2), "b": bmkg_month(2)}, "2021/early.xlsx")
    workbook({"a": bmkg_month(3)}, "2021/more/march.XLSX")
    (tmp_path / "2021/~$early.xlsx").write_bytes(b"PK lock file")
    (tmp_path / "map.png").write_bytes(b"")
    station = read_station(tmp_path)
    assert station.record["rain_mm"].tolist() == [1] * 28 + [2] * 28 + [3] * 28
    assert (station.name, station.lat, station.lon) == ("Pos 90001", -6.5, 106.5)
    assert "Repeated dates that agree, counted once: 28." in station.notes
    assert str(tmp_path) not in " ".join(station.notes)


def test_two_bmkg_stations_are_never_joined(workbook):
    path = workbook({"a": bmkg_month(1) + bmkg_month(2, wmo=90002)})
    with pytest.raises(LunarbookError, match="2 stations here: '90001', '90002'"):
        read_station(path)
    assert read_station(path, gauge="90002").record["rain_mm"].tolist() == [2] * 28


def test_one_sheet_for_each_gauge(workbook, amounts):
    path = workbook(
        {name: [["date", "rain"], ["2020-01-01", len(name)]] for name in ("Up", "Down")}
    )
    with pytest.raises(LunarbookError, match="2020-01-01 has two amounts.*gauge"):
        read_station(path)
    assert amounts(read_station(path, gauge="down")) == {"2020-01-01": 4}


def dly(element, days):
    return f"XX000000001202001{element}" + "".join(days.get(d, "-9999   ") for d in range(1, 32))


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(
            [
                dly("PRCP", {1: "   10  7", 2: "    0P 7", 5: "    0P 7", 6: "   20  7"}),
                dly("DAPR", {4: "    3  7"}),
                dly("MDPR", {4: "   90  7", 9: "   50  7"}),
            ]
        ),
        "".join(
            f"XX000000001,2020010{row},7,\n"
            for row in ["1,PRCP,10,,", "4,DAPR,3,,", "4,MDPR,90,,", "5,PRCP,0,P,", "6,PRCP,20,,"]
        ),
        'STATION,DATE,DAPR,MDPR,PRCP,PRCP_ATTRIBUTES\nX,2020-01-01,,,10,",,7"\nX,2020-01-03,,,,\n'
        'X,2020-01-04,3,90,0,",,7"\nX,2020-01-05,,,0,"P,,7"\nX,2020-01-06,,,20,",,7"\n',
    ],
    ids=["dly", "by station", "access"],
)
def test_ghcn_totals_and_presumed_zeros(read, amounts, text):
    station = read(text)
    assert amounts(station) == {"2020-01-01": 1, "2020-01-02/01-04": 9, "2020-01-06": 2}
    assert station.record["days_inferred"].tolist() == [0, 0, 1, 0]


def gsod(flag_of_year):
    """Every third day is wet. The others have no report."""
    rows = [
        f"{day:%F},0.30,{flag},010000" if day.day % 3 == 1 else f"{day:%F},0.00,I,000000"
        for year, flag in flag_of_year.items()
        for day in pd.date_range(f"{year}-01-01", f"{year}-12-31")
    ]
    return "\n".join(["DATE,PRCP,PRCP_ATTRIBUTES,FRSHTT", *rows])


def test_gsod_days_with_no_report_and_no_rain_seen_are_inferred_dry(read):
    january = to_months(read(gsod({2020: "G"})).record, "gregorian").iloc[0]
    assert january["days_observed"] == 11
    assert january["rain_mm"] == january["observed_mm"] == pytest.approx(11 * 7.62)


def test_gsod_years_of_part_day_reports_are_asked_about(read):
    text = gsod({2019: "A", 2020: "G"})
    with pytest.raises(LunarbookError, match=r"only part of the day \(2019\).*--start"):
        read(text)
    assert len(read(text, start=2020).record) == 366


def test_met_office_stars_and_dashes(read):
    text = "yyyy mm tmax tmin af rain sun\n degC degC days mm hours\n2020 1 9 3 2 80.5* ---\n"
    assert read(text + "2020 2 9 3 2 --- 4# Provisional").record["rain_mm"].tolist() == [80.5]

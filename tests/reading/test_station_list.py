"""A bulletin's gauges: a list, a sheet with a column for each, or one station."""

import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import ReadOptions, read_station
from lunarbook.reading.station_list import read_gauges

NAMES = ["Sekayu", "Makassar", "Sumber Lama", "Belitang"]


@pytest.fixture(scope="module")
def gauges(made_up_rain):
    return pd.DataFrame({name: made_up_rain(1, seed) for seed, name in enumerate(NAMES)})


@pytest.fixture
def entries(tmp_path):
    def save_and_list(text, **options):
        (tmp_path / "all.csv").write_text(text)
        return read_gauges(tmp_path / "all.csv", ReadOptions(**options))

    return save_and_list


def test_a_list_with_predictors_and_confirmed_days(entries, tmp_path):
    a, b, c = entries(
        "id;file;predictors;confirmed\n"
        'a;a.csv;sea/a.csv;"2022-08-14; 2022-08-20 2022-08-21"\nb;bogor;;\nc;c.csv;;soon\n'
    )
    assert (a.predictors, b.predictors) == (tmp_path / "sea/a.csv", None)
    assert ([day.day for day in a.confirmed], len(b.confirmed)) == ([14, 20, 21], 0)
    assert b.read(ReadOptions(lat=1.0, lon=2.0)).lat == -6.7
    with pytest.raises(LunarbookError, match="confirmed: 'soon' is not a date"):
        _ = c.confirmed


def in_parts(table):
    days = table.index
    return table.set_index([days.year, days.month, days.day]).rename_axis(["Tahun", "Bulan", "Tgl"])


FORMS = {
    "plain": lambda table: table.to_csv(),
    "corner": lambda table: table.rename_axis(None).to_csv(),
    "parts": lambda table: in_parts(table).to_csv(sep=";", decimal=","),
    "numbered": lambda table: table.set_axis([f"Pos {n}" for n in range(1, 5)], axis=1).to_csv(),
    "months": lambda table: table.resample("MS").sum().round(1).to_csv(date_format="%Y-%m"),
    "dressed": lambda table: (
        "Rain in cm\nPrinted,2021-05-05\n\n"
        + (table / 10).round(2).assign(Total=table.sum(axis=1), Notes="ok").reset_index().to_csv()
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_sheet_with_a_column_for_each_gauge(entries, gauges, form, tmp_path):
    found = entries(FORMS[form](gauges))
    totals = [entry.read(ReadOptions()).record["rain_mm"].sum() for entry in found]
    assert totals == pytest.approx(gauges.sum().tolist())
    chosen = read_station(tmp_path / "all.csv", gauge=found[2].id)
    pd.testing.assert_frame_equal(chosen.record, found[2].read(ReadOptions()).record)
    with pytest.raises(LunarbookError, match="each of 4 gauges.*--gauge"):
        read_station(tmp_path / "all.csv")


def test_sheets_of_years_join_and_a_fault_stops_only_its_gauge(workbook, gauges):
    top = [["Tanggal", *NAMES], ["Lintang", -1.5, -2.5, -3.5, -4.5], ["Bujur", 101, 102, 103, 104]]
    rows = [[f"{day:%F}", *mm] for day, *mm in gauges.itertuples()]
    rows[200][1] = "1o"
    found = read_gauges(workbook({"a": top + rows[:180], "b": top + rows[180:]}), ReadOptions())
    station = found[3].read(ReadOptions())
    assert (station.name, station.lat, station.lon) == ("Belitang", -4.5, 104)
    assert station.record["rain_mm"].tolist() == gauges["Belitang"].tolist()
    with pytest.raises(LunarbookError, match="sheet 'b': Row 24: '1o'"):
        found[0].read(ReadOptions())


@pytest.mark.parametrize("names", [["rain", "snow"], ["Chuva", "Tmax"]])
def test_one_stations_variables_are_not_gauges(entries, gauges, names):
    second = gauges["Belitang"] if "snow" in names else 30 + np.arange(365) % 4
    table = pd.DataFrame(dict(zip(names, [gauges["Sekayu"], second], strict=True)))
    (entry,) = entries(table.to_csv())
    assert (entry.id, entry.is_listed) == ("all", False)
    assert (
        entry.read(ReadOptions(rain_column="2")).record["rain_mm"].tolist()
        == table[names[0]].tolist()
    )


def test_a_chosen_gauge_or_a_bundled_name_stands_alone(entries, gauges):
    (entry,) = entries(gauges.to_csv(), gauge="Sekayu")
    assert entry.read(ReadOptions(gauge="Sekayu")).name == "Sekayu"
    assert read_gauges("bogor", ReadOptions())[0].read(ReadOptions()).name == "Bogor (Citeko)"


def test_columns_that_are_no_gauges_are_named(entries, gauges, caplog, tmp_path):
    found = entries(gauges.assign(Closed=np.nan, Warmth=30 + np.arange(365) % 4).to_csv())
    assert [entry.id for entry in found] == NAMES
    assert "passed over: 'Closed', 'Warmth'." in caplog.text
    with pytest.raises(LunarbookError, match="passed over: 'Closed', 'Warmth'"):
        read_station(tmp_path / "all.csv", gauge="Closed")

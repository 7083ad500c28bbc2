"""The tables of damaged files and their right answers, under LUNARBOOK_TEST_DATA."""

import pandas as pd
import pytest

import lunarbook
from lunarbook.errors import LunarbookError
from lunarbook.reading import ReadOptions, read_station

ANSWERS = {"era5_daily_mean.nc": "m/hr", "cdo_metric_whole.csv": "mm"}
REFUSALS = {
    "hours_across.csv": "Save two columns",
    "swat.pcp": "Save two columns",
    "imd_departures_comma_tab.csv": "Save two columns",
    "bps_html_2018.xls": "web page.*save it as .xlsx",
    "dangling_hidden_sheet.xlsx": "save it as .xlsx",
    "era5_6hourly.nc": "Get all 24 hours",
    "variables_side_by_side.xlsx": "side by side.*--cells",
    "weekly_totals.csv": "weeks.*cannot give months",
    "persian_years.csv": "Persian or Hijri",
}
EDGES = {
    "two_digit_years_empty_future.csv": ["2018-01-01", "2018-02-09"],
    "doy_366.csv": ["1955-02-15", "1955-12-31"],
}


@pytest.mark.parametrize("folder", ["cases", "faults"])
def test_every_row_of_the_reading_table(real_data, folder):
    for row in pd.read_csv(real_data / folder / "reading.csv").fillna("").itertuples():
        path, words = real_data / folder / row.file, row.options.split()
        names = [flag[2:].replace("-", "_") for flag in words[::2]]
        options = ReadOptions.from_text(dict(zip(names, words[1::2], strict=True)))
        if row.file in ANSWERS | REFUSALS:
            assert row.must == ("read or ask" if row.file in ANSWERS else "read or refuse")
            with pytest.raises(LunarbookError, match=REFUSALS.get(row.file, "--rain-unit")):
                read_station(path, **options)
            if row.file in REFUSALS:
                continue
            options["rain_unit"] = ANSWERS[row.file]
        record = read_station(path, **options).record.query("days_observed > 0")
        assert record["days_observed"].sum() == row.days_with_value, row.file
        assert record["rain_mm"].sum() == pytest.approx(row.total_mm, abs=0.06), row.file
        if row.file in EDGES:
            assert record["start"].iloc[[0, -1]].astype(str).tolist() == EDGES[row.file]


def test_the_range_that_is_asked_for_reads_one_of_two_grids(real_data):
    record = read_station(real_data / "faults/variables_side_by_side.xlsx", cells="A:E").record
    assert (len(record), record["rain_mm"].sum()) == (1096, pytest.approx(6473.6))


@pytest.fixture
def months(real_data):
    def convert(file, **options):
        table = lunarbook.convert(real_data / "cases" / file, "gregorian", **options)
        return table.set_index(table["start"].dt.strftime("%Y-%m"))

    return convert


@pytest.mark.parametrize(
    ("file", "options", "count", "month", "total"),
    [
        ("first_day_blank.csv", {}, 1, "2020-01", 310),
        ("inches_storm.csv", {"rain_unit": "inch"}, 1, "2020-01", 625.3),
        ("mixed_units", {"rain_unit": "inch"}, 2, "2020-01", 310),
        ("mixed_units", {"rain_unit": "inch"}, 2, "2019-12", 354.3),
        ("monthly_plus_daily", {}, 361, "2020-01", 310),
        ("daily_then_hourly.csv", {}, 3, "2020-01", 310),
        ("monthly_888.csv", {}, 3, "2020-02", 888),
        ("real_99.csv", {}, 1, "2020-01", 577),
        ("desert_wet_days.csv", {"dry_codes": "blank"}, 12, "2020-02", 0),
        ("desert_wet_days.csv", {"dry_codes": "blank"}, 12, "2020-01", 15),
        ("buddhist_2digit.csv", {"year": 2021}, 1, "2021-01", 310),
    ],
)
def test_months(months, file, options, count, month, total):
    table = months(file, **options)
    assert len(table) == count
    assert table.loc[month, "rain_mm"] == pytest.approx(total, abs=0.06)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("tenths.csv", "--rain-unit"),
        ("desert_wet_days.csv", "--dry-codes"),
        ("inches_storm.csv", "--rain-unit"),
        ("mixed_units", "old.csv.*--rain-unit"),
        ("decimal_comma_remarks.csv", "decimal comma"),
        ("running_total.csv", "running totals"),
    ],
)
def test_questions(months, file, message):
    with pytest.raises(LunarbookError, match=message):
        months(file)


def test_answers_give_the_right_totals(months):
    clean = months("clean.csv")["rain_mm"]
    pd.testing.assert_series_equal(months("tenths.csv", rain_unit="0.1mm")["rain_mm"], clean)
    wet_days = months("wet_days_only.csv", dry_codes="blank")
    assert wet_days["rain_mm"].sum() == pytest.approx(39_476.9)
    assert (wet_days["days_observed"] == wet_days["days"]).all()


def test_released_files_read_back(real_data):
    stored = real_data / "released/e8ef959"
    months = pd.read_csv(stored / "hijri_months.csv")
    again = lunarbook.convert(stored / "hijri_months.csv")
    for name in ("days_observed", "observed_mm", "rain_mm"):
        assert again[name].tolist() == pytest.approx(months[name].tolist(), nan_ok=True)
    spans, record = pd.read_csv(stored / "spans.csv"), read_station(stored / "spans.csv").record
    for name in ("days_observed", "rain_mm", "copied"):
        assert record[name].tolist() == spans[name].tolist()

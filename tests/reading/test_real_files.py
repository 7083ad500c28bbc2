"""Real files, read in place from the folder that LUNARBOOK_TEST_DATA names."""

import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.rain.months import to_spans
from lunarbook.reading import read_station

ANSWERS = {
    "2006 HUJAN": {"dry_codes": "dash"},
    "cancities": {"gauge": "Halifax"},
    "rr_0.25deg": {"lat": 49.1, "lon": 6.1},
    "Front_Royal": {"rain_unit": "0.1mm"},
    "sitka": {"rain_unit": "inch"},
    "hko": {"date_column": "1,2,3", "rain_column": "4"},
    "inmet": {"date_column": "Data Medicao", "rain_column": "3"},
}


def test_every_expected_answer_holds(real_data):
    for row in pd.read_csv(real_data / "formats/expected.csv").itertuples():
        path = real_data / "formats" / row.file
        answer = next((own for name, own in ANSWERS.items() if name in row.file), {})
        try:
            record = read_station(path).record
        except LunarbookError as error:
            assert row.must != "read", row.file
            if row.must == "read or refuse" and not answer:
                continue
            assert next(iter(answer)) in str(error), row.file
            record = read_station(path, **answer).record
        record = record[record["days_observed"] > 0]
        assert record["days_observed"].sum() == row.days_with_value, row.file
        assert record["rain_mm"].sum() == pytest.approx(row.total_mm, abs=0.06), row.file
        assert f"{record['start'].iloc[0]:%Y-%m}" == row.first_date[:7], row.file
        assert f"{record['end'].iloc[-1]:%Y-%m}" == row.last_date[:7], row.file


@pytest.mark.parametrize(
    ("folder", "every"), [("stations", 1), pytest.param("network", 40, marks=pytest.mark.slow)]
)
def test_real_records_read_as_pandas_reads_them(real_data, folder, every):
    for name in pd.read_csv(real_data / folder / "stations.csv")["file"][::every]:
        path = real_data / folder / name
        plain = pd.read_csv(path, parse_dates=["date"]).dropna()
        record = read_station(path, missing_codes="blank" if folder == "network" else None).record
        record = record[record["days_observed"] > 0]
        assert record["start"].tolist() == plain["date"].tolist(), path.name
        assert (record["rain_mm"] - plain["rain_mm"].to_numpy()).abs().max() < 1e-6, path.name


def test_gsod_reports_for_part_of_a_day_are_not_taken_for_jakartas_rain(real_data):
    with pytest.raises(LunarbookError, match=r"only part of the day \(2015, .* 2022\)"):
        read_station(real_data / "formats/gsod_jakarta")


@pytest.mark.parametrize("name", ["bogor", "jakarta"])
def test_bundled_totals_are_those_of_the_daily_readings(real_data, name):
    spans = to_spans(read_station(real_data / f"stations/{name}.csv").record)
    pd.testing.assert_frame_equal(read_station(name).record, spans.reset_index(drop=True))

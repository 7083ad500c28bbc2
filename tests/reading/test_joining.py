"""No reading is lost where tables of different kinds meet."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import lunarbook
from lunarbook.errors import LunarbookError
from lunarbook.files import as_csv, write_table
from lunarbook.rain.months import CSV_COLUMNS, to_months, to_spans
from lunarbook.reading import read_station


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(3)


def monthly(station):
    return to_months(station.record, "gregorian")["observed_mm"].tolist()


def by_month(rain):
    return rain.resample("MS").sum().round(1)


def spread(rain, step):
    """Each day's rain in its last reading."""
    times = pd.date_range(
        rain.index[0], rain.index[-1] + pd.Timedelta("1D"), freq=step, name="date"
    )
    closing = rain.set_axis(rain.index + pd.Timedelta("1D") - pd.Timedelta(step))
    return closing.reindex(times[:-1], fill_value=0)


@pytest.mark.parametrize(
    ("first", "last"),
    [("1992-12-01", "1992-12-31"), ("1991-03-20", "1991-08-04"), ("1990", "1992")],
)
def test_totals_fill_the_time_that_days_do_not(folder, rain, first, last):
    station = folder({"days": rain[first:last], "months": by_month(rain)})
    assert monthly(station) == pytest.approx(by_month(rain).tolist())


def test_a_recap_does_not_pass_for_a_whole_month(folder, rain):
    days = rain["1990"].mask(rain["1990"].index.month == 3)
    record = folder({"days": days, "recap": by_month(days)}).record
    assert record["days_observed"].sum() == 365 - 31


def test_totals_that_the_days_contradict_are_asked(folder, rain):
    with pytest.raises(LunarbookError, match="12 of 12 totals differ"):
        folder({"days": rain["1990"], "other": by_month(rain) * 2})


def test_days_dekads_and_months_together(folder, rain):
    first_days = rain.index - pd.to_timedelta(
        (rain.index.day - 1) % 10 + 10 * (rain.index.day == 31), "D"
    )
    dekads = rain.groupby(first_days.rename("date")).sum().round(1)
    files = {"a": by_month(rain)[:"1991-02"], "b": dekads["1991":"1992-01"], "c": rain["1992"]}
    assert monthly(folder(files)) == pytest.approx(by_month(rain).tolist())
    with pytest.raises(LunarbookError, match="ten-day totals are mixed"):
        read_station(pd.concat([dekads["1991"], rain["1992"]]))


@pytest.mark.parametrize("sizes", [[1] * 14, [12, 1], [1, 12, 2]])
def test_monthly_totals_in_files_of_any_length(folder, rain, sizes):
    months = by_month(rain)[: sum(sizes)]
    files = dict(iter(months.groupby(np.repeat(range(len(sizes)), sizes))))
    assert folder(files).record["days_observed"].tolist() == months.index.days_in_month.tolist()


@pytest.mark.parametrize(
    "steps", [("1D", "1h", "1h"), ("1D", "1D", "1h"), ("1h", "1D", "10min"), ("3h", "1h", "1D")]
)
def test_a_gauge_may_change_its_step(rain, steps):
    parts = [spread(rain[f"1990-0{month}"], step) for month, step in enumerate(steps, 1)]
    assert monthly(read_station(pd.concat(parts))) == pytest.approx(by_month(rain)[:3].tolist())


def test_files_may_be_cut_in_the_middle_of_a_day(folder, rain):
    hours = spread(rain["1990-01"], "1h")
    station = folder({"a": hours[:100], "b": hours[100:-3], "c": hours[-3:]})
    assert station.record["rain_mm"].tolist() == rain["1990-01"].tolist()


def test_many_days_without_all_their_hours_are_asked(rain):
    hours = spread(rain["1990-01"], "1h")
    gappy = hours[(hours.index.hour != 3) | (hours.index.day % 2 == 0)]
    with pytest.raises(LunarbookError, match="dry_codes.*missing_codes"):
        read_station(gappy)
    assert monthly(read_station(gappy, dry_codes="blank")) == [pytest.approx(hours.sum())]
    assert read_station(gappy, missing_codes="blank").record["days_observed"].sum() == 15


def test_declared_dry_days_reach_absent_rows_but_not_codes_or_absent_years(rain):
    log = rain[(rain > 0) & (rain.index.year != 1991)]
    log.iloc[10] = -999
    record = read_station(log, dry_codes="blank", start="1990-01-15").record.set_index("start")
    days = pd.date_range("1990-01-15", "1992-12-31").drop(log.index[10])
    assert record.index.tolist() == days[days.year != 1991].tolist()
    assert (record["days_observed"] == 1).all()


@pytest.mark.parametrize("header", ["", "Zeit,Regen\n", "date,value\n"])
def test_years_of_rain_under_an_unknown_header_are_not_passed_over(folder, rain, header):
    def other(days):
        return {"a": rain["1990"], "b": header + days.to_csv(header=False)}

    with pytest.raises(LunarbookError, match="other years in b.csv .* are 365 of 730"):
        folder(other(rain["1991"]))
    for something_else in (rain["1991"] + 20, rain["1990"] * 2):
        assert len(folder(other(something_else)).record) == 365


def test_tips_within_a_minute_are_not_taken_for_repeats():
    tips = pd.Series(0.2, pd.date_range("2020", periods=300, freq="20s"))
    with pytest.raises(LunarbookError, match="in one minute"):
        read_station(tips, dry_codes="blank")


def test_start_and_end_can_leave_out_a_fault(rain):
    clashing = pd.concat([rain, rain[:1] + 1])
    assert len(read_station(clashing, start=1991, end="1991-02").record) == 59
    with pytest.raises(LunarbookError, match="runs from 1990-01-01 to 1992-12-31"):
        read_station(rain, start=2000)


FAULTS = st.sampled_from(["sound"] * 12 + ["twice", "undated", "huge", "code", "other gauge"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(FAULTS, min_size=20, max_size=70), st.integers(0, 4), st.integers(0, 60))
def test_every_number_is_in_the_record_or_counted(folder, faults, months, hours):
    """Each amount is 2, so the record's sum says how many went into it."""
    lines = []
    for day, fault in zip(pd.date_range("2020-01-01", periods=len(faults)), faults, strict=True):
        spellings = {"undated": "A,,2", "huge": f"A,{day:%F},5000", "code": f"A,{day:%F},-99"}
        spellings |= {"other gauge": f"B,{day:%F},2", "twice": f"A,{day:%F},2\nA,{day:%F},2"}
        lines += spellings.get(fault, f"A,{day:%F},2").splitlines()
    times = pd.date_range("2020-06-01", periods=hours and 24 + hours, freq="h")
    tables = [
        lines,
        [f"A,2020-0{month + 1},2" for month in range(months)],
        [f"A,{t},2" for t in times],
    ]
    files = {at: "\n".join(["station,date,rain_mm", *rows]) for at, rows in enumerate(tables)}
    try:
        station = folder(files, gauge="A", missing_codes="blank")
    except LunarbookError as error:
        assert re.search(r"are \d+ of \d+", str(error))
        return
    counts = re.findall(r"(?:left out|no reading|counted once): (\d+)\.", " ".join(station.notes))
    assert station.record["rain_mm"].sum() / 2 + sum(map(int, counts)) == sum(map(len, tables))


@pytest.fixture(scope="module")
def awkward(made_up_rain):
    """A record with cut ends, gaps, a pasted month and totals that look like codes."""
    rain = made_up_rain(4)
    rain["1992-07"] = rain["1990-01"].to_numpy()
    for month, total in {"1990-06": 888, "1990-08": 99, "1990-09": 99.9}.items():
        rain[month] = 0.0
        rain[f"{month}-15"] = total - 1
        rain[f"{month}-16"] = 1
    gaps = pd.date_range("1991-03-05", "1991-05-02").union(
        pd.date_range("1993-02-03", "1993-02-05")
    )
    return read_station(rain[2:-12].drop(gaps)).record


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
@pytest.mark.parametrize("calendar", ["gregorian", "hijri", "dekad"])
def test_the_output_of_convert_reads_back(tmp_path, awkward, calendar, ending):
    months = to_months(awkward, calendar)[CSV_COLUMNS]
    write_table(months, path := tmp_path / f"months.{ending}")
    pd.testing.assert_frame_equal(lunarbook.convert(path, calendar)[CSV_COLUMNS], months)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_spans_read_back_with_their_marks(tmp_path, awkward, ending):
    spans = to_spans(awkward)
    write_table(spans, path := tmp_path / f"spans.{ending}")
    assert spans["copied"].any()
    pd.testing.assert_frame_equal(read_station(path).record, spans)


def test_the_columns_of_our_months_may_come_in_any_order(read, awkward):
    months = to_months(awkward, "hijri")[CSV_COLUMNS]
    again = read(as_csv(months[CSV_COLUMNS[::-1]])).record
    pd.testing.assert_frame_equal(again, read(as_csv(months)).record)


def test_our_outputs_in_a_stations_folder_change_nothing(folder, rain, tmp_path):
    record = read_station(rain).record
    outputs = {
        name: as_csv(to_months(record, name)[CSV_COLUMNS]) for name in ("hijri", "gregorian")
    }
    outputs["spans"] = as_csv(to_spans(record))
    outputs["outlook"] = "lead,start,end,normal_mm,q10,q50\n1,1993-01-01,1993-01-31,200,90,180\n"
    outputs["hindcast"] = (
        "model,origin,lead,start,end,rain_mm\nlstm,1993-01-01,1,1993-01-01,1993-01-31,7\n"
    )
    outputs["scores"] = "calendar,model,lead,season,mae,skill\nhijri,lstm,1,all,70,0.1\n"
    station = folder({"gauge": rain} | outputs)
    pd.testing.assert_frame_equal(station.record, record)
    with pytest.raises(LunarbookError, match="are not readings"):
        read_station(tmp_path / "outlook.csv")


def test_pandas_tables_in_any_layout(rain):
    months = by_month(rain)
    grid = months.groupby([months.index.year, months.index.month]).sum().unstack()
    forms = [
        rain.rename(None).tz_localize("Asia/Jakarta"),
        (rain / 10).rename("precip_cm"),
        rain.reset_index()[::-1],
        rain.rename_axis(None).to_frame().assign(tmax=31.5),
        months.to_period("M"),
        grid.rename_axis(index="year", columns=None),
    ]
    for form in forms:
        assert monthly(read_station(form)) == pytest.approx(months.tolist())
    assert read_station(rain[:1] + 1.234).record["rain_mm"][0] == pytest.approx(
        rain.iloc[0] + 1.234
    )
    with pytest.raises(LunarbookError, match="Save two columns"):
        read_station(pd.Series([1.0, 2.0]))

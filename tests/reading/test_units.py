"""Units, rates and codes, and the numbers that contradict them."""

import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station
from lunarbook.reading.units import stated_unit

ASKS = r"rain_unit \(--rain-unit\)"


@pytest.fixture(scope="module")
def rain(made_up_rain):
    return made_up_rain(3)


def total(station):
    return station.record["rain_mm"].sum()


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[
            (name, "mm/hr")
            for name in ("rain (mm/h)", "rain_mm_per_hour", "RR mm h-1", "rain_mmhr")
        ],
        *[("rainfall_per_hour", "mm/hr"), ("hujan (mm/jam)", "mm/hr"), ("rain_mm_hr", "mm/hr")],
        *[("Rain (in/hr)", "inch/hr"), ("precip_mm_day", "mm/day"), ("rain (m)", "m")],
        *[("rain_m", "m"), ("rain_in", "inch"), ("Rain (mm/month)", "mm"), ("rain in May", "")],
        *[("RAINFALL_24H_MM", "mm"), ("rain mm daily", "mm"), ("rain at 7 a.m", "")],
    ],
)
def test_names_of_units(name, unit):
    assert stated_unit(name) == unit


@pytest.mark.parametrize("period", ["D", "MS"])
@pytest.mark.parametrize("header", ["rain", "rain_mm"])
@pytest.mark.parametrize(
    ("unit", "size", "digits"), [("0.1mm", 0.1, 0), ("inch", 25.4, 2), ("m", 1000, 4)]
)
def test_a_unit_that_the_numbers_contradict_is_asked(
    read, rain, period, header, unit, size, digits
):
    text = (rain.resample(period).sum() / size).round(digits).rename(header).to_csv()
    with pytest.raises(LunarbookError, match=ASKS):
        read(text)
    assert total(read(text, rain_unit=unit)) == pytest.approx(rain.sum(), rel=0.001)


def test_tenths_in_monthly_files_are_judged_together(folder, rain):
    tenths = (rain.clip(upper=7) * 10).round().rename("rain")  # no month alone is unlikely
    files = dict(iter(tenths.groupby(tenths.index.strftime("%Y%m"))))
    assert all(total(read_station(days)) == days.sum() for days in list(files.values())[:6])
    with pytest.raises(LunarbookError, match=ASKS):
        folder(files)


@pytest.mark.parametrize(("size", "digits"), [(0.1, 0), (25.4, 2)])
def test_a_unit_that_changes_within_a_file_is_asked(made_up_rain, size, digits):
    rain = made_up_rain(12)
    with pytest.raises(LunarbookError, match="from 1990 averages"):
        read_station(pd.concat([(rain["1990"] / size).round(digits), rain["1991":]]))


def test_later_years_in_tenths_are_asked_even_where_none_is_past_belief(made_up_rain):
    rain = (made_up_rain(12).clip(upper=25) / 3).round(1).rename("rain")
    with pytest.raises(LunarbookError, match="from 1996 .* may be tenths"):
        read_station(rain.mask(rain.index.year > 1995, (10 * rain).round()))


@pytest.mark.parametrize("period", ["D", "MS"])
@pytest.mark.parametrize("yearly_mm", [420, 460])
def test_tenths_from_a_dry_or_temperate_gauge_are_asked(rain, period, yearly_mm):
    drizzle = rain.clip(upper=25).resample(period).sum()
    tenths = (drizzle * 3 * 10 * yearly_mm / drizzle.sum()).round()
    with pytest.raises(LunarbookError, match=f"may be tenths.*{ASKS}"):
        read_station(tenths.rename("rain"))
    assert total(read_station(tenths.rename("rain"), rain_unit="0.1mm")) == pytest.approx(
        3 * yearly_mm, rel=0.01
    )
    for in_mm in (tenths.rename("rain_mm"), (tenths / 2).round().rename("rain")):
        assert total(read_station(in_mm)) == in_mm.sum()


def test_a_stated_unit_stands_against_the_option(read, rain):
    station = read(rain.to_csv(), rain_unit="inch")
    assert total(station) == pytest.approx(rain.sum())
    assert "keep it, whatever rain_unit says" in " ".join(station.notes)


def test_one_option_cannot_serve_two_unstated_units(folder, rain):
    files = {
        "old": (rain["1990"] / 25.4).round(2).rename("rain"),
        "new": rain["1991"].rename("rain"),
    }
    with pytest.raises(LunarbookError, match="state each file's unit"):
        folder(files, rain_unit="inch")


def test_the_user_can_confirm_an_extreme_climate(read, rain):
    text = (rain * 10).to_csv()
    assert total(read(text, rain_unit="mm")) == pytest.approx(10 * rain.sum())


def test_a_drizzly_desert_in_stated_millimetres_is_not_asked(read, rain):
    drizzle = (rain / 30).round(1)
    assert total(read(drizzle.to_csv())) == pytest.approx(drizzle.sum())


@pytest.mark.parametrize("period", ["D", "MS"])
def test_prcp_is_read_only_if_it_is_plainly_in_millimetres(read, rain, period):
    prcp = rain.rename("prcp").resample(period).sum().round(1)
    assert total(read(prcp.to_csv())) == pytest.approx(rain.sum())
    for unclear in (prcp.round(), (prcp / 25.4).round(2)):
        with pytest.raises(LunarbookError, match=ASKS):
            read(unclear.to_csv())


def test_a_column_of_units(read):
    text = "date,rain,unit\n2020-01-01,1,inches\n2020-01-02,-999,\n"
    assert read(text).record["rain_mm"].tolist() == [25.4]
    with pytest.raises(LunarbookError, match="'inch', 'mm'"):
        read(text + "2020-01-03,3,MM")


def showers(step, days=20):
    times = pd.date_range(
        "2020-01-01",
        periods=days * (pd.Timedelta("1D") // pd.Timedelta(step)),
        freq=step,
        name="time",
    )
    random = np.random.default_rng(0)
    wet = random.random(len(times)) < 4 * days / len(times)
    return pd.Series((wet * random.gamma(1, 4, len(times))).round(1), times, name="rain")


@pytest.mark.parametrize(("step", "hours"), [("10min", 1 / 6), ("3h", 3)])
@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("rain (mm/h)", {}),
        *[(name, {"rain_unit": "mm/hr"}) for name in ("rain_mm", "Rain rate", "rain_1h")],
    ],
)
def test_rates_are_multiplied_by_their_time(read, step, hours, header, options):
    rates = showers(step).rename(header)
    assert total(read(rates.to_csv(), **options)) == pytest.approx(rates.sum() * hours, abs=0.001)


@pytest.mark.parametrize(
    ("header", "message"), [("Rain rate", "is a rate"), ("rain_1h", "24 hours"), ("tp", "24 hours")]
)
def test_samples_of_hours_are_not_summed(read, header, message):
    with pytest.raises(LunarbookError, match=message):
        read(showers("3h").rename(header).rename_axis("valid_time").to_csv())


@pytest.mark.parametrize("step", ["10min", "1h", "3h"])
@pytest.mark.parametrize(("reset", "offset"), [("D", "0h"), ("D", "9h"), ("M", "0h"), ("Y", "0h")])
def test_counters_are_never_summed(read, step, reset, offset):
    amounts = showers(step, days=40)
    assert total(read(amounts.to_csv())) == pytest.approx(amounts.sum())
    counter = amounts.groupby((amounts.index - pd.Timedelta(offset)).to_period(reset)).cumsum()
    with pytest.raises(LunarbookError, match="running totals"):
        read(counter.round(1).to_csv())


def test_rain_so_far_in_the_month_is_not_daily_rain(read, rain):
    with pytest.raises(LunarbookError, match="running totals"):
        read(rain.groupby(rain.index.to_period("M")).cumsum().round(1).to_csv())


@pytest.mark.parametrize("code", [99, 99.9, 888, 999])
def test_a_total_like_a_code_is_rain(rain, code):
    months = rain.resample("MS").sum().round(1) + 250
    months.iloc[5] = code
    assert read_station(months).record["rain_mm"][5] == code


@pytest.mark.parametrize("code", [99, 99.9])
def test_an_amount_that_may_be_a_code_is_asked(rain, code):
    days = rain.mask(np.arange(len(rain)) % 50 == 7, code)
    with pytest.raises(LunarbookError, match="missing_codes.*keep_suspects"):
        read_station(days)
    assert total(read_station(days, keep_suspects=True)) == pytest.approx(days.sum())
    assert total(read_station(days, missing_codes=str(code))) == pytest.approx(
        days[days != code].sum()
    )


def test_many_codes_are_not_dropped_unasked(rain):
    with pytest.raises(LunarbookError, match="are 365 of 1,096.*missing_codes"):
        read_station(rain.mask(rain.index.year == 1991, 999))

import numpy as np
import pandas as pd
import pytest

from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station

xarray = pytest.importorskip("xarray")
DAYS = pd.date_range("2020-01-01 12:00", periods=2)


@pytest.fixture
def save(tmp_path):
    def to_file(values, units, time=DAYS, name="pr", **coords):
        rain = ([*coords, "time"], np.array(values, float), {"units": units})
        xarray.Dataset({name: rain}, {"time": time, **coords}).to_netcdf(tmp_path / "rain.nc")
        return tmp_path / "rain.nc"

    return to_file


@pytest.mark.parametrize(
    ("value", "units"),
    [(8.64, "mm"), (8.64, "kg m-2"), (8.64, "mm/day"), (0.36, "mm/hr"), (0.00864, "m")]
    + [(1e-4, "kg m-2 s-1"), (1e-4, "kg m**-2 s**-1"), (1e-4, "kg/m^2/s"), (1e-7, "m s-1")],
)
def test_units_and_tiny_negatives(save, amounts, value, units):
    station = read_station(save([value, -value / 1e4], units))
    assert amounts(station) == {"2020-01-01": 8.64, "2020-01-02": 0}


def test_nearest_cell_across_the_date_line(save):
    values = np.arange(12).reshape(2, 3, 2)
    path = save(values, "mm", lat=[-1, 0], lon=[179, 180, 181])
    assert read_station(path, lat=-0.2, lon=-179.1).record["rain_mm"].tolist() == [10, 11]
    with pytest.raises(LunarbookError, match=r"lat \(--lat\) and lon"):
        read_station(path)
    with pytest.raises(LunarbookError, match="outside the file"):
        read_station(path, lat=5, lon=180)


def test_named_point(save):
    station = read_station(save([[1, 2], [3, 4]], "mm", site=["Up", "Down"]), gauge="down")
    assert (station.name, station.record["rain_mm"].tolist()) == ("Down", [3, 4])


def test_monthly_rates_become_totals(save, amounts):
    time = xarray.date_range("2021-01-01", periods=2, freq="MS", calendar="noleap", use_cftime=True)
    station = read_station(save([2, 1], "mm d-1", time))
    assert amounts(station) == {"2021-01-01/01-31": 62, "2021-02-01/02-28": 28}


def test_bounds_date_a_total_that_is_stamped_at_its_end(tmp_path, amounts):
    edges = pd.date_range("2020-01-01", periods=3)
    data = xarray.Dataset(
        {
            "rr": ("time", [1.0, 2.0], {"units": "mm"}),
            "b": (("time", "n"), np.c_[edges[:-1], edges[1:]]),
        },
        {"time": ("time", edges[1:], {"bounds": "b"})},
    )
    data.to_netcdf(tmp_path / "a.nc", encoding={"time": {"units": "days since 2000-01-01"}})
    assert amounts(read_station(tmp_path / "a.nc")) == {"2020-01-01": 1, "2020-01-02": 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2], "K"), "rain_unit"),
        (([1, -5], "mm"), "2020-01-02 is negative"),
        (([1, 2], "mm", DAYS, "tas"), "rain_column"),
        ((np.arange(96) % 24, "mm", pd.date_range("2020", periods=96, freq="h")), "running totals"),
    ],
)
def test_faults_are_named(save, arguments, message):
    with pytest.raises(LunarbookError, match=message):
        read_station(save(*arguments))


def test_damaged_file(read):
    with pytest.raises(LunarbookError, match="not readable CF NetCDF"):
        read(b"\x89HDF\r\n\x1a\n cut off")


def era5_land(rain):
    """Hours that add up through the day, whose total stands at 00 UTC of the next."""
    hours = pd.date_range(rain.index[0], periods=24 * len(rain) + 1, freq="h")[1:]
    return pd.Series(np.outer(rain / 1000, np.arange(1, 25) / 24).ravel(), hours)


@pytest.mark.parametrize("form", ["hours", "grid", "name", "csv"])
def test_era5_lands_midnight_belongs_to_the_day_before(save, made_up_rain, form):
    rain = made_up_rain(1)[:40]
    tp = era5_land(rain)[slice(None) if form == "hours" else slice(23, None, 24)]
    lon = [106.8, 106.9 if form == "grid" else 107.05]
    path = save([[tp, tp]], "m", tp.index, "tp", lat=[-6.5], lon=lon)
    if form == "name":
        path = path.rename(path.with_name("ERA5_Land.nc"))
    if form == "csv":
        tp.rename("tp").rename_axis("valid_time").to_csv(path := path.with_name("era5-land.csv"))
    record = read_station(path, lat=-6.5, lon=106.8).record
    assert record["start"].tolist() == rain.index.tolist()
    assert record["rain_mm"].tolist() == pytest.approx(rain.tolist())


@pytest.mark.parametrize(
    ("name", "step"), [("era5.nc", "D"), ("era5_land_daysum.nc", "D"), ("era5_land.nc", "MS")]
)
def test_sums_and_means_of_era5_keep_their_dates(save, name, step):
    path = save([0.004, 0.006], "m", pd.date_range("2020", periods=2, freq=step), "tp")
    assert read_station(path.rename(path.with_name(name))).record["start"][0].year == 2020

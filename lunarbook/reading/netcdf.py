"""From CF NetCDF to the readings of one point."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.rain.calendars import DAY
from lunarbook.reading.names import key
from lunarbook.reading.options import ReadOptions, option
from lunarbook.reading.sources import ERA5, ERA5_LAND, is_era5_land
from lunarbook.reading.tables import Notes, Readings, Source, listed, typed
from lunarbook.reading.units import millimetres_in, stated_unit

MAX_VALUES = 30_000_000  # in one coordinate, or at one point
NOISE_MM = 0.1
STANDARD_NAME = r"(lwe_)?(thickness_of_)?(precipitation|rainfall)_(amount|flux|rate)"
SHORT_NAME = r"pr|tp|rr|rf|prcp|prate|precip(itation)?|rain(fall)?|prectot(corr)?"


def read_netcdf(name: str, path: Path, options: ReadOptions, notes: Notes) -> Readings:
    try:
        import netCDF4  # noqa: F401
        import xarray
    except ImportError:
        raise LunarbookError(
            "NetCDF needs two more libraries: pip install xarray netCDF4"
        ) from None
    try:
        with xarray.open_dataset(
            path, engine="netcdf4", decode_timedelta=False, create_default_indexes=False
        ) as data:
            return _readings(name, data, options, notes)
    except (OSError, ValueError, RuntimeError) as error:
        raise LunarbookError(f"This is not readable CF NetCDF: {cause_of(error)}") from error


def _readings(name: str, data: Any, options: ReadOptions, notes: Notes) -> Readings:
    if max(data.sizes.values(), default=0) > MAX_VALUES:
        raise LunarbookError(f"A dimension is past the limit of {MAX_VALUES:,} values.")
    rain = _variable(data, options.rain_column)
    time = _time_axis(data, rain)
    rain, gauge = _point(data, rain, time.name, options, notes)
    units = str(rain.attrs.get("units", ""))
    unit = stated_unit(units) or options.rain_unit
    if not unit:
        raise LunarbookError(f"The unit {units!r} is not known. Set {option('rain_unit')}.")
    rows = typed(**_times(data, time), amount=rain.to_numpy(), place=name)
    if options.end and not (is_later := rows["start"] > options.end).all():
        rows = rows[~is_later]
    is_negative = rows["amount"] * millimetres_in(unit) < -NOISE_MM
    if is_negative.any():
        day = rows["start"][is_negative].iloc[0]
        raise LunarbookError(f"The amount for {day:%Y-%m-%d} is negative, and rain cannot be.")
    notes.say(f"Read as NetCDF, with rain in {rain.name!r} ({units}). It may not be from a gauge.")
    notes.count("Tiny negative amounts, read as 0 mm", (rows["amount"] < 0).sum())
    notes.count("Fill values, read as no reading", rows["amount"].isna().sum())
    source = _era5(name, data) if rain.name == "tp" else Source("NetCDF", is_trusted=True)
    return Readings(rows.assign(amount=rows["amount"].clip(lower=0)), source, unit, gauge)


def _era5(name: str, data: Any) -> Source:
    """ERA5-Land goes by its name, or by its grid of 0.1 degrees."""
    about = [name, *map(str, [*data.attrs.values(), *data["tp"].attrs.values()])]
    lon = _coordinate(data, "lon", "longitude")
    steps = [] if lon is None else np.diff(lon.to_numpy().ravel()[:2]).tolist()
    steps.append(data["tp"].attrs.get("GRIB_iDirectionIncrementInDegrees", 0))
    if np.isclose(steps, 0.1, atol=0.001).any():
        about.append("ERA5-Land")
    return ERA5_LAND if is_era5_land(" ".join(about)) else ERA5


def _time_axis(data: Any, rain: Any) -> Any:
    times = [dim for dim in rain.dims if " since " in data[dim].encoding.get("units", "")]
    if len(times) != 1 or not data.sizes[times[0]]:
        raise LunarbookError(f"The variable {rain.name!r} does not have one time axis.")
    if data[times[0]].encoding.get("calendar") in ("360_day", "all_leap", "366_day"):
        raise LunarbookError("The model's calendar has days that the real one lacks.")
    return data[times[0]]


def _times(data: Any, time: Any) -> dict[str, Any]:
    """A total is often stamped at the end of its interval, so any bounds are the safer guide."""
    bounds = time.attrs.get("bounds")
    edges = data[bounds].to_numpy() if bounds in data else time.to_numpy()[:, None]
    first, last = (
        pd.to_datetime(stamps if stamps.dtype.kind == "M" else stamps.astype(str)).round("min")
        for stamps in (edges.min(axis=1), edges.max(axis=1))
    )
    start = first.normalize()
    # Bounds close a period with the next one's first day, or a month with its own last.
    is_a_month = first.is_month_start & last.is_month_end
    end = last.normalize().where(is_a_month, last.normalize() - DAY).where(last - first >= 2 * DAY)
    return {"start": start, "end": end, "minute": 60 * first.hour + first.minute}


def _variable(data: Any, wanted: str | None) -> Any:
    names = [str(name) for name in data.data_vars]
    standard = [
        n for n in names if re.fullmatch(STANDARD_NAME, data[n].attrs.get("standard_name", ""))
    ]
    found = standard or [name for name in names if re.fullmatch(SHORT_NAME, name, re.I)]
    found = [name for name in names if name == wanted] if wanted else found
    if len(found) != 1:
        raise LunarbookError(f"Set {option('rain_column')} to one of {listed(found or names)}.")
    return data[found[0]]


def _point(
    data: Any, rain: Any, time: str, options: ReadOptions, notes: Notes
) -> tuple[Any, dict[str, list[str]]]:
    """The series of the only point, the named one or the nearest one, and where that is."""
    across = [dim for dim in rain.dims if dim != time]
    lat, lon = _coordinate(data, "lat", "latitude"), _coordinate(data, "lon", "longitude")
    labels = [
        v for v in data.variables.values() if list(v.dims) == across and v.dtype.kind in "OSU"
    ]
    names = [str(name) for name in labels[0].to_numpy().astype(str).flat] if labels else []
    chosen = {dim: 0 for dim in across if rain.sizes[dim] == 1}
    if options.gauge and key(options.gauge) in map(key, names):
        chosen[across[0]] = [key(name) for name in names].index(key(options.gauge))
    elif len(chosen) < len(across):
        if lat is None or lon is None or options.lat is None or options.lon is None:
            named = f", or {option('gauge')} to one of {listed(names)}" if names else ""
            raise LunarbookError(
                f"There are several points here. Set {option('lat')} and {option('lon')}{named}."
            )
        chosen |= _nearest(lat, lon, options.lat, options.lon)
    if left := [str(dim) for dim in across if dim not in chosen]:
        raise LunarbookError(f"The rain also varies along {listed(left)}. Keep one series.")
    place = {"name": [names[chosen[across[0]]]]} if names and len(across) == 1 else {}
    if lat is not None and lon is not None:
        north, east = (v.isel(chosen, missing_dims="ignore").to_numpy().flat[0] for v in (lat, lon))
        place |= {"lat": [f"{north:.4f}"], "lon": [f"{east:.4f}"]}
        notes.say(f"The point is at latitude {north:.3f}, longitude {east:.3f}.")
    return rain.isel(chosen, missing_dims="ignore"), place


def _coordinate(data: Any, short: str, standard: str) -> Any:
    for name, variable in data.variables.items():
        stated = variable.attrs.get("standard_name")
        if stated == standard or str(name).lower() in (short, standard):
            return variable
    return None


def _nearest(lat: Any, lon: Any, north: float, east: float) -> dict[str, int]:
    if np.prod(list((dict(lat.sizes) | dict(lon.sizes)).values())) > MAX_VALUES:
        raise LunarbookError(f"The grid is past the limit of {MAX_VALUES:,} cells. Cut out a part.")

    def degrees_from(north: float, east: float, squeeze: float = 1) -> Any:
        return np.hypot(lat - north, ((lon - east + 180) % 360 - 180) * squeeze)

    distance = degrees_from(north, east, np.cos(np.radians(north)))
    cell = {dim: int(at) for dim, at in distance.argmin(...).items()}
    there = [float(v.isel(cell, missing_dims="ignore")) for v in (lat, lon)]
    spacing = degrees_from(*there)
    if distance.min() > min(float(spacing.where(spacing > 0).min()), 3):
        raise LunarbookError(
            f"Latitude {north:g}, longitude {east:g} lies outside the file, whose nearest point "
            f"is {there[0]:g}, {there[1]:g}. Check {option('lat')} and {option('lon')}."
        )
    return cell

"""The settings of a run, and what each level of effort buys."""

import ast
import logging
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator
from pydantic.fields import FieldInfo

from lunarbook.errors import LunarbookError
from lunarbook.files import check_ending, check_writable, spare_inputs
from lunarbook.networks.design import NETWORKS, Network
from lunarbook.rain.calendars import is_built_in
from lunarbook.rain.predictors import Predictors
from lunarbook.rain.records import Station
from lunarbook.reading.options import FirstDay, ReadOptions
from lunarbook.reading.predictors import read_predictors
from lunarbook.reading.small_tables import read_calendar
from lunarbook.reading.station import is_named, read_station
from lunarbook.validation import Options


@dataclass(frozen=True)
class Effort:
    """How much work the study does. Only `quick` stops training short."""

    steps: int = Network.steps
    seeds: int = 3
    networks: tuple[str, ...] = ("lstm", "gru")
    refit_years: int = 3
    tune: Mapping[str, list] | None = None
    placebo_seeds: int = 1
    every_nth_placebo: int = 1


TEST_YEARS = 15
MAX_TRIALS = 200
MAX_DAYS_AHEAD = 366  # of the day of issue
SIZES = {"units": [8, 16, 32], "lags": [12, 24]}
EFFORTS = {
    "quick": Effort(steps=40, seeds=1, networks=("lstm",), refit_years=5, every_nth_placebo=6),
    "standard": Effort(),
    "full": Effort(networks=tuple(NETWORKS), refit_years=1, tune=SIZES, placebo_seeds=3),
}
NETWORK_SETTINGS = {
    *("units", "lags", "depth", "merge", "dropout"),
    *("epochs", "learning_rate", "batch_size", "optimizer", "patience"),
}


def listed(given: Any) -> tuple:
    """One model, several or none, as a tuple."""
    models = tuple(given) if isinstance(given, list | tuple) else (given,) if given else ()
    if not all(isinstance(model, str) or callable(model) for model in models):
        raise ValueError("give a name, FILE.py:NAME, or a function such as build(lags, features)")
    return models


def _grid(given: Any) -> dict[str, list] | None:
    """Values to try by name, from a dict or from texts such as `units=8,16 lags=12,24`."""
    if given is None:
        return None
    if not isinstance(given, Mapping):
        text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        before, *parts = re.split(r"(\w[\w-]*)\s*=", text)
        if before.strip():
            raise ValueError("write it as NAME=A,B,C, such as units=8,16,32")
        names = [name.replace("-", "_") for name in parts[::2]]
        if len(set(names)) < len(names):
            raise ValueError("give each name once, with all its values")
        given = dict(zip(names, map(_values_in, parts[1::2]), strict=True))
    grid = {name: _checked_values(name, values) for name, values in given.items()}
    if (trials := math.prod(map(len, grid.values()))) > MAX_TRIALS:
        raise ValueError(f"that makes {trials:,} combinations, and the limit is {MAX_TRIALS}")
    return grid


def _values_in(text: str) -> list:
    """Python's literals, and any other word as text. Commas inside brackets part nothing."""
    values = []
    for word in re.findall(r"\(.*?\)|\[.*?\]|[^,;\s]+", text):
        try:
            is_constant = word.lower() in ("none", "true", "false")
            values.append(ast.literal_eval(word.capitalize() if is_constant else word))
        except (ValueError, SyntaxError):
            values.append(word)
    return values


def _checked_values(name: str, given: Any) -> list:
    values: list[Any] = list(given) if isinstance(given, list | tuple | range) else [given]
    if not values:
        raise ValueError(f"give {name} some values, with commas between")
    return list({repr(value): value for value in values}.values())


def _file(given: Any) -> str | None:
    if not isinstance(given, str | Path | None):
        raise ValueError("give a name or the path of a file")
    return str(given) if isinstance(given, Path) else given


def _not_gregorian(calendar: str) -> str:
    if calendar == "gregorian":
        raise ValueError("it meets the Gregorian calendar, so name another, such as hijri")
    return calendar


def _within_a_year(day: str) -> str:
    if (date.fromisoformat(day) - date.today()).days > MAX_DAYS_AHEAD:
        raise ValueError("it is over a year from today")
    return day


# Pydantic would copy a Calendar to a plain name, which has no months.
CalendarOption = Annotated[str, PlainValidator(lambda given: read_calendar(_file(given) or ""))]


class Settings(Options):
    """Everything that a chapter, a command or a function can be told, besides the station.

    The reader's options are given among the others, and kept together as `reading`.
    """

    reading: ReadOptions
    name: str | None = Field(None, description="The station's name, as shown to readers.")
    effort: Literal["quick", "standard", "full"] = Field(
        "standard", description="How many seeds, refits and networks: quick, standard or full."
    )
    scheduler: str | None = Field(
        None, description="The address of a Dask scheduler. Without one, fits run on this machine."
    )
    units: int = Field(Network.units, ge=1, le=512, description="Units in each recurrent layer.")
    lags: int = Field(Network.lags, ge=1, le=60, description="Months that a network looks back.")
    epochs: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description=f"Passes over the data. Without it, enough for {Network.steps} updates.",
    )
    depth: int = Field(Network.depth, ge=2, le=4, description="Layers in a stacked network.")
    merge: Literal["concatenate", "add"] = Field(
        "concatenate", description="How a bidirectional network joins: concatenate or add."
    )
    learning_rate: float = Field(
        Network.learning_rate, gt=0, le=1, description="The optimiser's step size."
    )
    batch_size: int = Field(
        Network.batch_size, ge=1, le=4096, description="Windows in each update."
    )
    dropout: float = Field(
        0.0, ge=0, lt=1, description="Share of each recurrent layer's outputs dropped in training."
    )
    optimizer: str = Field("adam", description="A Keras optimiser, such as adam, rmsprop or sgd.")
    patience: int | None = Field(
        None, ge=1, description="Stop after this many epochs with no gain on the last months."
    )
    models: Annotated[Any, BeforeValidator(listed)] = Field(
        (), description="More models: one of ours by name, or your own as FILE.py:NAME."
    )
    tune: Annotated[Any, BeforeValidator(_grid)] = Field(
        None, description="Values to try for a setting or a function's keyword, as NAME=A,B,C."
    )
    test_years: int = Field(TEST_YEARS, ge=1, le=100, description="The most years to test on.")
    predictors: Annotated[Any, BeforeValidator(_file)] = Field(
        None, description="A file of monthly or daily values that the models take as inputs."
    )
    predictor_delay: int | None = Field(
        None,
        ge=0,
        le=366,
        description="Days until a predictor is published. Without it, one more month or day.",
    )
    challenger: Annotated[CalendarOption, AfterValidator(_not_gregorian)] = Field(
        "hijri", description="The calendar set against the Gregorian one: a name or a file."
    )

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, given: dict[str, Any]) -> dict[str, Any]:
        reading = {name: given.pop(name) for name in given.keys() & ReadOptions.fields()}
        return given | {"reading": ReadOptions(**reading)}

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        own = {name: field for name, field in cls.model_fields.items() if name != "reading"}
        return ReadOptions.fields() | own

    @property
    def budget(self) -> Effort:
        return EFFORTS[self.effort]

    @property
    def given(self) -> set[str]:
        """The names of the settings that were given a value."""
        return {name for name in self.model_fields_set if getattr(self, name) is not None}

    @property
    def grid(self) -> Mapping[str, list]:
        """The values to try: `tune`, or else the effort's for the settings that were left alone."""
        if self.tune is not None:
            return self.tune
        usual = self.budget.tune or {}
        return {name: values for name, values in usual.items() if name not in self.given}

    @property
    def calendars(self) -> tuple[str, str]:
        """The two calendars that are compared."""
        return "gregorian", self.challenger

    @property
    def day(self) -> pd.Timestamp:
        """The day of issue."""
        return pd.Timestamp(date.today())

    def network(self, name: str, **changes: Any) -> Network:
        """The named network with these settings."""
        given = self.model_dump(include=NETWORK_SETTINGS)
        given["steps"] = self.budget.steps
        return Network(name, **given | changes)

    def read_predictors(self, file: Path | None = None) -> Predictors | None:
        """These predictors, or another file's, as they stood on the day of issue."""
        given = file or self.predictors
        if isinstance(given, str | Path):
            return read_predictors(Path(given).expanduser(), self.predictor_delay, self.day)
        return given

    def for_fits(self, models: Iterable[Any]) -> "Settings":
        """A copy that holds these models and the predictors, and none of the reader's options."""
        held = {"models": tuple(models), "predictors": self.read_predictors()}
        return self.model_copy(update=held | {"reading": ReadOptions.model_construct()})

    def read(self, station: str | Path) -> Station:
        """The station, read with these options."""
        found = read_station(station, **dict(self.reading))
        for note in found.notes:
            logging.getLogger("lunarbook").info(note)
        return replace(found, name=self.name or found.name)


class Parameters(Settings):
    """What a chapter, or a whole book, may be given."""

    station: str = Field(description="A bundled name, a file, a folder, ghcn:ID or power:LAT,LON.")
    calendar: CalendarOption = Field("gregorian", description="The calendar of the outlook.")
    indices: str = Field(
        "none", description="Climate indices for the outlook: noaa, none or a file."
    )
    threshold: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="Give the chance of passing this, in mm."
    )
    issued: Annotated[FirstDay, AfterValidator(_within_a_year)] | None = Field(
        None, description="The outlook's day of issue, by default today. Nothing later is seen."
    )
    confirmed: str | None = Field(
        None, description="Recent days whose very large readings are right, with commas between."
    )
    language: Literal["en", "id"] = Field("en", description="The bulletin's language: en or id.")
    study: str | None = Field(None, description="A folder written by `lunarbook study`.")

    def __init__(self, **given: Any) -> None:
        if given.get("issued"):  # the reader stops there, so that nothing later judges the record
            days = {name: given[name] for name in ("issued", "end") if given.get(name) is not None}
            given["end"] = min(self.from_text(days).values())
        super().__init__(**given)

    @property
    def day(self) -> pd.Timestamp:
        return pd.Timestamp(self.issued or date.today())


def input_files(given: Mapping[str, Any]) -> list[Path]:
    """The files and folders that parameters name. A name such as `bogor` or `hijri` is neither."""
    is_name: dict[str, Callable[[str], bool]] = {
        "station": is_named,
        "calendar": is_built_in,
        "challenger": is_built_in,
        "indices": lambda source: source in ("noaa", "none"),
    }
    paths = []
    for key in (*is_name, "predictors", "study"):
        value = given.get(key)
        if isinstance(value, str) and key in is_name and is_name[key](value):
            continue
        if isinstance(value, str | Path):
            paths.append(value)
    models = [model for model in listed(given.get("models")) if isinstance(model, str)]
    paths += [model.rpartition(":")[0] for model in models]
    return [Path(path).expanduser() for path in paths if path]


def check_outputs(
    given: Mapping[str, Any], tables: Iterable[str | Path | None], model: str | Path | None = None
) -> None:
    """Refuse, before any work, a file that could not be written or would replace an input."""
    paths = [Path(table) for table in tables if table]
    for path in paths:
        check_ending(path)
    if model:
        paths.append(Path(model))
        if paths[-1].suffix != ".keras":
            raise LunarbookError(f"Keras loads only a name that ends in .keras, and not {model}.")
    for path in paths:
        check_writable(path)
    spare_inputs(paths, input_files(given))
    if len({path.resolve() for path in paths}) < len(paths):
        raise LunarbookError("Each table needs a file of its own. Give different names.")

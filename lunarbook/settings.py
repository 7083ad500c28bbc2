"""The settings of a run, and what each level of effort buys."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lunarbook.networks.design import NETWORKS, Network
from lunarbook.rain.records import Station
from lunarbook.reading import ReadOptions, read_station


@dataclass(frozen=True)
class Effort:
    """How much work the study does. Only `quick` stops training short."""

    steps: int
    seeds: int
    networks: tuple[str, ...]
    refit_years: int
    grid_search: bool
    placebo_seeds: int
    every_nth_placebo: int
    simulations: int


EFFORTS = {
    "quick": Effort(40, 1, ("lstm",), 5, False, 1, 6, 10),
    "standard": Effort(Network.steps, 3, ("lstm", "gru"), 3, False, 1, 1, 100),
    "full": Effort(Network.steps, 3, tuple(NETWORKS), 1, True, 3, 1, 400),
}


class Settings(ReadOptions):
    """Everything that a chapter, a command or a function can be told, besides the station."""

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

    @property
    def budget(self) -> Effort:
        return EFFORTS[self.effort]

    @property
    def reading(self) -> dict[str, Any]:
        """The options of the reader alone."""
        return self.model_dump(include=set(ReadOptions.model_fields))

    def network(self, name: str, **changes: Any) -> Network:
        """The named network with these settings."""
        shape = self.model_dump(include={"units", "lags", "epochs", "depth", "merge"})
        return replace(Network(name, steps=self.budget.steps, **shape), **changes)

    def read(self, station: str | Path) -> Station:
        """The station, read with these options."""
        found = read_station(station, **self.reading)
        for note in found.notes:
            logging.getLogger("lunarbook").info(note)
        return replace(found, name=self.name or found.name)


class Parameters(Settings):
    """What a chapter, or a whole book, may be given."""

    station: str = Field(description="A bundled name, a file, a folder, ghcn:ID or power:LAT,LON.")
    calendar: str = Field("gregorian", description="The calendar of the outlook.")
    indices: str = Field(
        "none", description="Climate indices for the outlook: noaa, none or a file."
    )
    threshold: float | None = Field(
        None, ge=0, description="Give the chance of passing this, in mm."
    )
    study: str | None = Field(None, description="A folder written by `lunarbook study`.")

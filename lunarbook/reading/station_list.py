"""The list of stations to study."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from lunarbook.errors import LunarbookError
from lunarbook.rain.records import Station
from lunarbook.reading import ReadOptions, is_named, read_station
from lunarbook.reading.small_tables import read_table

COLUMNS = {
    *("id", "file", "name", "region", "country", "tests"),
    *("producer", "copy", "note", *ReadOptions.model_fields),
}


@dataclass(frozen=True)
class Entry:
    """One row of the list, less its empty cells."""

    cells: dict[str, str]
    folder: Path

    @property
    def id(self) -> str:
        return self.cells["id"]

    @property
    def region(self) -> str:
        """The name that gauges with the same weather share. Without one, a gauge stands alone."""
        return self.cells.get("region", self.id)

    @property
    def source(self) -> str | Path:
        file = self.cells.get("file", "")
        return file if not file or is_named(file) else self.folder / Path(file).expanduser()

    def read(self, defaults: dict[str, object]) -> Station:
        """The station, read with the row's options where it has them."""
        given = {name: self.cells[name] for name in ReadOptions.model_fields if name in self.cells}
        for name in given.keys() & {"lat", "lon"}:
            given[name] = given[name].replace(",", ".")
        station = read_station(self.source, **defaults | ReadOptions.from_text(given))
        return replace(station, name=self.cells.get("name", self.id))


def read_list(path: Path, records: str | Path | None = None) -> list[Entry]:
    """The rows below the header that names `id` and `file`, in a CSV or a workbook.

    Files are sought from the folder `records`, by default the list's own.
    """
    folder = Path(records).expanduser() if records else path.parent
    regions: dict[str, str] = {}
    entries: dict[str, Entry] = {}
    for _, filled in read_table(path, ("id", "file")).iterrows():
        cells = filled.dropna().to_dict()
        if "id" not in cells or cells["id"] in entries:
            row = list(cells.values())
            raise LunarbookError(f"The row {row} of {path.name} needs an id of its own.")
        if region := cells.get("region"):  # "java" is the region first spelt "Java"
            cells["region"] = regions.setdefault(" ".join(region.casefold().split()), region)
        entries[cells["id"]] = Entry(cells, folder)
    if unused := {name for entry in entries.values() for name in entry.cells} - COLUMNS:
        logging.getLogger("lunarbook").warning(f"Columns not used: {', '.join(sorted(unused))}.")
    if not entries:
        raise LunarbookError(f"{path.name} lists no station. Add a row with an id and a file.")
    return list(entries.values())

"""Moved to `small_tables`."""

from pathlib import Path

from lunarbook.reading.small_tables import read_table


def rows_by_name(path: Path, needed: tuple[str, ...]) -> list[dict[str, str]]:
    """The filled cells of each row below the header that has the needed names, in lower case."""
    return [
        {name: cell for name, cell in row.items() if isinstance(cell, str)}
        for row in read_table(path, needed).to_dict("records")
    ]

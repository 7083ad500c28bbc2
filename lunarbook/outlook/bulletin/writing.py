"""Run the bulletin's notebook, and put its two files into a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import write_file, write_table
from lunarbook.settings import Parameters

PAGE, TABLE = "index.html", "outlook.csv"
OUR_MARK = b'<meta name="generator" content="lunarbook bulletin">'


def write_bulletin(parameters: Mapping[str, Any], folder: Path) -> dict[str, str]:
    """Write the page and the CSV. Returns the cause for each gauge that was left out."""
    from lunarbook.publishing.chapters import execute  # slow to import, and `save` needs none of it

    settings = Parameters(**parameters)
    check_folder(folder)
    given = {name: str(v) if isinstance(v, Path) else v for name, v in parameters.items()}
    # papermill takes days only as text.
    given |= settings.model_dump(include={"issued", "start", "end"})
    execute("bulletin", given | {"folder": str(folder)})
    table = pd.read_csv(folder / TABLE, usecols=["id", "problem"], dtype=str, keep_default_na=False)
    return {gauge: problem for gauge, problem in table.itertuples(index=False) if problem}


def save(page: str, table: pd.DataFrame, folder: Path) -> None:
    """Write both files, over those of an earlier bulletin."""
    check_folder(folder)
    write_file(folder / PAGE, page.encode())
    write_table(table, folder / TABLE)


def check_folder(folder: Path) -> None:
    """Refuse to replace files that no bulletin wrote."""
    if folder.is_file():
        raise LunarbookError(f"{folder} is a file. Give a folder for the bulletin.")
    is_ours = (folder / PAGE).is_file() and OUR_MARK in (folder / PAGE).read_bytes()
    for name in (PAGE, TABLE):
        if (folder / name).exists() and not is_ours:
            raise LunarbookError(
                f"{folder / name} is not part of a bulletin, and would be replaced. Move it, or "
                "choose another folder."
            )

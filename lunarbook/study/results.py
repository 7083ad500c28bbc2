"""A study's folder, read back."""

import json
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA

FORMAT = 1
OUR_STUDY = DATA / "results"
BOGOR_IN_FULL = OUR_STUDY / "bogor"


class Results:
    """The tables that `lunarbook study` wrote, by name: `Results(folder)["scores"]`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        try:
            self.manifest = json.loads((self.folder / "manifest.json").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            raise LunarbookError(
                f"{str(folder)!r} is not a study. Give a folder written by `lunarbook study`."
            ) from None
        if self.manifest.get("format") != FORMAT:
            raise LunarbookError(f"The study in {str(folder)!r} needs a newer lunarbook.")
        self.effort: str = self.manifest["settings"]["effort"]

    def __getitem__(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name}.csv"
        if not path.is_file():
            raise LunarbookError(f"The study lacks {path.name}. Run `lunarbook study` again.")
        text = dict.fromkeys(("station", "name", "producer", "error"), "str")
        return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])

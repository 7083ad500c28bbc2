"""A study's folder, read back."""

import json
from pathlib import Path

import pandas as pd

from lunarbook.errors import LunarbookError
from lunarbook.files import DATA

FORMAT = 2
MANIFEST = "manifest.json"
OUR_STUDY = DATA / "results"
BOGOR_IN_FULL = OUR_STUDY / "bogor"
TEXT_COLUMNS = ("station", "name", "producer", "region", "country", "group", "model", "error")
FORMAT_1_TABLES = [
    *("gauges", "protocol", "scores", "years", "gaps", "sizes"),
    *("placebo", "phase", "phase_profile", "calibration", "outlook"),
]


class Results:
    """The tables that `lunarbook study` wrote, by name: `Results(folder)["scores"]`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser()
        try:
            self.manifest = json.loads((self.folder / MANIFEST).read_text(encoding="utf-8"))
            self.format: int = int(self.manifest["format"])
            self.effort: str = self.manifest["settings"]["effort"]
        except (OSError, ValueError, LookupError, TypeError):
            raise LunarbookError(
                f"{str(folder)!r} is not a study. Give a folder written by `lunarbook study`."
            ) from None
        if self.format > FORMAT:
            raise LunarbookError(f"The study in {str(folder)!r} needs a newer lunarbook.")
        self.challenger: str = self.manifest["settings"].get("challenger", "hijri")
        self.tables = FORMAT_1_TABLES if self.format == 1 else list(self.manifest["tables_sha256"])

    def __contains__(self, name: str) -> bool:
        """Whether the study has this table, with at least one row."""
        return name in self.tables and not self[name].empty

    def __getitem__(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name}.csv"
        if not path.is_file():
            raise LunarbookError(f"The study lacks {path.name}. Run `lunarbook study` again.")
        text = dict.fromkeys(TEXT_COLUMNS, "str")
        table = pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
        for key in {"station", "region", "group"} & set(table):  # less a spreadsheet's guard
            table[key] = table[key].str.replace(r"^'(?=[=+\-@])", "", regex=True)
        # Format 1 knew no regions, and one challenger only.
        if name == "gauges" and "region" not in table:
            table = table.assign(country=pd.Series(dtype="str"), region=table["station"])
        if name in ("gaps", "years"):
            table.columns = table.columns.str.replace("hijri_", "challenger_")
            table = table.replace({"variant": {"Hijri a day later": "a day later"}})
        return table

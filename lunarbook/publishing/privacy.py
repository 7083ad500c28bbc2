"""Keep the builder's folders and scheduler out of a book, which may be sent to anyone."""

import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lunarbook.pages.tables import latex_text
from lunarbook.pages.words import literal

UNNAMED_FILE = "your-file"


def named_files(parameters: Mapping[str, Any]) -> dict[str, Path]:
    """The files and folders that parameters name, by the text that names them."""
    texts = []
    for key in ("station", "study", "indices", "predictors", "calendar", "challenger"):
        texts.append(str(parameters.get(key) or ""))
    models = parameters.get("models") or []
    for model in [models] if isinstance(models, str) else models:
        texts.append(model.rpartition(":")[0])
    return {text: Path(text).expanduser() for text in texts if _exists(text)}


def stand_ins(parameters: Mapping[str, Any]) -> dict[str, str]:
    """What to show for each path: its last part, or not even that for a renamed station."""
    shown = {text: path.resolve().name for text, path in named_files(parameters).items()}
    station = parameters["station"]
    if parameters.get("name") and station in shown:
        shown[station] = UNNAMED_FILE + Path(station).suffix
    return shown


def public(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters as a reader may see them."""
    shown = stand_ins(parameters)

    def one(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [one(item) for item in value]
        if not isinstance(value, str):
            return value
        file, colon, name = value.rpartition(":")
        return shown[file] + colon + name if file in shown else shown.get(value, value)

    return {key: one(value) for key, value in parameters.items() if key != "scheduler"}


def scrubbed(text: str, parameters: Mapping[str, Any]) -> str:
    """An output without the paths that a notice or an error may have quoted."""
    shown = stand_ins(parameters)
    for given, path in named_files(parameters).items():
        # A bare word, such as a folder called "rain", would also match ordinary sentences.
        spellings = [str(path.resolve()), given, path.name]
        for spelling in (one for one in spellings if set(one) & set("/\\.") and len(one) > 2):
            for escape in (str, literal, html.escape, latex_text):
                text = text.replace(escape(spelling), escape(shown[given]))
    return text


def _exists(text: str) -> bool:
    return bool(text) and Path(text).expanduser().exists()

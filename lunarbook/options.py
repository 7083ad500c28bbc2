"""Checked options. Each has one name in Python, papermill and the command line."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from lunarbook.errors import LunarbookError


class Options(BaseModel):
    """Named values that refuse a misspelt name or a wrong type with a plain message."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    def __init__(self, **given: Any) -> None:
        try:
            super().__init__(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            name, value = str(problem["loc"][0]), problem["input"]
            known = list(type(self).model_fields)
            if name not in known:
                close = get_close_matches(name.lower(), known, n=1)
                fix = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
                raise LunarbookError(f"Unknown parameter {name!r}. {fix}") from None
            fix = f"{problem['msg']}."
            if problem["type"] == "string_type":
                fix += f" With papermill, pass it as -r {name} VALUE to keep it as text."
            raise LunarbookError(f"Bad value {value!r} for {name}. {fix}") from None

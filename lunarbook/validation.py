"""Named values that are checked as they are given, in Python, papermill or a command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from lunarbook.errors import LunarbookError


class Options(BaseModel):
    """Named values that refuse a misspelt name or a wrong type with a plain message."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    def __init__(self, **given: Any) -> None:
        known = list(self.fields())
        for name in given.keys() - known:
            close = get_close_matches(name.lower(), known, n=1)
            fix = f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}."
            raise LunarbookError(f"Unknown parameter {name!r}. {fix}")
        with _plain_errors():
            super().__init__(**given)

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """All that may be given, by name."""
        return cls.model_fields

    @classmethod
    def checked(cls, name: str, value: Any) -> dict[str, Any]:
        """One option by its name, if it may have this value."""
        return cls(**{name: value}).model_dump(include={name})

    @classmethod
    def from_text(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """Options as typed in a command or a station list, converted to their types."""
        converted = {}
        for name, text in given.items():
            kind: Any = cls.fields()[name].annotation
            with _plain_errors(name):
                converted[name] = TypeAdapter(kind).validate_python(text)
        return converted


@contextmanager
def _plain_errors(name: object = None) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        name = name or problem["loc"][0]
        cause = problem["msg"].removeprefix("Value error, ")
        fix = f"{cause[0].upper()}{cause[1:]}."
        if problem["type"] == "string_type":
            fix += f" With papermill, pass it as -r {name} VALUE to keep it as text."
        raise LunarbookError(f"Bad value {problem['input']!r} for {name}. {fix}") from None

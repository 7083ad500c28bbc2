"""Parts of computed sentences. This module is light, so that the build can use it too."""

import re
from collections.abc import Iterable

# Keys in an output's metadata, by which a chapter tells the build what to do with it
FILES = "lunarbook-files"
NOTEBOOK_ONLY = "lunarbook-notebook-only"
SMOKE_TEST = (
    "This is a smoke test, at quick effort. The networks trained here are undertrained, and "
    "their results prove nothing."
)


def literal(text: object) -> str:
    """Text that neither Markdown nor HTML will read as markup."""
    return re.sub(r"[^\w ,.'-]|_", lambda sign: f"&#{ord(sign[0])};", " ".join(str(text).split()))


def listing(items: Iterable[object], empty: str = "none") -> str:
    """Items as in a sentence: "a, b and c"."""
    *others, last = [str(item) for item in items] or [empty]
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: float, one: str, many: str | None = None) -> str:
    """A count as in a sentence: "no months", "1 month" or "1,200 months"."""
    if number == 1:
        return f"1 {one}"
    amount = f"{number:,.0f}" if number else "no"
    return f"{amount} {many or one + 's'}"

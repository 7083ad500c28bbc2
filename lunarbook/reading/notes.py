"""What the reader tells the user."""

from collections import Counter


def option(name: str) -> str:
    """An option's name as Python and papermill spell it, then as the command line does."""
    return f"{name} (--{name.replace('_', '-')})"


def listed(names: list[str], most: int = 12) -> str:
    """Some names from a file, quoted and cut short for a message."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


class Notes:
    """Sentences on what was recognised and assumed. Each is said once, however many files."""

    def __init__(self) -> None:
        self._said: dict[str, None] = {}
        self._counts: Counter[str] = Counter()

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: int = 1) -> None:
        if number:
            self._counts[what] += int(number)

    def sentences(self) -> tuple[str, ...]:
        return (*self._said, *(f"{what}: {number:,}." for what, number in self._counts.items()))

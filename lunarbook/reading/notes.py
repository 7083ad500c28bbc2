"""What the reader tells the user."""

from collections import Counter

from lunarbook.errors import LunarbookError

SMALL_SHARE = 0.1  # of the amounts, which may be left out without asking
FEW = 5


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
        self.assumed_years: set[int] = set()

    def say(self, sentence: str) -> None:
        self._said[sentence] = None

    def count(self, what: str, number: int = 1) -> None:
        if number:
            self._counts[what] += int(number)

    def leave_out(self, what: str, number: int, among: int, question: str) -> None:
        """Count amounts that go unused, or ask where they are more than a small share."""
        if number > max(FEW, SMALL_SHARE * among):
            raise LunarbookError(f"{what} are {number:,} of {among:,}. {question}")
        self.count(f"{what}, left out", number)

    def sentences(self) -> tuple[str, ...]:
        if years := self.assumed_years:
            span = f"{min(years)} to {max(years)}" if len(years) > 1 else min(years)
            self.say(
                f"Two-digit years are read as {span}. If they are of another century, or "
                f"Buddhist, set {option('year')} to the record's first Gregorian year."
            )
        return (*self._said, *(f"{what}: {number:,}." for what, number in self._counts.items()))

"""The bulletin's sentences, names of months and numbers, in one language."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from lunarbook.outlook import text

SENTENCES = Path(__file__).with_name("words.yml")


class Words:
    """`words("key", name=...)` is a sentence of words.yml. All that it returns is plain text."""

    def __init__(self, language: str) -> None:
        every = yaml.safe_load(SENTENCES.read_text(encoding="utf-8"))
        self.language = language
        self._sentences = {key: both[language] for key, both in every["sentences"].items()}
        self._months = every["months"].get(language, {})

    def __call__(self, key: str, **values: Any) -> str:
        return self._sentences[key].format(**values)

    def label(self, english: str) -> str:
        """A label of a calendar, or a date, with the month's name in this language."""
        for name, own in self._months.items():
            english = re.sub(rf"^(\d+ )?{name}(?= )", rf"\g<1>{own}", english)
        return english

    def short_label(self, english: str) -> str:
        """The same without its year."""
        return re.sub(r" \d{4}$", "", self.label(english))

    def day(self, day: pd.Timestamp) -> str:
        return self.label(f"{day.day} {day.month_name()} {day.year}")

    def number(self, value: float | None, style: str) -> str:
        return "–" if pd.isna(value) else self._local(format(value, style))

    def mm(self, amount: float | None) -> str:
        return "–" if amount is None or pd.isna(amount) else self._local(text.mm(amount))

    def chance(self, chance: float) -> str:
        return text.percent(chance).replace("-", "–")

    def _local(self, number: str) -> str:
        return number.replace(".", self("decimal_mark")).replace("-", "−")

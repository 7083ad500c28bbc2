"""Judge a record's gaps, and set aside what cannot be weather."""

from lunarbook.quality.screening import suspects

__all__ = ["suspects"]

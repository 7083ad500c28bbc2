"""Moved to `small_tables`."""

from lunarbook.reading.small_tables import read_calendar  # noqa: F401

"""Each command of lunarbook is also one of these functions."""

from lunarbook.api import (
    build_book,
    convert,
    hindcast,
    rain_outlook,
    run_study,
    write_bulletin,
)
from lunarbook.errors import LunarbookError
from lunarbook.reading import read_station

__all__ = [
    "LunarbookError",
    "build_book",
    "convert",
    "hindcast",
    "rain_outlook",
    "read_station",
    "run_study",
    "write_bulletin",
]

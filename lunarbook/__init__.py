"""Each command of lunarbook is also one of these functions."""

from lunarbook.api import (
    build_book,
    convert,
    hindcast,
    rain_outlook,
    run_study,
    write_bulletin,
)
from lunarbook.errors import LunarbookError, TooShortError
from lunarbook.files import DATA
from lunarbook.reading import read_station
from lunarbook.settings import Parameters

__all__ = [
    "DATA",
    "LunarbookError",
    "Parameters",
    "TooShortError",
    "build_book",
    "convert",
    "hindcast",
    "rain_outlook",
    "read_station",
    "run_study",
    "write_bulletin",
]

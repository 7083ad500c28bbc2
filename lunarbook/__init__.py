"""Each command of lunarbook is also one of these functions."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "api": ["convert", "hindcast", "rain_outlook"],
        "errors": ["LunarbookError", "TooShortError"],
        "files": ["DATA"],
        "outlook.bulletin.writing": ["write_bulletin"],
        "publishing.station_book": ["build_book"],
        "reading.station": ["read_station"],
        "settings": ["Parameters"],
        "study.run": ["run_study"],
    },
)

"""From a station's name, path or address to its record."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "options": ["ReadOptions"],
        "station": ["StationLike", "is_named", "read_station"],
    },
)

"""A page and a CSV that a climate officer can send out: last month, the season, and the outlook."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "gauges": ["study_gauges"],
        "tables": ["lean_record", "overview", "track_record"],
        "writing": ["save"],
    },
)

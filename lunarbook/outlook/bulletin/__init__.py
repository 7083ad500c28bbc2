"""A page and a CSV that a climate officer can send out: last month, and the outlook."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "gauges": ["notes_taken", "study_gauges"],
        "page": ["bulletin_page"],
        "tables": ["outlook_csv", "overview", "track_record"],
        "words": ["Words"],
        "writing": ["save"],
    },
)

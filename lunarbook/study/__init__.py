"""The whole study, on many stations."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "pooling": ["stored_tables"],
        "results": ["BOGOR_IN_FULL", "OUR_STUDY", "Results"],
    },
)

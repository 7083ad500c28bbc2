"""The rainfall outlook: its model, its chances, and the hindcast that says how far to trust it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["text"],
    submod_attrs={
        "from_model": ["ModelOutlook"],
        "indices": ["load_indices"],
        "products": ["day_in_book", "make_outlook", "record_until"],
        "verification": ["past_outlooks", "share"],
    },
)

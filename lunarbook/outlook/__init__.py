"""The rainfall outlook: its model, its chances, and the hindcast that says how far to trust it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["text"],
    submod_attrs={
        "from_model": ["ModelOutlook"],
        "indices": ["load_indices", "warn_if_late"],
        "products": [
            "as_of",
            "day_in_book",
            "day_of_issue",
            "given_predictors",
            "make_outlook",
            "record_until",
        ],
        "text": ["outlook_text"],
        "verification": ["past_outlooks", "share", "verify"],
    },
)

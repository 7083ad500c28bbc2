"""Judge a record's gaps, and set aside what cannot be weather."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "screening": ["suspects"],
    },
)

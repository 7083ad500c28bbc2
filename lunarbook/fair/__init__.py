"""The claim, tested fairly."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "hindcasting": ["Hindcast"],
        "moon": ["gauge_sums", "gauge_waves"],
        "placebo": ["placebo_table"],
        "planting": ["planted"],
        "ranks": ["rank_among_neighbours"],
        "verdict": ["MARGIN", "in_words"],
    },
)

"""The paper, reproduced on its own terms."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "protocol": [
            "LENGTHS",
            "Split",
            "mape_by_calendar",
            "paper_months",
            "paper_record",
            "paper_scores",
            "paper_splits",
            "reproduce",
            "seeded",
        ],
    },
)

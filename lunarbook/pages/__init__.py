"""What the chapters share: set-up, sentences, tables and the style of figures."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submodules=["family"],
    submod_attrs={
        "chapter": ["Chapter"],
        "display": ["say", "show", "tabulate"],
        "parameters": ["given_in"],
        "style": [
            "BLUE",
            "GREEN",
            "GREY",
            "INK",
            "ORANGE",
            "PURPLE",
            "RED",
            "land",
            "legend_on_top",
            "log_if_wide",
            "panels",
        ],
        "words": ["counted", "listing", "literal"],
    },
)

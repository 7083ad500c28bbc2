"""The paper's recurrent networks. TensorFlow is imported only where one is trained."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "backend": ["keras"],
        "design": ["NETWORKS", "title"],
        "series": ["MinMax", "windows"],
    },
)

"""A progress bar for terminals and notebooks."""

import sys

from tqdm import tqdm


def progress_bar(total: int | None) -> tqdm:
    """A bar that appears once work has taken a second. The book drops its stream."""
    watched = "ipykernel" in sys.modules or sys.stderr.isatty()
    return tqdm(total=total, unit="job", delay=1, mininterval=0.5, leave=False, disable=not watched)

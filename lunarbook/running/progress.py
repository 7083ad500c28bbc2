"""Progress and notices, for terminals and notebooks."""

import logging
import sys

from tqdm import tqdm


def progress_bar(total: int | None) -> tqdm:
    """A bar that appears once work has taken a second. The book drops its stream."""
    watched = "ipykernel" in sys.modules or sys.stderr.isatty()
    return tqdm(total=total, unit="job", delay=1, mininterval=0.5, leave=False, disable=not watched)


def report_to(handler: logging.Handler, level: int = logging.INFO) -> None:
    """Send the package's notices to one place, each only once."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    handler.addFilter(is_new)
    log = logging.getLogger("lunarbook")
    log.handlers, log.propagate = [handler], False
    log.setLevel(level)

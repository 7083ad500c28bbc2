"""The one error that users are meant to see."""


class LunarbookError(Exception):
    """Bad input or a failed service. The message names the cause and the fix."""

    def _render_traceback_(self) -> list[str]:
        # IPython calls this, so that a notebook shows the message without a stack.
        return [f"LunarbookError: {self}"]


class TooShortError(LunarbookError):
    """The record is too short for an analysis. The message says how much it needs."""

"""The user's own model: a function, given in Python or as FILE.py:NAME."""

import inspect
import random
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.fold import QUANTILES, Fold, Forecaster
from lunarbook.running.parcel import Parcel, is_own


@dataclass(frozen=True)
class OwnModel:
    """A user's function as it was when given, so that a later edit makes another model.

    It is `build(lags, features)` if `builds`, and otherwise a function of a `Fold`.
    """

    name: str
    builds: bool
    parcel: Parcel = field(repr=False)

    @classmethod
    def of(cls, function: Callable, name: str, builds: bool, file_code: str = "") -> "OwnModel":
        """`file_code` is the rest of the function's file, so that any edit to it is noticed."""
        try:
            return cls(name, builds, Parcel.of((function, file_code)))
        except Exception as error:
            raise LunarbookError(
                f"The model {name} uses something that cannot be sent to a worker ({error}). "
                "Make or open that inside the function."
            ) from error

    def __call__(self, lags: int, features: int) -> Any:
        return self.function()(lags, features)

    def function(self) -> Callable:
        """A fresh copy of the function, which remembers nothing of earlier calls."""
        if self.parcel.modules & {"keras", "tensorflow"}:
            load_keras()
        return self.parcel.open()[0]

    def fault(self, what: str) -> LunarbookError:
        """An error that names the model and the line on which it is defined."""
        function, place = _innermost(self.function()), ""
        if inspect.isfunction(function):
            place = f" ({_place(function.__globals__, function.__code__.co_firstlineno)})"
        return LunarbookError(f"The model {self.name}{place} {what}")

    @contextmanager
    def running(self, seed: int | None = None) -> Iterator[None]:
        """Turn any failure into an error with its line. A seed fixes the shared random numbers."""
        if seed is not None:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002  (scikit-learn draws from this one)
        try:
            yield
        except (Exception, SystemExit) as error:
            cause = describe(error)
            if place := failed_line(error):
                raise LunarbookError(f"The model {self.name} failed in {place}: {cause}") from error
            if cause.startswith(f"The model {self.name} "):
                raise
            raise self.fault(f"failed: {cause}") from error

    def forecast(self, fold: Fold) -> np.ndarray:
        """Call a function of a `Fold` once for each origin, on a fold that ends there."""
        with self.running(seed=0):
            function = self.function()
        rows = []
        for origin in fold.origins:
            past = fold.up_to(origin)
            with self.running():
                returned = function(past)
            rows.append(self._checked(returned, past)[-1])
        return np.array(rows)

    def _checked(self, returned: Any, fold: Fold) -> np.ndarray:
        wanted = fold.targets.shape
        try:
            rates = np.asarray(returned, float)
        except (TypeError, ValueError):
            rates = np.empty(())
        if rates.shape not in (wanted, (*wanted, len(QUANTILES))):
            found = f"the shape {rates.shape}" if rates.ndim else type(returned).__name__
            raise self.fault(
                f"returned {found}. It must return mm a day for each origin and lead: an array "
                f"with the shape of fold.targets, here {wanted}."
            )
        if np.isinf(rates).any():
            raise self.fault("forecast an infinite amount.")
        return rates


def guarded(forecaster: Forecaster, name: str) -> Forecaster:
    """The package's own forecaster as it is; any other, kept from seeing past each origin."""
    module = getattr(_innermost(forecaster), "__module__", None) or ""
    if module.startswith("lunarbook.") and not hasattr(forecaster, "__wrapped__"):
        return forecaster
    return partial(OwnModel.forecast, OwnModel.of(forecaster, name, builds=False))


def builds_a_model(function: Callable, name: str) -> bool:
    """Whether a function takes `(lags, features)`, and not a `Fold`."""
    parameters = inspect.signature(function).parameters
    needed = [
        one
        for one in parameters.values()
        if one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    ]
    if len(needed) == 2 or list(parameters)[:2] == ["lags", "features"]:
        return True
    if len(needed) == 1 and needed[0].name != "lags":
        return False
    raise LunarbookError(
        f"The model {name} must take (lags, features) and return a Keras or scikit-learn model, "
        "or take (fold) and return its forecasts."
    )


def load_keras() -> None:
    """Import Keras before the user's code does: quietly, or with a plain error if it is absent."""
    from lunarbook.networks import backend  # noqa: F401


def failed_line(error: BaseException) -> str | None:
    """The last line of the user's own code that an error passed through."""
    places = [
        _place(frame.f_globals, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if "__name__" in frame.f_globals and is_own(frame.f_globals["__name__"])
    ]
    return places[-1] if places else None


def describe(error: BaseException) -> str:
    """An error's kind and message, on one line and without Keras's terminal colours."""
    message = " ".join(str(error).replace("\x1b[1m", "").replace("\x1b[0m", "").split())
    return message if isinstance(error, LunarbookError) else f"{type(error).__name__}: {message}"


def _place(namespace: dict[str, Any], line: int) -> str:
    file = namespace.get("__file__")
    return f"{Path(file).name if file else 'its cell'}, line {line}"


def _innermost(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return function

"""The user's own model: a function, given in Python or as FILE.py:NAME."""

import ast
import importlib
import inspect
import os
import pickle
import random
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

import numpy as np

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.forecasting.fold import QUANTILES, Fold, Forecaster
from lunarbook.running.parcel import Parcel, forget_own_modules, is_own
from lunarbook.settings import NETWORK_SETTINGS

Model = str | Callable
IMPORTS_KERAS = re.compile(rb"^(import|from) (keras|tensorflow)\b", re.MULTILINE)


@dataclass(frozen=True)
class OwnModel:
    """A user's function as it was when given: `build(lags, features)`, or a function of a `Fold`.

    It may open any file as it runs, so no two loads have the same `identity`, and none is ever
    served the fits of another.
    """

    name: str
    builds: bool
    identity: str = field(repr=False)
    parcel: Parcel = field(repr=False, compare=False)
    keywords: dict[str, bool] = field(compare=False)  # its further arguments: is each required?
    values: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, function: Callable, name: str) -> "OwnModel":
        builds = _builds_a_model(function, name)
        keywords = keywords_of(function, after=2 if builds else 1)
        try:
            return cls(name, builds, uuid4().hex, Parcel.of(function), keywords)
        except Exception as error:
            raise LunarbookError(
                f"The model {name} uses something that cannot be sent to a worker ({error}). "
                "Make or open that inside the function."
            ) from error

    def given(self, values: dict[str, Any]) -> "OwnModel":
        """The model, with values for some of its keywords."""
        return replace(self, values=values, identity=f"{self.identity} {values!r}")

    def __call__(self, lags: int, features: int) -> Any:
        return self.function()(lags, features)

    def function(self) -> Callable:
        """A fresh copy of the function, which remembers nothing of earlier calls."""
        if self.parcel.libraries & {"keras", "tensorflow"}:
            _load_keras()
        return partial(self.parcel.open(), **self.values)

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
            cause = _describe(error)
            if place := _failed_line(error):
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


def is_keras(built: object) -> bool:
    """Whether a builder has returned a Keras model, and not a regressor."""
    return "keras" in sys.modules and isinstance(built, sys.modules["keras"].Model)


def guarded(forecaster: Forecaster, name: str) -> Forecaster:
    """The package's own forecaster as it is; any other, kept from seeing past each origin."""
    module = getattr(_innermost(forecaster), "__module__", None) or ""
    if module.startswith("lunarbook.") and not hasattr(forecaster, "__wrapped__"):
        return forecaster
    return partial(OwnModel.forecast, OwnModel.of(forecaster, name))


def keywords_of(function: Callable, after: int) -> dict[str, bool]:
    """The named arguments that follow a function's first few, and whether each is required."""
    later = list(inspect.signature(function).parameters.values())[after:]
    named = [one for one in later if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
    return {one.name: one.default is one.empty for one in named}


def _builds_a_model(function: Callable, name: str) -> bool:
    """Whether a function takes `(lags, features)`, and not a `Fold`."""
    names = list(inspect.signature(function).parameters)
    if names[:2] == ["lags", "features"] or names[:1] == ["fold"]:
        return names[0] == "lags"
    later = keywords_of(function, after=1)
    needed = [one for one, required in later.items() if required and one not in NETWORK_SETTINGS]
    if names and (len(needed) == 1 or (not needed and names[0] != "lags")):
        return bool(needed)
    raise LunarbookError(
        f"The model {name} must take (lags, features) and return a Keras or scikit-learn model, "
        "or take (fold) and return its forecasts."
    )


def name_of(model: Model) -> str:
    """The name of a model's rows."""
    model = _innermost(model)
    if isinstance(model, str):
        return model.rpartition(":")[2]
    if isinstance(model, OwnModel):
        return model.name
    if not hasattr(model, "__name__"):
        raise LunarbookError(
            f"A {type(model).__name__} was given as a model. Give a function that takes "
            "(lags, features) and returns it, so that each fit starts afresh."
        )
    return model.__name__.strip("<>")


def load_model(model: Model) -> str | OwnModel:
    """One of our names as it is; a user's function or file, as it stands now."""
    if isinstance(model, OwnModel):
        return model
    name = name_of(model)
    if not isinstance(model, str):
        return OwnModel.of(model, name)
    if file := _file_of(model):
        return replace(_from_file(file, name.partition("+")[0]), name=name)
    return model


def as_text(models: Iterable[Model], folder: Path) -> list[str]:
    """The models as text that works in another process. A function gets a file in `folder`."""
    texts: list[str] = []
    for model in models:
        name = name_of(model)
        if isinstance(model, str):
            file = _file_of(model)
        else:
            file = folder / f"model_{len(texts)}.py"
            function, packed = name.partition("+")[0], pickle.dumps(load_model(model))
            source = f"import pickle\nglobals()[{function!r}] = pickle.loads({packed!r})\n"
            file.write_text(source, "utf-8")
        texts.append(f"{file}:{name}" if file else name)
    return texts


def _file_of(model: str) -> Path | None:
    file, _, name = model.rpartition(":")
    if name.partition("+")[0].endswith(".py"):
        raise LunarbookError(f"Say which function of {model} is the model, as FILE.py:NAME.")
    if file and not file.endswith(".py"):
        raise LunarbookError(f"A model must be in a file that ends in .py, and {file} does not.")
    return Path(file).expanduser().resolve() if file else None


def _from_file(file: Path, name: str) -> OwnModel:
    try:
        source = file.read_bytes()
        tree = ast.parse(source, file)
    except OSError as error:
        raise LunarbookError(f"Cannot read the model file {file}: {cause_of(error)}.") from error
    except (SyntaxError, ValueError) as error:
        raise LunarbookError(f"The model {name} is not valid Python: {error}") from error
    if IMPORTS_KERAS.search(source):
        _load_keras()
    module = ModuleType("model file")  # no import can clash with this name
    module.__file__ = os.fspath(file)
    with _importing_afresh(file.parent):
        sys.modules[module.__name__] = module  # where dataclasses look for it
        try:
            exec(compile(tree, file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise LunarbookError(
                f"The model {name} failed in {_failed_line(error) or file.name}: {_describe(error)}"
            ) from error
        function = getattr(module, name, None)
        if isinstance(function, OwnModel):  # as written by `as_text`
            return function
        if not callable(function):
            defined = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
            raise LunarbookError(
                f"{file.name} has no function {name!r}. It has {', '.join(defined) or 'none'}."
            )
        return OwnModel.of(function, name)


@contextmanager
def _importing_afresh(folder: Path) -> Iterator[None]:
    """Let a file import its neighbours. The user's modules are all read anew, and forgotten."""
    earlier, wrote_no_bytecode = forget_own_modules(), sys.dont_write_bytecode
    sys.path.insert(0, os.fspath(folder))
    sys.dont_write_bytecode = True  # bytecode misses an edit made within the same second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        forget_own_modules()
        sys.modules.update(earlier)
        sys.dont_write_bytecode = wrote_no_bytecode
        sys.path.remove(os.fspath(folder))


def _load_keras() -> None:
    """Import Keras before the user's code does: quietly, or with a plain error if it is absent."""
    from lunarbook.networks import backend  # noqa: F401


def _failed_line(error: BaseException) -> str | None:
    """The last line of the user's own code that an error passed through."""
    places = [
        _place(frame.f_globals, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if "__name__" in frame.f_globals and is_own(frame.f_globals["__name__"])
    ]
    return places[-1] if places else None


def _describe(error: BaseException) -> str:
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

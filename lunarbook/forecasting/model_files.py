"""Models as users give them: one of our names, a function, or FILE.py:NAME."""

import ast
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType

from lunarbook.errors import LunarbookError, cause_of
from lunarbook.forecasting.own import OwnModel, builds_a_model, describe, failed_line, load_keras
from lunarbook.running.parcel import is_own

Model = str | Callable
IMPORTS_KERAS = re.compile(rb"^(import|from) (keras|tensorflow)\b", re.MULTILINE)


def name_of(model: Model) -> str:
    """The name of a model's rows."""
    if isinstance(model, str):
        return model.rpartition(":")[2]
    if isinstance(model, OwnModel):
        return model.name
    if isinstance(model, partial):
        return name_of(model.func)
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
        return OwnModel.of(model, name, builds_a_model(model, name))
    if file := _file_of(model):
        return _from_file(file, name)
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
            packed = pickle.dumps(load_model(model))
            file.write_text(
                f"import pickle\nglobals()[{name!r}] = pickle.loads({packed!r})\n", "utf-8"
            )
        texts.append(f"{file}:{name}" if file else name)
    return texts


def _file_of(model: str) -> Path | None:
    file, _, name = model.rpartition(":")
    if name.endswith(".py"):
        raise LunarbookError(f"Say which function of {model} is the model: {model}:NAME.")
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
        load_keras()
    module = ModuleType("model file")  # no import can clash with this name
    module.__file__ = os.fspath(file)
    with _importing_from(file.parent):
        sys.modules[module.__name__] = module  # where dataclasses look for it
        try:
            exec(compile(tree, file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise LunarbookError(
                f"The model {name} failed in {failed_line(error) or file.name}: {describe(error)}"
            ) from error
        function = getattr(module, name, None)
        if isinstance(function, OwnModel):  # as written by `as_text`
            return function
        if not callable(function):
            defined = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
            raise LunarbookError(
                f"{file.name} has no function {name!r}. It has {', '.join(defined) or 'none'}."
            )
        return OwnModel.of(function, name, builds_a_model(function, name), ast.unparse(tree))


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a file import its neighbours, and forget them afterwards so that edits are seen."""
    before, wrote_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, os.fspath(folder))
    sys.dont_write_bytecode = True  # bytecode misses an edit made within the same second
    try:
        yield
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode
        sys.path.remove(os.fspath(folder))
        for name in sys.modules.keys() - before:
            if is_own(name):
                del sys.modules[name]

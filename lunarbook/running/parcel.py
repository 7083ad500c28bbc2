"""A job or a model, packed for a worker, under a key that follows its data and its code.

The package and the libraries are installed on every worker, so they travel by name. Anything
else is the user's own. It travels whole, with every helper and constant that it uses.
"""

import dis
import importlib
import importlib.util
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import joblib
from joblib.hashing import NumpyHasher

from lunarbook.errors import LunarbookError
from lunarbook.running.sources import fingerprint

MEMOISED: Any = type(cache(abs))  # a function under `functools.cache`


@dataclass(frozen=True)
class Parcel:
    """An object as it was when packed. Two parcels are equal if they would compute the same."""

    key: str
    modules: frozenset[str] = field(compare=False)
    code: str = field(compare=False)  # the fingerprint of those modules
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, thing: object) -> "Parcel":
        hasher = _Hasher()
        data = hasher.hash(thing)
        modules = frozenset(hasher.installed)
        content = io.BytesIO()
        with ExitStack() as stack:
            for name in hasher.own & sys.modules.keys():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            _Packer(content).dump((thing, hasher.imported_late))
        code = fingerprint(modules)
        return cls(joblib.hash((data, code), "sha1"), modules, code, content.getvalue())

    def open(self) -> Any:
        """A fresh copy of the object, if this process has the code that it was packed for."""
        if fingerprint(self.modules) != self.code:
            raise LunarbookError(
                "A worker has other code or library versions than this process. Install the same "
                "lunarbook and libraries everywhere, and restart the workers or the kernel."
            )
        thing, imported_late = pickle.loads(self.content)
        sys.modules.update(imported_late)
        return thing


def is_own(module: str | None) -> bool:
    """Whether a module is the user's: a notebook, a script, or a file that is not installed."""
    if module is None or module == "__main__":
        return True
    top = module.partition(".")[0]
    if top == "lunarbook" or top in sys.stdlib_module_names:
        return False
    if module not in sys.modules:
        return True
    return _is_own_file(getattr(sys.modules[module], "__file__", None))


def _is_own_file(path: str | None) -> bool:
    if path is None or not path.endswith(".py"):
        return False
    return "site-packages" not in path and "dist-packages" not in path


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, MEMOISED) and is_own(thing.__module__):
            return cache, (thing.__wrapped__,)  # cloudpickle would send only its name
        return super().reducer_override(thing)


class _Hasher(NumpyHasher):
    """joblib's hash of data, which also notes the modules it meets and reads the user's code."""

    def __init__(self) -> None:
        super().__init__("sha1")
        self.installed: set[str] = set()
        self.own: set[str] = set()
        self.imported_late: dict[str, ModuleType] = {}
        self.met: dict[object, int] = {}

    def save(self, thing: Any) -> None:
        if isinstance(thing, Parcel):
            self.installed |= thing.modules
            thing = thing.key
        elif isinstance(thing, CodeType):
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            thing = [thing.co_code, thing.co_exceptiontable, list(thing.co_consts), repr(names)]
        elif isinstance(thing, staticmethod | classmethod):
            thing = thing.__func__
        elif isinstance(thing, property):
            thing = [thing.fget, thing.fset]
        elif isinstance(thing, cached_property):
            thing = thing.func
        elif isinstance(thing, MEMOISED):
            thing = thing.__wrapped__
        if isinstance(thing, FunctionType | type | ModuleType):
            thing = self._definition(thing)
        super().save(thing)

    def _definition(self, thing: Any) -> Any:
        """What stands for a function, a class or a module in the hash."""
        if thing in self.met:  # which also ends the search through a recursive function
            return f"definition {self.met[thing]}"
        self.met[thing] = len(self.met)
        is_module, is_function = isinstance(thing, ModuleType), isinstance(thing, FunctionType)
        module = thing.__name__ if is_module else thing.__module__
        if is_function and is_own(home := thing.__globals__.get("__name__")):
            module = home  # under `functools.wraps`, the user's function bears another's name
        if not is_own(module):
            self._note_installed(module)
            name = f"{module} {getattr(thing, '__qualname__', '')}"
            # A library's function may have been made on the spot, around the user's values.
            return [name, _enclosed(thing)] if is_function and "<locals>" in name else name
        self.own.add(module)
        if is_function:
            return [thing.__code__, _enclosed(thing), self._used_by(thing)]
        members = {name: value for name, value in vars(thing).items() if _matters(name, value)}
        return [list(getattr(thing, "__bases__", ())), members]

    def _used_by(self, function: FunctionType) -> dict[str, Any]:
        """The global names that a function reads, and the user's modules that it imports."""
        used = {}
        for step in _instructions(function.__code__):
            name = step.argval
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
                used[name] = function.__globals__[name]
            elif step.opname == "IMPORT_NAME" and name:
                top = name.partition(".")[0]
                found = importlib.util.find_spec(top) if is_own(top) else None
                if found and _is_own_file(found.origin):
                    used[f"import {name}"] = importlib.import_module(name)
                    self.imported_late |= {part: sys.modules[part] for part in (top, name)}
                else:
                    self._note_installed(name)
        return used

    def _note_installed(self, module: str) -> None:
        top = module.partition(".")[0]
        if top not in sys.stdlib_module_names:
            self.installed.add(module if top == "lunarbook" else top)


def _enclosed(function: FunctionType) -> list:
    """The values that a function carries: its defaults, and those of the function around it."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__defaults__, function.__kwdefaults__, cells]


def _matters(name: str, value: object) -> bool:
    """False for what Python itself adds to a class or a module."""
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)

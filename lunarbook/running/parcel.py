"""A job or a model, packed for a worker.

The package and the libraries are installed on every worker, so they travel by name. Anything
else is the user's own. It travels whole, with every helper and constant that it uses.
"""

import dis
import io
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakSet

import cloudpickle
from joblib.hashing import NumpyHasher

MEMOISED: Any = type(cache(abs))  # a function under `functools.cache`
_lent: WeakSet[ModuleType] = WeakSet()  # the user's modules that we, not they, have imported


@dataclass(frozen=True)
class Parcel:
    """An object as it was when packed. `key` is a hash of its data and of the user's code in it."""

    key: str
    holds_own_code: bool = field(compare=False)
    modules: frozenset[str] = field(compare=False)  # the libraries that it names
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, thing: object) -> "Parcel":
        survey = _Survey()
        key = survey.hash(thing)
        content = io.BytesIO()
        with ExitStack() as stack:
            for name in survey.own & sys.modules.keys():
                cloudpickle.register_pickle_by_value(sys.modules[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
            _Packer(content).dump((thing, survey.imported_late))
        return cls(key, bool(survey.own), frozenset(survey.installed), content.getvalue())

    def open(self) -> Any:
        """A fresh copy of the object."""
        thing, imported_late = pickle.loads(self.content)
        for name, module in imported_late.items():
            if name not in sys.modules or sys.modules[name] in _lent:
                sys.modules[name] = module
                _lent.add(module)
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
    names = getattr(sys.modules[module], "__dict__", {})
    return _is_own_place(names.get("__file__"), names.get("__path__"))


def forget_own_modules() -> dict[str, Any]:
    """Take the user's modules out of `sys.modules`, so that an import reads them anew."""
    own = [name for name in list(sys.modules) if is_own(name) and not name.startswith("__")]
    return {name: sys.modules.pop(name, None) for name in own}


def _is_own_place(file: str | None, folders: Any) -> bool:
    """A package without `__init__.py` has no file, only folders."""
    if file and not file.endswith(".py"):
        return False
    places = [file] if file else folders or []
    return not all(map(_is_installed, places))


@cache
def _is_installed(place: str) -> bool:
    """Whether a file or folder lies among the libraries, or where `pip --target` has put it."""
    if "site-packages" in place or "dist-packages" in place:
        return True
    return any(one.name in _installed_in(one.parent) for one in (Path(place), *Path(place).parents))


@cache
def _installed_in(folder: Path) -> set[str]:
    records = [record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD")]
    return {re.split("[/,]", line)[0] for record in records for line in record.splitlines()}


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, MEMOISED) and is_own(thing.__module__):
            return cache, (thing.__wrapped__,)  # cloudpickle would send only its name
        if isinstance(thing, ModuleType) and is_own(thing.__name__):
            # Made empty and then filled, so that modules may import one another.
            place = {name: vars(thing).get(name) for name in ("__file__", "__package__")}
            if "__path__" in vars(thing):
                place["__path__"] = list(thing.__path__)
            return ModuleType, (thing.__name__,), _members(thing) | place
        return super().reducer_override(thing)


class _Survey(NumpyHasher):
    """joblib's hash of data, which also reads the user's code and notes the modules it meets."""

    def __init__(self) -> None:
        super().__init__("sha1")
        self.installed: set[str] = set()
        self.own: set[str] = set()
        self.imported_late: dict[str, ModuleType] = {}
        self.met: dict[object, int] = {}

    def save(self, thing: Any) -> None:
        if isinstance(thing, Parcel):  # only a user's model is packed ahead of its job
            self.own.add(thing.key)
            thing = thing.key
        elif isinstance(thing, CodeType):
            names = thing.co_names, thing.co_varnames, thing.co_freevars
            thing = [thing.co_code, thing.co_exceptiontable, list(thing.co_consts), repr(names)]
        elif isinstance(thing, staticmethod | classmethod | MEMOISED):
            thing = thing.__wrapped__
        elif isinstance(thing, property):
            thing = [thing.fget, thing.fset]
        elif isinstance(thing, cached_property):
            thing = thing.func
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
            self.installed.add(module.partition(".")[0])
            name = f"{module} {getattr(thing, '__qualname__', '')}"
            # A library's function may have been made on the spot, around the user's values.
            return [name, _enclosed(thing)] if is_function and "<locals>" in name else name
        self.own.add(module)
        if is_function:
            return [thing.__code__, _enclosed(thing), self._used_by(thing)]
        return [list(getattr(thing, "__bases__", ())), _members(thing)]

    def _used_by(self, function: FunctionType) -> dict[str, Any]:
        """The global names that a function reads, and the user's modules that it imports."""
        used = {}
        steps = list(_instructions(function.__code__))
        for at, (operation, name) in enumerate(steps):
            if operation in ("LOAD_GLOBAL", "LOAD_NAME") and name in function.__globals__:
                used[name] = function.__globals__[name]
            elif operation == "IMPORT_NAME":
                (_, dots), (_, members) = steps[at - 2 : at]
                package = function.__globals__.get("__package__")
                with suppress(ImportError):  # it may be optional; if not, the worker reports it
                    used |= self._imported(resolve_name("." * dots + name, package), members)
        return used

    def _imported(self, name: str, members: tuple[str, ...] | None) -> dict[str, ModuleType]:
        """The user's modules that an import inside a function needs."""
        if not self.imported_late:  # read anew any that we imported earlier
            for lent in [one for one in _lent if sys.modules.get(one.__name__) is one]:
                del sys.modules[lent.__name__]
        top = name.partition(".")[0]
        spec = None if top in sys.modules else find_spec(top)
        is_library = spec and not _is_own_place(spec.origin, spec.submodule_search_locations)
        if is_library or not is_own(top):
            self.installed.add(top)
            return {}
        before = set(sys.modules)
        __import__(name, fromlist=members or ())
        _lent.update(sys.modules[one] for one in sys.modules.keys() - before if is_own(one))
        family = {one: sys.modules[one] for one in list(sys.modules) if one.split(".")[0] == top}
        self.imported_late |= family
        return {f"import {one}": module for one, module in family.items()}


def _enclosed(function: FunctionType) -> list:
    """The values that a function carries: its defaults, and those of the function around it."""
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__defaults__, function.__kwdefaults__, cells]


def _members(thing: type | ModuleType) -> dict[str, Any]:
    """What a class or a module holds, less what Python itself adds."""
    return {
        name: value
        for name, value in vars(thing).items()
        if isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))
    }


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for step in dis.get_instructions(code):
        if step.opname != "EXTENDED_ARG":
            yield step.opname, step.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)

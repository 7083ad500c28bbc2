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

MEMOISED: Any = type(cache(abs))  # a function under `functools.cache`
LOADING = ("__builtins__", "__loader__", "__spec__")
_lent: WeakSet[ModuleType] = WeakSet()  # the user's modules that we, not they, have imported


@dataclass(frozen=True)
class Parcel:
    """An object as it was when packed, followed by the modules that its functions import."""

    content: bytes = field(repr=False)
    late_imports: int
    holds_own_code: bool
    libraries: set[str]  # those that it names

    @classmethod
    def of(cls, thing: object) -> "Parcel":
        content = io.BytesIO()
        with ExitStack() as undo:
            packer = _Packer(content, undo)
            packer.dump(thing)
            for module in packer.late:  # which grows, if their functions import more
                packer.dump(module)
        return cls(content.getvalue(), len(packer.late), packer.met_own, packer.libraries)

    def open(self) -> Any:
        """A fresh copy of the object."""
        unpacker = pickle.Unpickler(io.BytesIO(self.content))
        thing = unpacker.load()
        for module in (unpacker.load() for _ in range(self.late_imports)):
            if module.__name__ not in sys.modules or sys.modules[module.__name__] in _lent:
                sys.modules[module.__name__] = module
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
    """cloudpickle, told of each of the user's modules as it meets them."""

    def __init__(self, file: io.BytesIO, undo: ExitStack) -> None:
        super().__init__(file)
        self.undo, self.met_own = undo, False
        self.libraries: set[str] = set()
        self.late: list[ModuleType] = []

    def reducer_override(self, thing: Any) -> Any:
        self.met_own |= isinstance(thing, Parcel)  # only a user's model is packed ahead of its job
        if isinstance(thing, cached_property):  # Python 3.11 gives it a lock, which cannot travel
            return cached_property, (thing.func,), {"attrname": thing.attrname}
        if not isinstance(thing, FunctionType | type | ModuleType | MEMOISED):
            return NotImplemented
        home = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
        if isinstance(thing, FunctionType) and is_own(thing.__globals__.get("__name__")):
            home = thing.__globals__.get("__name__")  # `functools.wraps` may have given it another
            self._import_for(thing)
        if not is_own(home):
            self.libraries.add(home.partition(".")[0])
            self.met_own |= "<" in getattr(thing, "__qualname__", "")  # made around a user's values
            return super().reducer_override(thing)

        self.met_own = True
        if isinstance(thing, MEMOISED):
            return cache, (thing.__wrapped__,)  # cloudpickle would send only its name
        if isinstance(thing, ModuleType):
            return ModuleType, (home,), _members(thing)  # filled later, for circular imports
        if home in sys.modules and home not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[home])
            self.undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[home])
        return super().reducer_override(thing)

    def _import_for(self, function: FunctionType) -> None:
        """Import those of the user's modules that a function would import as it runs."""
        for name, members in _imports_in(function.__code__):
            with suppress(ImportError):  # it may be optional; if not, the worker reports it
                self._import(resolve_name(name, function.__globals__.get("__package__")), members)

    def _import(self, name: str, members: tuple[str, ...]) -> None:
        if not self.late:  # read anew any that we imported earlier
            for lent in [one for one in _lent if sys.modules.get(one.__name__) is one]:
                del sys.modules[lent.__name__]
        top = name.partition(".")[0]
        spec = None if top in sys.modules else find_spec(top)
        is_library = spec and not _is_own_place(spec.origin, spec.submodule_search_locations)
        if is_library or not is_own(top):
            self.libraries.add(top)
            return
        before = set(sys.modules)
        __import__(name, fromlist=members)
        _lent.update(sys.modules[one] for one in sys.modules.keys() - before if is_own(one))
        family = [sys.modules[one] for one in list(sys.modules) if one.partition(".")[0] == top]
        self.late += [module for module in family if module not in self.late]


def _members(module: ModuleType) -> dict[str, Any]:
    """What a module holds and where it lies, less what Python adds to load it."""
    members = {name: one for name, one in vars(module).items() if name not in LOADING}
    return members | ({"__path__": list(module.__path__)} if "__path__" in members else {})


def _imports_in(code: CodeType) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each module that some code imports, with any leading dots, and the names taken from it."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for dots, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield "." * dots.argval + step.argval, members.argval or ()
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports_in(constant)

"""Fingerprints of the package's own code, which change only when what it computes can."""

import ast
import hashlib
import re
from collections.abc import Iterator
from functools import cache
from importlib import metadata

from lunarbook.files import PACKAGE

NUMERICAL_LIBRARIES = {"tensorflow", "keras", "numpy", "scipy", "pandas", "statsmodels"}
NUMERICAL_LIBRARIES |= {"hijridate", "ephem", "scoringrules"}
MESSAGE = re.compile(r"\w+Error|log\.(info|warning)")  # calls that take only words
DISTRIBUTIONS = {"tensorflow": ("tensorflow", "tensorflow-cpu"), "sklearn": ("scikit-learn",)}


@cache
def fingerprint(modules: frozenset[str]) -> str:
    """A hash of some modules and of all that they import. A library counts by its version."""
    found: dict[str, str | None] = {}
    waiting = set(modules)
    while waiting:
        name = waiting.pop()
        if name in _texts():
            found[name], imported = _parsed(name)
            waiting |= imported - found.keys()
        else:
            found[name] = version_of(name)
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


@cache
def version_of(library: str) -> str | None:
    """The version of a library, by the name that imports it; None if it is not installed."""
    for name in DISTRIBUTIONS.get(library, (library,)):
        for distribution in metadata.distributions(name=name):
            return distribution.version
    return None


@cache
def _texts() -> dict[str, bytes]:
    """Every module's source, read at one moment, so that a later edit cannot mix two versions."""
    texts = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if parts[0] != "resources":
            name = ".".join(["lunarbook", *parts]).removesuffix(".__init__")
            texts[name] = path.read_bytes()
    return texts


@cache
def _parsed(module: str) -> tuple[str, set[str]]:
    """A module's code without its prose, and the names of the modules that it imports."""
    tree = _WithoutProse().visit(ast.parse(_texts()[module]))
    return ast.unparse(tree), set(_imports(tree))


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            members = (f"{node.module}.{alias.name}" for alias in node.names)
            names = [member if member in _texts() else str(node.module) for member in members]
        else:
            continue
        yield from (name for name in names if name in _texts())
        yield from {name.partition(".")[0] for name in names} & NUMERICAL_LIBRARIES


class _WithoutProse(ast.NodeTransformer):
    """Drops docstrings, errors' and notices' words, and imports that serve only annotations."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_message = MESSAGE.fullmatch(ast.unparse(node.func))
        return node.func if is_message else self.generic_visit(node)

    def visit_If(self, node: ast.If) -> ast.AST | None:
        for_types = isinstance(node.test, ast.Name) and node.test.id == "TYPE_CHECKING"
        return None if for_types else self.generic_visit(node)

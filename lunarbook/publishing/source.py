"""Pages of the package's source, and links to them from the names that a chapter imports."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lunarbook.files import PACKAGE

NAME = re.compile(
    r'(?<!<span class="o">\.</span>)'  # not an attribute
    r'<span class="(?:n|pre)">(\w+)</span>'  # a name as Pygments marks it, or as Sphinx does
    r'(?!<span class="o">=)'  # not a keyword argument
)


def imported_names(code: str) -> dict[str, tuple[str, int]]:
    """The module and line that define each name which some code imports from the package."""
    places = {}
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and _file(node.module or ""):
            for name in node.names:
                places[name.asname or name.name] = _definition(str(node.module), name.name)
    return places


def linked(body: str, places: dict[str, tuple[str, int]]) -> str:
    """A chapter's HTML, with those names as links."""

    def link(name: re.Match) -> str:
        if name[1] not in places:
            return name[0]
        module, line = places[name[1]]
        return f'<a class="source" href="../source/{module}.html#line-{line}">{name[0]}</a>'

    return NAME.sub(link, body)


def source_page(module: str) -> str:
    """A module as HTML, with an anchor for each line."""
    code = highlight(_text(module), PythonLexer(), HtmlFormatter(linespans="line"))
    return f'<h1 class="module">{module}</h1>\n{code}'


def _definition(module: str, name: str) -> tuple[str, int]:
    """Found by reading, since importing a module may load TensorFlow."""
    if _file(f"{module}.{name}"):
        return f"{module}.{name}", 1
    for node in _statements(module):
        for submodule, names in _listed_lazily(node).items():
            if name in names:
                return _definition(f"{module}.{submodule}", name)
        if name in _defined_by(node):
            if isinstance(node, ast.ImportFrom) and _file(node.module or ""):
                return _definition(str(node.module), name)
            return module, node.lineno
    return module, 1


def _listed_lazily(node: ast.stmt) -> dict[str, list[str]]:
    """The names that a package offers through `lazy_loader.attach`, by their submodule."""
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
        for keyword in node.value.keywords:
            if keyword.arg == "submod_attrs":
                return ast.literal_eval(keyword.value)
    return {}


def _defined_by(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.ImportFrom):
        yield from (name.name for name in node.names)
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        for part in ast.walk(node):
            if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                yield part.id


@cache
def _statements(module: str) -> list[ast.stmt]:
    return ast.parse(_text(module)).body


def _text(module: str) -> str:
    return Path(_file(module) or module).read_text(encoding="utf-8")


def _file(module: str) -> Path | None:
    """The file of one of the package's modules, or none for any other name."""
    package, *parts = module.split(".")
    path = PACKAGE.joinpath(*parts)
    candidates = [path / "__init__.py", path.with_suffix(".py")]
    return next((file for file in candidates if package == "lunarbook" and file.is_file()), None)

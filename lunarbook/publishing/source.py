"""Pages of the package's source, and links to them from the names that a chapter imports."""

import ast
import re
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
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("lunarbook"):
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
    text = _file(module).read_text(encoding="utf-8")
    code = highlight(text, PythonLexer(), HtmlFormatter(linespans="line"))
    return f'<h1 class="module">{module}</h1>\n{code}'


def _definition(package: str, name: str) -> tuple[str, int]:
    """Found by reading, since importing a module may load TensorFlow."""
    defines = re.compile(rf"^((def|class) {name}\b|(\w+, )*{name}(, \w+)* =)", re.MULTILINE)
    for file in sorted(_file(package).parent.glob("*.py")):
        text = file.read_text(encoding="utf-8")
        if found := defines.search(text):
            return f"{package}.{file.stem}", 1 + text.count("\n", 0, found.start())
    return f"{package}.{name}" if _file(f"{package}.{name}").is_file() else package, 1


def _file(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")

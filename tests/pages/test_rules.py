"""The rules that make a chapter teach, and work as an ordinary notebook."""

import ast
import builtins
import importlib
import re
import symtable
from collections import Counter

import jupytext
import papermill
import pytest
from nbformat.v4 import new_code_cell

from lunarbook.publishing.chapters import BOOK, CHAPTERS, NOTEBOOKS, read_notebook
from lunarbook.settings import Parameters

IN_VIEW, FOLDED, REMOVED = range(3)
DEPTHS = dict.fromkeys(["hide-input", "hide-cell"], FOLDED)
DEPTHS |= dict.fromkeys(["remove-input", "remove-cell"], REMOVED)
APPENDIX = "gauges"
every_chapter = pytest.mark.parametrize("name", CHAPTERS)


def tags(cell):
    return set(cell.metadata.get("tags", []))


def code_cells(name):
    return [cell for cell in read_notebook(name).cells if cell.cell_type == "code"]


def depth(cell):
    return max((DEPTHS.get(tag, IN_VIEW) for tag in tags(cell)), default=IN_VIEW)


def global_names(table):
    """The globals that a scope and those inside it read, and those that they bind."""
    symbols = [symbol for symbol in table.get_symbols() if symbol.is_global() or symbol.is_local()]
    symbols = [one for one in symbols if table.get_type() == "module" or one.is_global()]
    read = {one.get_name() for one in symbols if one.is_referenced()}
    bound = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    for inner_read, inner_bound in map(global_names, table.get_children()):
        read, bound = read | inner_read, bound | inner_bound
    return read, bound


def hidden_names(cells):
    """The names that a cell takes from one that is less in view than itself, or from none."""
    last_set, found = dict.fromkeys(dir(builtins), IN_VIEW), set()
    for cell in cells:
        for statement in ast.parse(cell.source).body:
            read, bound = global_names(symtable.symtable(ast.unparse(statement), "cell", "exec"))
            if hasattr(statement, "body"):  # a loop or a function may read what it binds
                read -= bound
            if isinstance(statement, ast.AugAssign):
                read |= bound
            found |= {name for name in read if last_set.get(name, REMOVED) > depth(cell)}
            last_set |= dict.fromkeys(bound, depth(cell))
            for node in ast.walk(statement):  # as in table["column"] = ...
                if isinstance(node, ast.Subscript | ast.Attribute) and type(node.ctx) is ast.Store:
                    name = re.match(r"\w*", ast.unparse(node))[0]
                    if name in read:
                        last_set[name] = max(depth(cell), last_set.get(name, IN_VIEW))
    return found


def calls(cell, *functions):
    found = (node for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Call))
    return [call for call in found if ast.unparse(call.func) in functions]


@pytest.mark.parametrize("script", sorted(NOTEBOOKS.glob("*.py")), ids=lambda path: path.stem)
def test_a_pair_is_in_sync_and_holds_no_output(script):
    notebook = read_notebook(script.stem)
    assert [(cell.source, tags(cell)) for cell in jupytext.read(script).cells] == [
        (cell.source, tags(cell)) for cell in notebook.cells
    ]
    assert not any(cell.get("outputs") for cell in notebook.cells)


@every_chapter
def test_papermill_sees_a_few_parameters_with_the_packages_defaults(name):
    declared = papermill.inspect_notebook(str(NOTEBOOKS / f"{name}.ipynb"))
    assert "station" in declared and len(declared) <= 12
    defaults = {key: ast.literal_eval(value["default"]) for key, value in declared.items()}
    assert Parameters(**defaults) == Parameters(station="bogor")


@every_chapter
def test_the_code_on_the_page_runs_when_copied_in_order(name):
    assert not hidden_names(code_cells(name))


@pytest.mark.parametrize(
    ("hidden", "tag", "later", "later_tag", "found"),
    [
        ("b = 2", "remove-input", "print(a, b)", "hide-input", {"b"}),
        ("a = 2", "hide-input", "def f(): return a", "", {"a"}),
        ("a['x'] = 2", "remove-cell", "a += 1", "", {"a"}),
        ("a = 2", "remove-cell", "a = 3\nprint([a + c for c in 'x'])", "", set()),
        ("b = 2", "hide-input", "print(b)", "hide-cell", set()),
    ],
)
def test_a_hidden_name_is_found(hidden, tag, later, later_tag, found):
    cells = [("a = {}", ""), (hidden, tag), (later, later_tag)]
    assert (
        hidden_names(new_code_cell(code, metadata={"tags": tag.split()}) for code, tag in cells)
        == found
    )


@pytest.mark.parametrize("script", sorted(NOTEBOOKS.glob("*.py")), ids=lambda path: path.stem)
def test_a_notebook_imports_only_from_the_packages_that_the_manual_lists(script):
    manual = (BOOK / "manual" / "api.md").read_text("utf-8")
    listed = set(re.findall(r"`(lunarbook[\w.]*)`", manual))
    for node in ast.walk(ast.parse(script.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            assert not [one.name for one in node.names if one.name.startswith("lunarbook.")]
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("lunarbook"):
            package = importlib.import_module(node.module)
            assert node.module in listed and hasattr(package, "__path__")
            assert {one.name for one in node.names} <= set(package.__all__)


@every_chapter
def test_plots_are_folded_and_not_removed(name):
    removed = [cell for cell in code_cells(name) if depth(cell) == REMOVED]
    assert not [cell.source for cell in removed if calls(cell, "show")]


@pytest.mark.parametrize("name", [name for name in CHAPTERS if name != APPENDIX])
def test_a_chapter_closes_with_exercises_whose_solutions_fold(name):
    cells = read_notebook(name).cells
    headings = [line for cell in cells for line in re.findall(r"(?m)^## .*", cell.source)]
    assert headings[-1] == "## Exercises"
    solutions = [number for number, cell in enumerate(cells) if "solution" in tags(cell)]
    assert 2 <= len(solutions) <= 3
    for number in solutions:
        assert "hide-cell" in tags(cells[number])
        assert cells[number - 1].cell_type == "markdown"


@every_chapter
def test_text_is_plain_markdown_whose_links_lead_somewhere(name):
    text = "\n".join(cell.source for cell in read_notebook(name).cells)
    assert not re.findall(r"\{(?:cite|doc|term|ref|numref)[\w:]*\}`|```\{|:::", text)
    for file, anchor in re.findall(r"\]\(([\w./-]+\.(?:md|ipynb))(?:#([\w-]+))?\)", text):
        assert (NOTEBOOKS / file).is_file(), file
        if anchor:
            headings = re.findall(
                r'(?m)(?:^|")#+ (.*?)(?:\\n|"|$)', (NOTEBOOKS / file).read_text("utf-8")
            )
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_no_two_figures_or_tables_share_a_name():
    names = Counter()
    for chapter in CHAPTERS:
        for call in (
            one for cell in code_cells(chapter) for one in calls(cell, "show", "tabulate")
        ):
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            if isinstance(given.get("name"), ast.Constant):
                names[call.func.id, given["name"].value] += 1
    assert names and max(names.values()) == 1, names.most_common(1)


def test_the_glossary_is_in_order():
    terms = re.findall(r"(?m)^## (.*)", (BOOK / "glossary.md").read_text("utf-8"))
    assert terms == sorted(terms, key=str.lower)

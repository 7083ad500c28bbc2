"""The rules that make a chapter teach, and work as an ordinary notebook."""

import ast
import re
import subprocess
import sys
from collections import Counter

import jupytext
import papermill
import pytest

from lunarbook.publishing.chapters import BOOK, CHAPTERS, NOTEBOOKS, read_notebook
from lunarbook.settings import Parameters

OUT_OF_VIEW = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
every_chapter = pytest.mark.parametrize("name", CHAPTERS)


def tags(cell):
    return set(cell.metadata.get("tags", []))


def code_cells(name):
    return [cell for cell in read_notebook(name).cells if cell.cell_type == "code"]


def visible_code(name):
    return "\n".join(cell.source for cell in code_cells(name) if not tags(cell) & OUT_OF_VIEW)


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
    assert "station" in declared and len(declared) <= 10
    defaults = {key: ast.literal_eval(value["default"]) for key, value in declared.items()}
    assert Parameters(**defaults) == Parameters(station="bogor")


@every_chapter
def test_the_method_is_in_view_and_short(name):
    lines = re.findall(r"(?m)^(?!from |import ).+", visible_code(name))
    assert 40 <= len(lines) <= 85


@every_chapter
def test_visible_code_uses_only_names_defined_in_view(name):
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
    check = subprocess.run(command, input=visible_code(name), capture_output=True, text=True)
    assert check.returncode == 0, check.stdout


@every_chapter
def test_plots_are_folded_and_not_removed(name):
    removed = [cell for cell in code_cells(name) if tags(cell) & {"remove-input", "remove-cell"}]
    assert not [cell.source for cell in removed if calls(cell, "show")]


@every_chapter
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


def test_every_figure_and_table_has_a_name_of_its_own():
    names = Counter()
    for chapter in CHAPTERS:
        for call in (
            one for cell in code_cells(chapter) for one in calls(cell, "show", "tabulate")
        ):
            given = {keyword.arg: keyword.value for keyword in call.keywords}
            assert "name" in given, f"{chapter}: {ast.unparse(call)}"
            if isinstance(given["name"], ast.Constant):
                names[call.func.id, given["name"].value] += 1
    assert names and max(names.values()) == 1, names.most_common(1)


def test_the_glossary_is_in_order():
    terms = re.findall(r"(?m)^## (.*)", (BOOK / "glossary.md").read_text("utf-8"))
    assert terms == sorted(terms, key=str.lower)

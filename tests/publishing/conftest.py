import re
import shutil
import subprocess

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from playwright.sync_api import sync_playwright

from lunarbook.publishing.printing import find_browser


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=find_browser(), args=flags)


@pytest.fixture
def compile_latex(tmp_path):
    """Sets tables with only the packages that they name, and returns the PDF's text."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdfLaTeX and Poppler")

    def compile_(tables):
        (packages,) = {table.splitlines()[0].removeprefix("% Needs ") for table in tables}
        body = "\\clearpage\n".join(tables)
        text = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
        (tmp_path / "all.tex").write_text(text, encoding="utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "all.tex"]
        status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
        log = (tmp_path / "all.log").read_text("latin-1")
        assert status == 0, log[-1500:]
        assert "Float too large" not in log
        # A word may overrun a wrapped cell, but no table may overrun the page.
        assert not re.search(r"Overfull \\[hv]box.*\n ?(\[\])+ ?\n", log)
        return subprocess.check_output(["pdftotext", tmp_path / "all.pdf", "-"], text=True)

    return compile_


@pytest.fixture
def run_by_hand():
    """Edits a notebook's parameters cell and runs every cell, as a reader would. Returns its text.

    It runs in this process, since starting a kernel costs as much as a whole chapter.
    """
    shell = InteractiveShell.instance()

    def run(notebook, **parameters):
        shell.reset()
        with capture_output() as captured:
            for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
                code = cell.source
                if "parameters" in cell.metadata.get("tags", []):
                    for name, value in parameters.items():
                        code = re.sub(rf"(?m)^{name} = .*\n?", "", code) + f"\n{name} = {value!r}"
                shell.run_cell(code, store_history=True).raise_error()
        assert "Warning" not in captured.stderr
        data = [output.data for output in captured.outputs]
        return "\n".join(one.get("text/markdown") or one.get("text/html") or "" for one in data)

    yield run
    InteractiveShell.clear_instance()

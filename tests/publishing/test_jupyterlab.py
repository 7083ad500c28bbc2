"""The copied notebooks in JupyterLab itself, started as the manual says."""

import os
import re
import subprocess
import sys

import pytest

from lunarbook.publishing.chapters import copy_notebooks, read_notebook

OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab on loopback, with its token."""
    copy_notebooks(tmp_path / "chapters")
    command = [sys.executable, "-m", "jupyterlab", "chapters", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", *OFFLINE]
    environment = os.environ | {"JUPYTER_CONFIG_DIR": str(tmp_path / "settings")}
    options = {"cwd": tmp_path, "env": environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            found = (
                re.search(r"http://127\.0\.0\.1:\d+/lab\?token=\w+", one) for one in server.stderr
            )
            yield next(filter(None, found))[0]
        finally:
            server.terminate()


@pytest.mark.slow
def test_a_chapters_glossary_link_opens_and_its_cells_run(browser, lab, tmp_path):
    page = browser.new_page(viewport={"width": 1280, "height": 1500})
    page.set_default_timeout(120_000)
    page.goto(lab.replace("/lab?", "/lab/tree/conversion.ipynb?"))
    page.locator("a[href*='glossary.md']").first.click()
    tabs = page.locator(".lm-DockPanel .lm-TabBar-tabLabel")
    tabs.filter(has_text="glossary.md").wait_for()
    tabs.filter(has_text="conversion.ipynb").click()

    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text("Run All Cells", exact=True).click()
    code = [cell for cell in read_notebook("conversion").cells if cell.cell_type == "code"]
    page.get_by_text(f"[{len(code)}]:").first.wait_for(state="attached")
    with page.expect_response(
        lambda answer: answer.request.method == "PUT" and ".ipynb" in answer.url
    ):
        page.keyboard.press("Control+s")
    saved = (tmp_path / "chapters" / "conversion.ipynb").read_text("utf-8")
    assert "**Station:** Bogor" in saved and "image/png" in saved and '"ename"' not in saved

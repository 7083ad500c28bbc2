"""The copied notebooks in JupyterLab itself, started as the manual says."""

import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from lunarbook.publishing.chapters import copy_notebooks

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
def test_a_chapter_runs_and_its_glossary_link_opens(browser, lab):
    page = browser.new_page(
        viewport={"width": 1280, "height": 20_000}
    )  # it draws only what is in view
    page.set_default_timeout(120_000)
    page.goto(lab.replace("/lab?", "/lab/tree/conversion.ipynb?"))
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Run All Cells", exact=True).click()
    outputs = page.locator(".jp-OutputArea")
    expect(outputs.get_by_text("Station: Bogor")).to_be_visible(timeout=120_000)
    page.get_by_text("| Idle").wait_for()
    expect(outputs.locator("img").first).to_be_visible()
    assert "Error" not in " ".join(outputs.all_inner_texts())
    page.locator("a[href*='glossary.md']").first.click()
    page.locator(".lm-TabBar-tabLabel", has_text="glossary.md").wait_for()

"""The built book, as a reader meets it in headless Chromium. Build it first: `make book`."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urldefrag, urljoin
from urllib.request import urlretrieve

import papermill
import pytest
import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from lunarbook.files import RESOURCES

pytestmark = pytest.mark.slow
SITE = RESOURCES / "_build" / "html"
TOC = yaml.safe_load((RESOURCES / "_toc.yml").read_text())
PAGES = ["index", *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
SCREENS = {"desktop": {"width": 1366, "height": 900}, "phone": {"width": 375, "height": 740}}
NOISE = ["Warning", "Traceback", "dtype", "<Figure", " at 0x", "site-packages", "cuda", "nan%"]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on the PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, address):
    """Opens a page with no network. Any error or outside request fails the test."""
    problems, pages = [], []

    def block(route):
        problems.append(route.request.url)
        route.abort()

    def open_page(path, screen="desktop", **options):
        pages.append(page := browser.new_page(viewport=SCREENS[screen], **options))
        page.route(lambda url: not url.startswith(address), block)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(address + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_clean_and_fits_the_screen(visit, name, screen):
    page = visit(f"{name}.html", screen)
    assert page.evaluate("document.documentElement.scrollWidth") <= SCREENS[screen]["width"]
    article = page.locator("article.bd-article")
    for image in article.locator("img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert len(image.get_attribute("alt").split()) > 3
    for table in article.locator("table").all():
        assert table.evaluate(
            """table => table.getBoundingClientRect().right <= innerWidth
            || [table, table.parentNode].some(box => getComputedStyle(box).overflowX == 'auto')"""
        )
    text = article.inner_text()
    markup = [] if name.startswith("manual/") else ["&#", "**"]  # the manual quotes such signs
    assert not [word for word in [*NOISE, *markup, " nan ", str(RESOURCES)] if word in text]


@pytest.mark.parametrize("name", PAGES)
def test_links_within_the_book_lead_somewhere(name):
    def soup(path):
        return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")

    links = {link["href"] for link in soup(SITE / f"{name}.html").select("a[href]")}
    assert links
    for link in links:
        path, anchor = urldefrag(urljoin(f"{name}.html", link))
        if "://" not in path:
            assert (SITE / unquote(path)).is_file(), link
            assert not anchor or f'id="{anchor}"' in (SITE / path).read_text("utf-8"), link


def test_equations_are_typeset(visit):
    page = visit("chapters/preprocessing.html")
    top, bottom = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]
    assert "\\" not in page.locator(".equation").first.inner_text()


def test_the_menu_opens_on_a_phone(visit):
    page = visit("index.html", "phone")
    page.locator("button.primary-toggle:visible").click()
    page.locator("a:visible", has_text="Placebo calendars").click(timeout=5000)
    expect(page.locator("article.bd-article h1")).to_contain_text("Placebo")


def test_search_finds_mape(visit):
    expect(visit("search.html?q=MAPE").locator("#search-results")).to_contain_text("LSTM networks")


def test_the_front_page_answers_within_a_screen(visit):
    page = visit("index.html")
    figure = page.locator("article img").first.bounding_box()
    assert figure["y"] + figure["height"] <= SCREENS["desktop"]["height"]
    assert "95% interval" in page.locator("article.bd-article").inner_text()


def test_figures_keep_their_white_ground_in_the_dark_theme(visit):
    page = visit("chapters/lstm.html", color_scheme="dark")
    assert page.locator("html").get_attribute("data-theme") == "dark"
    corner = """image => {
        const canvas = new OffscreenCanvas(1, 1).getContext('2d');
        canvas.drawImage(image, 0, 0);
        return [...canvas.getImageData(0, 0, 1, 1).data];
    }"""
    assert page.locator("article img").first.evaluate(corner) == [255] * 4


def test_each_notebook_downloads_and_runs(visit, tmp_path):
    notebooks = []
    for name in (page for page in PAGES if page.startswith("chapters/")):
        link = visit(f"{name}.html").locator("a.btn-download-source-button")
        notebooks.append(str(tmp_path / f"{name.removeprefix('chapters/')}.ipynb"))
        urlretrieve(link.evaluate("link => link.href"), notebooks[-1])

    def rerun(path):
        given = {"station": "jakarta", "effort": "quick"}
        return papermill.execute_notebook(path, path, given, progress_bar=False)

    with ThreadPoolExecutor(2) as threads:
        for notebook in threads.map(rerun, notebooks):
            shown = str([cell.get("outputs") for cell in notebook.cells])
            assert "Jakarta" in shown

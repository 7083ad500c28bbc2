"""The built book, as a reader meets it in headless Chromium. Build it first: `make book`."""

import io
import re
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urldefrag, urljoin, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from playwright.sync_api import expect

from lunarbook.files import RESOURCES
from lunarbook.publishing import chapters
from lunarbook.reading import read_station
from lunarbook.study.results import OUR_STUDY, Results

pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)
SITE = RESOURCES / "_build" / "html"
PAGES = ["index", *chapters.PAGES]
SCREENS = {"desktop": {"width": 1280, "height": 900}, "phone": {"width": 390, "height": 740}}
NOISE = ["Warning:", "Traceback", "dtype: ", "<Figure", " at 0x", "site-packages", "cuda", "nan%"]
DRESSED_NUMBER = r"\d%|\d[.,]\d|^'[+-]\d"  # as in 33%, 0.1 to 0.2, or '+0
# For each table that is wider than its frame, once it has been scrolled to its end
SCROLLED_TABLES = """tables => tables.flatMap(table => {
    const frame = table.parentElement;
    if (frame.scrollWidth <= frame.clientWidth) return [];
    const faded = getComputedStyle(frame).maskImage != 'none';
    frame.scrollLeft = frame.scrollWidth;
    const row = table.tBodies[0].querySelector('tr:not([hidden])');
    const [box, label] = [frame, row.cells[0]].map(part => part.getBoundingClientRect());
    const labels = table.matches('.dataframe') ? [...row.cells].slice(0, countLabels(table)) : [];
    return [{
        row: row.innerText,
        scrolls: frame.scrollLeft > 0,
        hinted: faded && frame.previousElementSibling.checkVisibility(),
        labelled: Math.abs(label.left - box.left) < 2,
        whole: innerWidth < 400 && labels.length > 2 || labels.every(one => one.matches('.pinned')),
        roomy: label.width < 0.7 * box.width,
    }];
})"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@cache
def soup(name):
    return BeautifulSoup((SITE / name).read_text(encoding="utf-8"), "html.parser")


@pytest.fixture(scope="module")
def address():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def visit(browser, address):
    """Opens a page with no network. Any error or outside request fails the test."""
    problems, pages = [], []

    def block(route):
        problems.append(route.request.url)
        route.abort()

    def open_page(path, screen="desktop", disk=False, **options):
        root = f"{SITE.as_uri()}/" if disk else address
        pages.append(page := browser.new_page(viewport=SCREENS[screen], **options))
        page.route(lambda url: not url.startswith(root), block)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(root + path)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_clean_and_fits_both_screens(visit, name):
    page = visit(f"{name}.html")
    article = page.locator("article.bd-article")
    for image in article.locator("img").all():
        assert image.evaluate("image => image.naturalWidth") > 0
        assert len(image.get_attribute("alt").split()) > 3
    text, prose = article.inner_text(), " ".join(article.locator("p, td").all_inner_texts())
    assert not [word for word in [*NOISE, " nan ", str(RESOURCES)] if word in text]
    if not name.startswith("manual/"):  # which quotes such signs
        assert not [sign for sign in ("&#", "**", "](") if sign in prose]

    assert not article.locator("table:not(:has(tbody tr))").count()

    for screen in SCREENS.values():
        article.locator(".scrolls").evaluate_all("all => all.forEach(one => one.scrollLeft = 0)")
        page.set_viewport_size(screen)
        page.wait_for_function("width => innerWidth == width", arg=screen["width"])
        for _ in range(3):  # tables are pinned in the frame after a resize, and faded in the next
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done, 50)))")
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
        for table in article.locator("table:visible").evaluate_all(SCROLLED_TABLES):
            assert all(table.values()), table


@pytest.mark.parametrize("name", PAGES)
def test_links_within_the_book_lead_somewhere(name):
    links = {link["href"] for link in soup(f"{name}.html").select("a[href]")}
    assert links
    for link in links:
        path, anchor = urldefrag(urljoin(f"{name}.html", link))
        if not urlsplit(path).scheme:
            assert (SITE / unquote(path)).is_file(), link
            assert not anchor or f'id="{unquote(anchor)}"' in (SITE / path).read_text("utf-8"), link


def test_equations_are_typeset(visit):
    fraction = ".equation mfrac"
    page = visit(next(f"{name}.html" for name in PAGES if soup(f"{name}.html").select(fraction)))
    top, bottom = (one.bounding_box() for one in page.locator(fraction).first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]
    assert "\\" not in page.locator(".equation").first.inner_text()


def test_both_drawers_work_on_a_phone_and_close_after_a_tap(visit):
    page = visit("index.html", "phone")
    page.locator("button.primary-toggle:visible").click()
    page.locator("dialog a[href='chapters/placebo.html']").click()
    page.wait_for_url("**/placebo.html")
    page.locator("button.secondary-toggle:visible").click()
    last = page.locator("dialog .toc-h2 > a").last
    target = last.get_attribute("href")
    last.click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator(f"{target} > h2")).to_be_in_viewport()


def test_a_figure_can_be_enlarged_on_a_phone(visit):
    page = visit("chapters/lstm.html", "phone")
    page.locator("article img").first.click()
    assert page.locator("dialog[open] img").bounding_box()["width"] > 2 * SCREENS["phone"]["width"]
    page.keyboard.press("Escape")
    expect(page.locator("dialog[open]")).to_have_count(0)


@pytest.mark.parametrize("screen", SCREENS)
def test_header_buttons_keep_and_show_the_keyboards_focus(visit, screen):
    page = visit("chapters/gru.html", screen)
    page.keyboard.press("Tab")
    buttons = page.locator(".bd-header-article button:visible:not(.btn-fullscreen-button)").all()
    assert len(buttons) >= 3
    for button in buttons:
        button.focus()
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        expect(button).to_be_focused()
        expect(button).to_have_css("outline-style", "solid")


@pytest.mark.parametrize("disk", [False, True], ids=["served", "from disk"])
def test_search_finds_numbers_names_and_accents(visit, disk):
    expected = {"8888": "manual/formats", "Excel": "manual/", "MAPE": "chapters/lstm"}
    expected |= {"Ramadan": "chapters/", "Niño": "glossary", "nino": "glossary"}
    for word, where in expected.items():
        results = visit(f"search.html?q={quote(word)}", disk=disk).locator("#search-results")
        expect(results.locator(f"a[href*='{where}'][href*='.html']").first).to_be_visible()
    nothing = visit(f"search.html?q={quote('<img src=x> zzzq')}", disk=disk)
    expect(nothing.locator("#search-results")).to_have_text("No sections have “<img src=x> zzzq”.")


def test_search_finds_every_gauge_and_leads_to_a_countrys_rows(visit):
    gauges = Results(OUR_STUDY)["gauges"]
    page = visit("search.html?q=Indonesia")
    is_lost = "name => !findSections(name).some(found => found.page == 'chapters/gauges.html')"
    assert page.evaluate(f"names => names.filter({is_lost})", list(gauges["name"])) == []
    page.locator("#search-results a[href^='chapters/gauges']").first.click()
    page.wait_for_url("**/gauges.html*")
    table = page.locator(".scrolls.long", has=page.locator("th", has_text="Country")).first
    expect(table.locator("tbody tr:visible")).to_have_count(29)


def test_the_front_page_answers_within_a_screen(visit):
    expect(visit("index.html").locator("article p strong").first).to_be_in_viewport()


def test_figures_keep_their_white_ground_in_the_dark_theme(visit):
    page = visit("chapters/lstm.html", color_scheme="dark")
    assert page.locator("html").get_attribute("data-theme") == "dark"
    picture = Image.open(io.BytesIO(page.locator("article img").first.screenshot()))
    assert picture.convert("RGB").getpixel((3, 3)) == (255, 255, 255)


def test_the_indonesian_page_says_so_and_its_commands_copy(visit):
    page = visit("ringkasan.html", "phone", permissions=["clipboard-read", "clipboard-write"])
    assert page.locator("html").get_attribute("lang") == "id"
    assert soup("index.html").html["lang"] == "en"
    block = page.locator("div.highlight", has_text="lunarbook bulletin").first
    block.locator(".copybtn").click()
    assert page.evaluate("navigator.clipboard.readText()") == block.inner_text().strip()


def test_every_file_is_offered_once_and_figures_are_fit_to_print():
    pages = (soup(f"chapters/{name}.html") for name in chapters.CHAPTERS)
    links = (link for page in pages for link in page.select(".downloads a[download]"))
    offered = [link["href"].removeprefix("../") for link in links]
    files = [*SITE.glob("figures/*"), *SITE.glob("tables/*")]
    assert sorted(offered) == sorted(path.relative_to(SITE).as_posix() for path in files)
    for path in SITE.glob("figures/*.png"):
        assert Image.open(path).info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert b"/Font" in path.with_suffix(".pdf").read_bytes()  # its labels are text


def test_a_table_downloads_with_the_rows_shown_and_more_digits(visit):
    page = visit("chapters/comparison.html", disk=True)
    link = page.locator("a[href$='.csv']:visible").first
    with page.expect_download() as download:
        link.click()
    saved = pd.read_csv(download.value.path())
    heading, *rows = link.locator("xpath=../..").locator("tr").all_inner_texts()
    assert heading.split("\t") == list(saved) and len(rows) == len(saved)
    assert not saved.equals(saved.round(3))


def test_every_csv_holds_numbers():
    tables = {path.name: pd.read_csv(path) for path in SITE.glob("tables/*.csv")}
    assert len(tables) > 10
    for name, table in tables.items():
        for heading, cells in table.select_dtypes("str").items():
            is_dressed = cells.str.contains(DRESSED_NUMBER) & ~cells.str.contains("[A-Za-z]{3}")
            assert not is_dressed.any(), (name, heading, cells[is_dressed].iloc[0])


def test_every_latex_table_compiles_and_fits(compile_latex):
    tables = [path.read_text("utf-8") for path in sorted(SITE.glob("tables/*.tex"))]
    assert f"Table {len(tables)}:" in compile_latex(tables)


def test_a_name_in_a_chapter_leads_to_its_definition(visit):
    page = visit("chapters/lstm.html")
    page.locator("a.source:visible", has_text=re.compile("^Chapter$")).last.click()
    expect(page.locator(":target")).to_have_text("class Chapter:")
    expect(page.locator(":target")).to_be_in_viewport()


def test_a_solution_is_folded_until_it_is_asked_for(visit):
    solution = visit("chapters/lstm.html").locator(".tag_solution").first
    expect(solution.locator(".cell_input")).to_be_hidden()
    solution.get_by_text("Show a solution").click()
    expect(solution.locator(".cell_input")).to_be_visible()


def test_a_notebook_saves_from_disk(visit):
    page = visit("chapters/conversion.html", disk=True)
    page.locator(".dropdown-download-buttons > button").click()
    with page.expect_download() as download:
        page.locator("a.btn-download-source-button").click()
    assert download.value.suggested_filename == "conversion.ipynb"
    offered = SITE / "_sources/chapters/conversion.ipynb"
    assert download.value.path().read_bytes() == offered.read_bytes()


@pytest.mark.parametrize("name", chapters.CHAPTERS)
def test_a_downloaded_notebook_stands_alone(name):
    notebook = nbformat.read(SITE / f"_sources/chapters/{name}.ipynb", as_version=4)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert "pip install" in text
    assert not re.search(r"\]\((\.\./|/|\w+\.ipynb)", text)  # no link that needs the book beside it


def test_the_suspect_months_are_named_once():
    (warning, *_) = read_station("bogor").warnings
    named = [name for name in PAGES if warning[:40] in soup(f"{name}.html").article.text]
    assert [name for name in named if not name.startswith("manual/")] == ["chapters/preprocessing"]

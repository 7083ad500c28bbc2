"""A built book as one PDF, printed by the browser that is already installed."""

import os
import posixpath
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from lunarbook.errors import LunarbookError
from lunarbook.files import write_file
from lunarbook.publishing.search import article_of

BROWSERS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
)
FLAGS = (
    "--headless",
    "--disable-background-networking",
    "--no-first-run",
    "--no-pdf-header-footer",
)
TIME_LIMIT = 600  # seconds


def write_pdf(site: Path, output: Path) -> None:
    """Print every page of the book in the folder `site`, in order."""
    if output.suffix.lower() != ".pdf":
        raise LunarbookError(f"{output} does not end in .pdf. Give a name such as book.pdf.")
    if not (site / "chapters").is_dir() or not (site / "index.html").is_file():
        raise LunarbookError(f"{site} holds no built book. Give the folder that has index.html.")
    command = [find_browser(), *FLAGS, "--generate-pdf-document-outline"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium will not start as root without it
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        page, pdf = Path(scratch, "book.html"), Path(scratch, "book.pdf")
        page.write_text(as_one_page(site.resolve()), encoding="utf-8")
        command += [f"--user-data-dir={scratch}", f"--print-to-pdf={pdf}", page.as_uri()]
        printed = subprocess.run(command, capture_output=True, text=True, timeout=TIME_LIMIT)
        if not pdf.is_file():
            raise LunarbookError(f"{command[0]} could not print the book:\n{printed.stderr}")
        write_file(output, pdf.read_bytes())


def as_one_page(site: Path) -> str:
    """The front page, with every other page's article after its own."""
    book = BeautifulSoup((site / "index.html").read_text(encoding="utf-8"), "html.parser")
    menu = (str(link["href"]) for link in book.select("nav.bd-links a[href$='.html']"))
    pages = ["index", *(href.removesuffix(".html") for href in menu)]
    for element in book.select("script[src]:not([src*='/book.js']), #jb-print-docs-body"):
        element.decompose()
    _load_from(site, "index", book)

    whole = book.select("article")[0]
    whole.clear()
    for page in pages:
        article = article_of(site, page).select("article")[0]
        _load_from(site, page, article)
        _link_within(pages, page, article)
        article.name, article.attrs = "div", {"class": "printed-page", "id": f"{page}--"}
        whole.append(article)
    return str(book)


def _load_from(site: Path, page: str, part: Tag) -> None:
    for element in part.select("link[href], [src]"):
        key = "href" if element.name == "link" else "src"
        element[key] = urljoin((site / f"{page}.html").as_uri(), str(element[key]))


def _link_within(pages: list[str], page: str, article: Tag) -> None:
    """Make links between pages lead within the PDF, and drop those to files on this machine."""
    for element in article.select("[id]"):
        element["id"] = f"{page}--{element['id']}"
    for link in article.select("a[href]"):
        if urlsplit(str(link["href"])).scheme:
            continue
        path, anchor = urldefrag(urljoin(f"{page}.html", str(link["href"])))
        target = posixpath.splitext(path)[0]
        if target in pages:
            link["href"] = f"#{target}--{anchor}"
        else:
            link.unwrap()


def find_browser() -> str:
    """The path of an installed Chrome, Chromium or Edge."""
    chosen = os.environ.get("LUNARBOOK_BROWSER")
    for name in [chosen] if chosen else BROWSERS:
        if program := shutil.which(name):
            return program
    raise LunarbookError(
        "A PDF needs Chrome, Chromium or Edge. Install one, or put its path in LUNARBOOK_BROWSER."
    )

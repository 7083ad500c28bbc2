"""The index that `search.js` reads: the text of every section of the built pages.

Sphinx's own search drops numbers such as 8888, loses words that its two stemmers cut
differently, and cannot quote a page that is opened from disk.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from bs4 import BeautifulSoup

from lunarbook.files import write_file

UNSEARCHED = ".headerlink, .downloads, style, summary"


def article_of(site: Path, page: str) -> BeautifulSoup:
    """A built page's own content, without the theme around it."""
    text = (site / f"{page}.html").read_text(encoding="utf-8")
    article = text[text.index("<article") : text.rindex("</article>")]  # the rest is slow to parse
    return BeautifulSoup(article, "html.parser")


def write_index(site: Path, pages: Iterable[str]) -> None:
    """Write it as a script, since a page on disk may not fetch a file."""
    sections = [section for page in pages for section in _sections(site, page)]
    write_file(site / "searchindex.js", f"const SECTIONS = {json.dumps(sections)};".encode())


def _sections(site: Path, page: str) -> list[dict[str, str]]:
    article = article_of(site, page)
    for element in article.select(UNSEARCHED):
        element.decompose()
    title = article.select("h1")[0].text
    found = []
    for section in reversed(article.select("section[id]")):  # inner ones first, each taken out
        heading = section.select("h1, h2, h3, h4")[0].extract().text
        found.append(
            {
                "page": f"{page}.html",
                "anchor": str(section["id"]),
                "title": title if heading == title else f"{title}: {heading}",
                "text": " ".join(section.extract().text.split()),
            }
        )
    return found[::-1]

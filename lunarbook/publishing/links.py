"""Links as the notebooks write them, for JupyterLab, turned into links for other places."""

import re

# `hindcast.ipynb` or `../book/manual/formats.md`, perhaps with an anchor
TARGET = r"(?:(?P<chapter>[\w-]+)\.ipynb|\.\./book/(?P<page>[\w/-]+)\.md)(?P<anchor>#[^\s)\"]*)?"
IN_MARKDOWN = re.compile(rf"\[(?P<words>[^\[\]]*)\]\({TARGET}\)")
IN_HTML = re.compile(rf'href="{TARGET}"')


def for_sphinx(markdown: str) -> str:
    """From the book's root, so that an excerpt's links also hold on the front page."""

    def rooted(link: re.Match) -> str:
        file = f"chapters/{link['chapter']}.ipynb" if link["chapter"] else f"{link['page']}.md"
        return f"[{link['words']}](/{file}{link['anchor'] or ''})"

    return IN_MARKDOWN.sub(rooted, markdown)


def for_browser(html: str, root: str) -> str:
    """Sphinx does not look into a table's HTML. `root` leads from the page to the front page."""
    return IN_HTML.sub(lambda link: f'href="{root}{_address(link)}"', html)


def for_download(markdown: str, site: str) -> str:
    """A lone notebook links to the site. If that has no address, the words stand alone."""

    def absolute(link: re.Match) -> str:
        return f"[{link['words']}]({site.rstrip('/')}/{_address(link)})" if site else link["words"]

    return IN_MARKDOWN.sub(absolute, markdown)


def _address(link: re.Match) -> str:
    page = f"chapters/{link['chapter']}" if link["chapter"] else link["page"]
    return f"{page}.html{link['anchor'] or ''}"

"""Links as the notebooks write them, for JupyterLab, turned into links for other places."""

import re

# `hindcast.ipynb` or `../book/manual/formats.md`, perhaps with an anchor
TARGET = r"(?:(?P<chapter>[\w-]+)\.ipynb|\.\./book/(?P<page>[\w/-]+)\.md)(?P<anchor>#[^\s)]*)?"
LINK = re.compile(rf"\[(?P<words>[^\[\]]*)\]\({TARGET}\)")


def for_sphinx(markdown: str) -> str:
    """From the book's root, so that an excerpt's links also hold on the front page."""

    def rooted(link: re.Match) -> str:
        file = f"chapters/{link['chapter']}.ipynb" if link["chapter"] else f"{link['page']}.md"
        return f"[{link['words']}](/{file}{link['anchor'] or ''})"

    return LINK.sub(rooted, markdown)


def for_download(markdown: str, site: str) -> str:
    """A lone notebook links to the site. If that has no address, the words stand alone."""

    def absolute(link: re.Match) -> str:
        page = f"chapters/{link['chapter']}" if link["chapter"] else link["page"]
        address = f"{site.rstrip('/')}/{page}.html{link['anchor'] or ''}"
        return f"[{link['words']}]({address})" if site else link["words"]

    return LINK.sub(absolute, markdown)

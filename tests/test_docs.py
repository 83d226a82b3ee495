import re
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

from tests.pipeline import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = [found[number + 1].content for number, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link and picture."""
    for token in (child for block in tokens(page) for child in block.children or []):
        if (target := token.attrs.get("href") or token.attrs.get("src")) and not (url := urlsplit(target)).scheme:
            yield (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment)


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_and_figure_is_linked():
    linked = {file for page in PAGES for file, _ in links(page) if file != page}
    assert {*ROOT.glob("docs/**/*.md"), *ROOT.glob("docs/figures/*")} - linked == set()

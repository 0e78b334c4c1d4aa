"""Reads the manual's Markdown: its code blocks, links, headings and tables."""

import functools
import re

from markdown_it import MarkdownIt

from tests.helpers import ROOT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


@functools.cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page):
    """Each block's language and text."""
    code = [token for token in _tokens(page) if token.type in ("fence", "code_block")]
    return [(token.info.strip(), token.content) for token in code]


def links(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [target for child in inline if (target := child.attrGet("href") or child.attrGet("src"))]


def _plain(inline):
    return "".join(child.content for child in inline.children)


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = _tokens(page)
    titles = [_plain(tokens[i + 1]) for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def tables(page, heading):
    """Those under the one heading that has this among its comma-separated names, less headers."""
    found, inside, tokens = [], False, _tokens(page)
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            inside = heading in _plain(tokens[place + 1]).split(", ")
        elif inside and token.type == "tbody_open":
            found.append([])
        elif inside and token.type == "tr_open" and tokens[place + 1].type == "td_open":
            found[-1].append([])
        elif inside and token.type == "td_open":
            found[-1][-1].append(_plain(tokens[place + 1]))
    assert found, f"{page} has no table under {heading}"
    return found

"""Reads the manual's code blocks, links, headings and tables, and runs its programs."""

import contextlib
import functools
import io
import re
import runpy

import pytest
from markdown_it import MarkdownIt

from common.config import settings
from tests.helpers import ROOT, TINY
from tests.networks import use_small_network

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


def shrink_training(patch):
    """Until `patch` is undone, a run is by default a moment long, and has a small network."""
    budget = {name: value for name, value in TINY.items() if name not in ("map", "step_mul")}
    usual = settings.defaults_for
    patch.setattr(settings, "defaults_for", lambda given: usual(given) | budget)
    use_small_network(patch)


def run_here(path):
    """Runs a program in this process, which has loaded TensorFlow and the games already."""
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as output:
        if "a2c.train(" in path.read_text("utf-8"):
            shrink_training(patch)
        runpy.run_path(str(path), run_name="__main__")
    return output.getvalue()

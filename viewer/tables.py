"""Rows as Markdown, CSV or aligned text. Users' text in a cell stays text."""

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

Rows = Sequence[Sequence[Any]]  # The first is the header.


def as_text(value: Any) -> str:
    """One line, with nothing in it that would drive a terminal."""
    if isinstance(value, dict):
        value = ", ".join(f"{name} = {part}" for name, part in value.items())
    elif isinstance(value, tuple):
        value = ", ".join(map(str, value))
    text = "" if value is None else " ".join(str(value).split())
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def markdown_table(rows: Rows) -> str:
    def line(cells: Sequence[Any]) -> str:
        texts = (re.sub(r"([\\|`*<>\[\]&~$]|(?<!\w)_|_(?!\w))", r"\\\1", as_text(c)) for c in cells)
        return f"| {' | '.join(texts)} |"

    header, *body = rows
    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, body)])


def csv_table(rows: Rows) -> str:
    def cell(value: Any) -> Any:
        """A spreadsheet would run text that begins like a formula."""
        if isinstance(value, int | float):
            return value
        return "'" * as_text(value).startswith(("=", "+", "-", "@")) + as_text(value)

    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return file.getvalue().rstrip()


def aligned_table(rows: Rows) -> str:
    texts = [[as_text(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in texts)

"""How a result looks at a prompt and in a notebook. Whatever it holds stays text."""

import base64
import html
from typing import Any

from ._native import Graph, Rows

ROWS = 20
LETTERS = 60


def _inert(text: str) -> str:
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _cell(value: Any) -> str:
    shown = value[:LETTERS] if isinstance(value, list) else value
    text = "" if value is None else str(shown)
    return _inert(text if len(text) <= LETTERS else text[: LETTERS - 3] + "...")


def _footer(rows: Rows) -> list[str]:
    count = f"{len(rows):,} row{'' if len(rows) == 1 else 's'}"
    count += f"; the first {ROWS} are shown" if len(rows) > ROWS else ""
    return [_inert(line) for line in ([count] if rows.columns else []) + rows.messages] or ["done"]


def as_text(rows: Rows) -> str:
    table = [
        [_cell(value) for value in row] for row in [tuple(rows.columns), *rows.tuples(0, ROWS)]
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table if row]
    return "\n".join(lines + _footer(rows))


def _html_cell(value: Any) -> str:
    text = html.escape(_cell(value))
    if isinstance(value, Graph) and (drawing := value._repr_svg_()):
        # As an image, the drawing's styles stay out of the page.
        source = "data:image/svg+xml;base64," + base64.b64encode(drawing.encode()).decode()
        return f'<img src="{source}" alt="{text}" title="{text}" style="max-height:160px">'
    return text


def as_html(rows: Rows) -> str:
    head = "".join(f"<th>{_html_cell(name)}</th>" for name in rows.columns)
    body = "".join(
        "<tr>" + "".join(f"<td>{_html_cell(value)}</td>" for value in row) + "</tr>"
        for row in rows.tuples(0, ROWS)
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if head else ""
    footer = "<br>".join(map(html.escape, _footer(rows)))
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}<p>{footer}</p></div>'

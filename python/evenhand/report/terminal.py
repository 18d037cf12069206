"""A `Document` for the terminal."""

import io
from collections.abc import Iterator

from rich import box, table
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from evenhand.report.document import (
    Block,
    Cell,
    Document,
    Figures,
    Finding,
    Number,
    Paragraph,
    Table,
)
from evenhand.report.visible import visible

_TONES = {"bad": "bold red", "good": "bold green", "neutral": "bold"}


def show(document: Document, console: Console) -> None:
    console.print(_text(document.title, "bold"), _text(document.subtitle, "dim"), sep="\n")
    for section in document.sections:
        parts = [part for block in section.blocks for part in _render(block)]
        if section.terminal and parts:
            console.print()
            console.print(_text(section.title, "bold underline"))
            for part in parts:
                console.print(part)


def render_text(document: Document) -> str:
    out = io.StringIO()
    show(document, Console(file=out, width=100, color_system=None, force_jupyter=False))
    return "".join(line.rstrip() + "\n" for line in out.getvalue().splitlines())


def _text(value: Cell, style: str = "") -> Text:
    # A Text is never read as markup.
    return Text(f"{value:,}" if isinstance(value, int) else visible(str(value)), style=style)


def _render(block: Block) -> Iterator[RenderableType]:
    match block:
        case Paragraph():
            yield _text(block.text)
        case Finding():
            yield _text(block.headline, _TONES[block.tone])
            if block.evidence:
                yield Padding(_text(block.evidence, "dim"), (0, 0, 0, 2), expand=False)
        case Figures():
            grid = table.Table.grid(padding=(0, 2))
            for label, value in block.items:
                aside = (value.range or value.reason or "") if isinstance(value, Number) else ""
                grid.add_row(_text(label), _text(value, "bold"), _text(aside, "dim"))
            yield grid
        case Table() if block.rows:
            if block.caption:
                yield _text(block.caption, "dim")
            grid = table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            grid.collapse_padding = True
            for name, cell in zip(block.columns, block.rows[0], strict=True):
                words = isinstance(cell, str)
                grid.add_column(_text(name), justify="left" if words else "right", overflow="fold")
            for row in block.rows[: block.terminal_rows]:
                grid.add_row(*map(_text, row))
            yield grid
            if (left := len(block.rows) - block.terminal_rows) > 0:
                yield _text(f"{left:,} more in the HTML and JSON reports.", "dim")

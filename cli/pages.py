"""Printing the sections of `eval` and `tune` on a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from memsift.cli.shared import say, say_table

if TYPE_CHECKING:
    from memsift.reports.pages import Section, Table


def say_sections(sections: Iterable["Section"]) -> None:
    """Print headings, lines and tables, with figures aligned on the right."""
    for number, section in enumerate(sections):
        if number:
            say()
        typer.secho(section.title, bold=True)
        previous = None
        for part in section.parts:
            if previous is not None and not isinstance(previous, str):
                say()
            if isinstance(part, str):
                say(part)
            else:
                headers, *rows = _aligned(part)
                say_table(headers, rows, wrap=part.quoted)
            previous = part


def _aligned(table: "Table") -> list[tuple[str, ...]]:
    columns = [
        [cell.rjust(max(map(len, cells))) for cell in cells] if table.is_numeric(number) else list(cells)
        for number, cells in enumerate(zip(table.headers, *table.rows, strict=True))
    ]
    return list(zip(*columns, strict=True))

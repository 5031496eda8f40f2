"""Results as sections of lines and tables, which a terminal and Markdown both show."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from json import dumps
from typing import Any

QUOTED_CHARS = 160
_FIGURE = re.compile(r"(?:[-+–\d.,% ]|to)*")


@dataclass(frozen=True)
class Table:
    """Cells of text. Only the `quoted` columns may hold what users wrote."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    quoted: Sequence[str] = ()

    def is_numeric(self, column: int) -> bool:
        return self.headers[column] not in self.quoted and all(_FIGURE.fullmatch(row[column]) for row in self.rows)


@dataclass(frozen=True)
class Section:
    """A heading, and lines and tables. Backticks in a line mark code."""

    title: str
    parts: Sequence[str | Table]


def span(interval: Sequence[float] | None, style: str = ".3f") -> str:
    """An interval, such as 0.601–0.811 or, with signs, -0.020 to +0.010."""
    return "–" if interval is None else (" to " if "+" in style else "–").join(format(end, style) for end in interval)


def excerpt(text: str | None) -> str:
    """Users' text on one short line."""
    line = " ".join((text or "").split())
    return line if len(line) <= QUOTED_CHARS else f"{line[: QUOTED_CHARS - 1]}…"


def changes_table(changes: Mapping[str, Sequence[Any]]) -> Table:
    """Settings with their old and new values."""
    rows = [[name, *(dumps(value, ensure_ascii=False) for value in values)] for name, values in changes.items()]
    return Table(("Setting", "Before", "Now"), rows, quoted=("Setting", "Before", "Now"))


def markdown(sections: Iterable[Section]) -> str:
    """GitHub-flavoured Markdown."""
    blocks = []
    for section in sections:
        blocks.append(f"### {section.title}")
        blocks += [part if isinstance(part, str) else _markdown_table(part) for part in section.parts]
    return "\n\n".join(blocks) + "\n"


def _markdown_table(table: Table) -> str:
    rules = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.headers))]
    rows = [
        [_code(cell) if header in table.quoted else cell for header, cell in zip(table.headers, row, strict=True)]
        for row in table.rows
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (table.headers, rules, *rows))


def _code(text: str) -> str:
    """A code span. Backslashes would stop markup too, but not a bare link or an @mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    line = " ".join(text.split()).replace("|", "\\|")
    return f"{fence} {line} {fence}" if line else ""

"""Options and output that several commands share. Data goes to stdout; progress and warnings go to stderr."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

if TYPE_CHECKING:
    from memsift.settings import Settings

DEFAULT_STORE = Path("memsift-store")

StoreOption = Annotated[Path, typer.Option("--store", envvar="MEMSIFT_STORE", help="The store's folder.")]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", envvar="MEMSIFT_CONFIG", help="A settings file, in place of ./memsift.toml.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Override a setting. Repeatable.")
]
ScopeOption = Annotated[str, typer.Option("--scope", help="The user, team or tenant whose memories these are.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# Control characters would let chat text move the cursor or recolour the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def settings_from(config: Path | None, overrides: list[str] | None) -> "Settings":
    """The settings that `--config` and `--set` give."""
    from memsift.settings import load_settings

    return load_settings(config, overrides or ())


def printable(text: object) -> str:
    """Text that a terminal shows as it is."""
    return "" if text is None else _CONTROLS.sub("\ufffd", str(text))


def say(text: str = "") -> None:
    """Print a line of data."""
    print(printable(text))


def say_json(value: Any) -> None:
    """Print one line of JSON."""
    print(printable_json(orjson.dumps(value, option=orjson.OPT_UTC_Z).decode()))


def printable_json(text: str) -> str:
    """JSON of the same value, with escapes also for the control characters that JSON lets stand."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def warn(text: str) -> None:
    """Print a warning."""
    print(f"warning: {printable(text)}", file=sys.stderr)


def say_table(headers: Sequence[str], rows: Sequence[Sequence[object]], *, wrap: Sequence[str] = ()) -> None:
    """Print a table whose cells are never read as markup. Only the `wrap` columns are broken to fit a terminal."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(Text(printable(header)), no_wrap=header not in wrap, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 100_000)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar for each long step, on a terminal."""
    if not sys.stderr.isatty():
        yield lambda step, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        tasks: dict[str, TaskID] = {}

        def show(step: str, done: int, total: int | None) -> None:
            if step not in tasks:
                tasks[step] = bars.add_task(step)
            bars.update(tasks[step], completed=done, total=total)

        yield show

"""The `memsift` command. Each command imports what it needs when it runs, so that the others start quickly."""

import functools
import gc
import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from memsift._version import __version__
from memsift.cli import (
    browse,
    curate,
    demo,
    edit,
    evaluate,
    export,
    history,
    init,
    mcp,
    profile,
    recall,
    report,
    review,
    run,
    schedule,
    train,
    tune,
)
from memsift.cli.shared import printable
from memsift.errors import MemsiftError, SettingsError, text_free_errors

COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "Build the store": {
        "demo": demo.demo,
        "run": run.run,
        "ingest": run.ingest,
        "schedule": schedule.schedule,
        "init": init.init,
    },
    "Use it": {"recall": recall.recall, "profile": profile.profile, "mcp": mcp.mcp, "export": export.export},
    "Look after it": {
        "list": browse.list_memories,
        "show": browse.show,
        "explain": browse.explain,
        "people": browse.people,
        "add": edit.add,
        "forget": edit.forget,
        "alias": edit.alias,
        "group": edit.group,
    },
    "See and take back runs": {
        "runs": history.runs,
        "diff": history.diff,
        "undo": history.undo,
        "check": history.check,
    },
    "Correct it": {
        "review": review.review,
        "edit": curate.edit,
        "pin": curate.pin,
        "reject": curate.reject,
        "reset": curate.reset,
    },
    "Judge and tune it": {
        "eval": evaluate.evaluate,
        "tune": tune.tune,
        "questions": tune.start_questions,
        "report": report.report,
        "sql": report.sql,
        "train": train.train,
    },
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"memsift {__version__}")
        raise typer.Exit


@app.callback()
def _memsift(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn exported chat logs into a small, clean store of long-term memories."""


def _as_meant(name: str, value: Any) -> Any:
    """A shell leaves the ~ of `--store=~/x` alone, and makes an unset variable an empty argument."""
    if name == "scope" and value is not None and not value.strip():
        raise SettingsError("--scope is empty. Name a scope, or leave the flag out.")
    if isinstance(value, list):
        return [_as_meant(name, item) for item in value]
    return value.expanduser() if isinstance(value, Path) and value.parts[:1] == ("~",) else value


def _with_one_line_errors(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            with text_free_errors(typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
                command(**{name: _as_meant(name, value) for name, value in arguments.items()})
        except MemsiftError as error:
            print(f"error: {printable(error)}", file=sys.stderr)
            raise typer.Exit(2 if isinstance(error, SettingsError) else 1) from None

    return guarded


for panel, commands in COMMANDS.items():
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(_with_one_line_errors(command))


def main() -> None:
    """The entry point."""
    gc.set_threshold(100_000)  # by default, a quarter of the time of imports goes to looking for cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # cron often runs in an ASCII locale
    app(prog_name="memsift")

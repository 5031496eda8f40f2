"""`runs`, `diff`, `undo` and `check`: seeing what runs did, taking it back, and mending a store."""

from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    JsonOption,
    SetOption,
    StoreOption,
    say,
    say_json,
    say_table,
    settings_from,
    warn,
)
from memsift.errors import MemsiftError

if TYPE_CHECKING:
    import polars as pl

    from memsift.edits.check import Checked

SIGNS = {"added": "+", "removed": "-"}
FILES_SHOWN = 10
# What it means to lose rows of a table, where that asks something of the user.
LOSSES = {
    "forgotten": "the record of what was forgotten. An export can now bring that text back, so forget it again",
    "names": "aliases and groups. Set them again",
    "sightings": "the record of where messages came from. Run all exports again, so that their deletions hold",
    "revisions": "earlier versions of messages, which `undo` now has to take from the exports",
}


def runs(
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """List the runs, oldest first, with how many memories each added, removed and superseded."""
    from memsift.reports.runs import list_runs
    from memsift.store.snapshot import read_current

    settings_from(config, overrides)
    listed = read_current(store, list_runs)
    if as_json:
        for run in listed:
            say_json(run)
        return
    rows = [
        [
            *(run["run_id"], run["time"][:16].replace("T", " "), run["added"], run["removed"], run["superseded"]),
            *("held" if run["held"] else "undone" if run["undone"] else "", ", ".join(run["inputs"])),
        ]
        for run in listed
    ]
    say_table(("run", "time (UTC)", "added", "removed", "superseded", "note", "inputs"), rows, wrap=("inputs",))


def diff(
    run: Annotated[str | None, typer.Argument(help="A run's id. Default: the last run.", show_default=False)] = None,
    as_json: JsonOption = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """List the memories that a run changed."""
    from memsift.reports.runs import changes_of
    from memsift.store.snapshot import read_current

    settings_from(config, overrides)
    listed, changes = read_current(store, lambda snapshot: changes_of(snapshot, run))
    if changes is None:
        raise MemsiftError(
            f"What run {listed['run_id']} changed is no longer kept. The store keeps that for the last run.history "
            "runs, and for a held run until the next is held or text is erased."
        )
    if listed["held"] or listed["undone"]:
        warn(f"run {listed['run_id']} was {'held' if listed['held'] else 'undone'}, so the store lacks these changes")
    if as_json:
        for row in changes.select("change", "memory_id", "text", "scope").iter_rows(named=True):
            say_json(row)
    elif changes.is_empty():
        say(f"Run {listed['run_id']} changed no memory.")
    else:
        several = ["scope"] if changes["scope"].n_unique() > 1 else []
        rows = changes.with_columns(
            id=changes["memory_id"].str.head(8), memory=changes["text"].str.replace_all(r"\s+", " ")
        )
        shown = rows.select("change", "id", *several, "memory")
        say_table(shown.columns, shown.rows(), wrap=("memory",))


def undo(
    run: Annotated[
        str | None, typer.Argument(help="A run's id. Default: the last that imported a file.", show_default=False)
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Take back what a run imported, as if the store had never seen it."""
    from memsift.edits.undo import undo

    undone = undo(store, settings_from(config, overrides), run, dry_run=dry_run)
    say_changes(undone.changes)
    memories = dict(undone.changes["change"].value_counts(sort=True).iter_rows())
    messages = {
        "removed": undone.removed,
        "restored": undone.restored,
        "kept, which other runs brought too": undone.staying,
    }
    say(f"Run        {undone.run_id} {'would be undone; nothing was changed' if dry_run else 'is undone'}")
    say(f"Files      {undone.files:,}, skipped in a folder until they change or are named directly")
    for heading, counts in (("Messages", messages), ("Memories", memories)):
        say(f"{heading:<10} {', '.join(f'{n:,} {what}' for what, n in counts.items() if n) or 'no change'}")
    for warning in undone.warnings:
        warn(warning)
    if undone.forgotten:
        warn(f"{undone.forgotten:,} of the run's messages were forgotten, and what was forgotten is not brought back")
    if undone.unreachable:
        warn(
            f"{undone.unreachable:,} of the messages cannot be restored, since their earlier text was erased. "
            + _exports_advice(undone.exports)
        )


def check(
    repair: Annotated[bool, typer.Option("--repair", help="Mend what is damaged.")] = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Verify every file of the store against its checksum, and name what is damaged."""
    from memsift.edits.check import check

    found = check(store, settings_from(config, overrides), repair=repair)
    for name, problem in found.damage.items():
        say(f"{name} {problem}")
    if not found.damage:
        say(f"All {found.files:,} files are sound.")
    elif repair:
        _say_repair(found)
    else:
        raise MemsiftError("The store is damaged. `memsift check --repair` mends it.")


def say_changes(changes: "pl.DataFrame") -> None:
    """Print a line for each memory that comes (+), goes (-) or changes (~)."""
    several_scopes = changes["scope"].n_unique() > 1
    for change, memory_id, scope, text in changes.select("change", "memory_id", "scope", "text").iter_rows():
        marks = (f"[{scope}] " if several_scopes else "") + ("" if change in SIGNS else f"({change}) ")
        say(f"{SIGNS.get(change, '~')} {memory_id[:8]} {marks}{' '.join(text.split())}")


def _say_repair(found: "Checked") -> None:
    if found.set_aside:
        say(f"Moved {found.set_aside:,} files to set-aside/, which is deleted the next time that text is erased.")
    for table in found.lost_tables:
        say(f"Gone: {LOSSES.get(table, f'rows of the table {table}')}.")
    if found.lost_messages:
        say(f"Gone: the text of {found.lost_messages:,} messages. {_exports_advice(found.exports)}")
    for memory_id, text in found.lost_memories:
        say(f"Gone: {memory_id[:8]} {' '.join(text.split())}")
    whole = not (found.lost_tables or found.lost_messages or found.lost_memories)
    say("The store is mended" + ("." if whole else ", without what is gone."))


def _exports_advice(files: list[str]) -> str:
    more = f" and {len(files) - FILES_SHOWN:,} more" if len(files) > FILES_SHOWN else ""
    return (
        f"Run these exports again to bring them back: {', '.join(files[:FILES_SHOWN])}{more}"
        if files
        else "No export has them."
    )

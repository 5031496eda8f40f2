"""`review`."""

import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memsift.cli.browse import AnyScope
from memsift.cli.evaluate import note
from memsift.cli.shared import DEFAULT_STORE, ConfigOption, SetOption, StoreOption, printable, say, settings_from, warn
from memsift.errors import MemsiftError, SettingsError, TransientError

if TYPE_CHECKING:
    import polars as pl

    from memsift.edits.curate import Correction
    from memsift.settings import Settings

DEFAULT_LIMIT = 50
RETRY_SECONDS = 5


def review(
    limit: Annotated[int | None, typer.Option(min=1, help="Items at most. Default: 50.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write them to this new CSV file.")] = None,
    apply: Annotated[Path | None, typer.Option("--apply", help="Apply the verdicts of such a file.")] = None,
    scope: AnyScope = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Go through new lasting memories, those nearest a threshold, and pairs that may conflict."""
    from memsift.edits.review import queue
    from memsift.edits.review_file import as_sheet, read_verdicts
    from memsift.reports.evaluation.sampling import require_new, write_sheet
    from memsift.settings import as_built
    from memsift.store.snapshot import Snapshot, read_current

    settings = settings_from(config, overrides)
    if apply:
        if output or limit or scope:
            raise SettingsError("--apply takes the whole file, so it does not go with --output, --limit or --scope.")
        _apply(store, settings, read_verdicts(apply, settings))
        return
    if output:
        require_new(output)
    elif not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise SettingsError("A review by keys needs a terminal. `memsift review --output FILE` writes it as CSV.")

    def due(snapshot: Snapshot) -> "pl.DataFrame":
        gate = as_built(snapshot.manifest.settings, settings).gate
        return queue(snapshot, gate, scope=scope, limit=limit or DEFAULT_LIMIT)

    items = read_current(store, due)
    if items.is_empty():
        note("Nothing awaits a review.")
    elif output:
        write_sheet(as_sheet(items), output)
        note(f"Wrote {items.height:,} items to {output}. Under `verdict`, put one of each row's `choices`.")
        note("To reword a memory, fill in `new_text`. Then give the file to `memsift review --apply`.")
    else:
        _apply(store, settings, _ask_all(items.to_dicts(), settings), patient=True)


def _ask_all(items: list[dict[str, Any]], settings: "Settings") -> list["Correction"]:
    """Ask until the items end or the person stops. What was answered by then counts."""
    answers: list[Correction | None] = []
    with suppress(KeyboardInterrupt, EOFError, typer.Abort):
        while len(answers) < len(items):
            item = items[len(answers)]
            _show(item, f"{len(answers) + 1} of {len(items)}")
            key, answer = _ask(item, settings)
            if key == "q":
                break
            answers = answers[:-1] if key == "u" else [*answers, answer]
    say()
    return [answer for answer in answers if answer]


def _show(item: dict[str, Any], place: str) -> None:
    worth = "" if item["worth"] is None else f", worth {item['worth']:.2f}"
    scope = "" if item["scope"] == "default" else f" in {item['scope']}"
    say(f"\n{place}: {item['why']} (now {item['now']}{worth}){scope}")
    if item["before"]:
        typer.secho(printable(f"  {item['before']}"), dim=True)
    day = f", {item['day']}" if item["day"] else ""
    say(f"  {item['speaker']}{day}: {item['source']}")
    for label, text in (("Older" if item["later"] else "Memory", item["memory"]), ("Newer", item["later"])):
        if text:
            typer.secho(printable(f"  {label}: {' '.join(text.split())}"), bold=True)


def _ask(item: dict[str, Any], settings: "Settings") -> tuple[str, "Correction | None"]:
    """One key, and the correction that it stands for, if any."""
    from memsift.edits.curate import Correction, checked_text
    from memsift.edits.review_file import OF_ONE, OF_PAIR

    verdicts = OF_PAIR if item["later_id"] else OF_ONE
    keys = {word[0]: word for word in (*verdicts, *(() if item["later_id"] else ["edit"]), "skip", "undo", "quit")}
    shown = {"newer": "newer replaces older", "both": "both hold"}
    while True:
        typer.echo("  ".join(f"[{key}]{shown.get(word, word)[1:]}" for key, word in keys.items()) + " > ", nl=False)
        while (key := typer.getchar().lower()) not in keys:
            if not key:
                raise EOFError
        say(word := keys[key])
        if word in verdicts:
            return key, Correction(item["id"], verdicts[word], later_id=item["later_id"])
        if word != "edit":
            return key, None
        try:
            return key, Correction(item["id"], text=checked_text(input("New text: "), settings))
        except MemsiftError as error:
            warn(str(error))


def _apply(store: Path, settings: "Settings", corrections: list["Correction"], *, patient: bool = False) -> None:
    from memsift.edits.curate import correct_all

    while True:
        try:
            missing = correct_all(store, settings, corrections) if corrections else []
            break
        except TransientError:
            if not patient:
                raise
            # Keys that were pressed are in no file, so giving up would lose them.
            warn("another memsift process is writing to the store. Waiting for it; Ctrl-C gives the verdicts up")
            time.sleep(RETRY_SECONDS)
    applied = [each for each in corrections if each not in missing]
    counts = Counter(filter(None, (word for each in applied for word in (each.verdict, each.text and "edited"))))
    say(f"Saved: {', '.join(f'{count:,} {word}' for word, count in counts.items()) or 'nothing'}.")
    if missing:
        warn(f"{len(missing):,} left out, since this store no longer has their sentences")
    if applied:
        note("`memsift eval`, `tune` and `train` use these verdicts as labels. `memsift reset ID` takes one back.")

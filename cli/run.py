"""`run` and `ingest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.shared import (
    DEFAULT_STORE,
    ConfigOption,
    ScopeOption,
    SetOption,
    StoreOption,
    progress_bars,
    say,
    settings_from,
    warn,
)
from memsift.errors import MemsiftError

if TYPE_CHECKING:
    from memsift.flows.job import Job, Outcome
    from memsift.settings import Settings

WARNINGS_SHOWN = 20

Paths = Annotated[list[Path], typer.Argument(help="Exports: files, folders or archives.", show_default=False)]
Direct = Annotated[bool, typer.Option("--direct", help="Call the stages without Prefect.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 if any input could not be read.")]
Trusted = Annotated[bool, typer.Option("--trusted", help="Store the input as written. Secrets are still masked.")]
Format = Annotated[str | None, typer.Option("--format", help="Read the input as this format, not by its content.")]
AllowRemoval = Annotated[bool, typer.Option("--allow-removal", help="Go ahead even if many memories would go.")]
Questions = Annotated[Path | None, typer.Option("--questions", help="Measure recall on these questions.")]


def run(
    paths: Paths,
    scope: ScopeOption = "default",
    questions: Questions = None,
    direct: Direct = False,
    trusted: Trusted = False,
    strict: Strict = False,
    input_format: Format = None,
    allow_removal: AllowRemoval = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Run the whole job: exports in; memories and a report out."""
    from memsift.flows.job import Job

    job = Job(tuple(paths), store, scope, trusted, strict=strict, allow_removal=allow_removal, questions=questions)
    execute(job, _settings(config, overrides, input_format), direct=direct)


def ingest(
    paths: Paths,
    scope: ScopeOption = "default",
    direct: Direct = False,
    trusted: Trusted = False,
    strict: Strict = False,
    input_format: Format = None,
    allow_removal: AllowRemoval = False,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Read exports into the store's messages, with secrets masked. Loads no model."""
    from memsift.flows.job import Job

    job = Job(tuple(paths), store, scope, trusted, ingest_only=True, strict=strict, allow_removal=allow_removal)
    execute(job, _settings(config, overrides, input_format), direct=direct)


def execute(job: "Job", settings: "Settings", *, direct: bool) -> None:
    """Run a job, and print its warnings and summary."""
    from memsift.flows.job import run_job

    with progress_bars() as progress:
        outcome = run_job(job, settings, progress=progress)
    faults = [skip for skip in outcome.ingested.skips if not skip.expected]
    for skip in faults[:WARNINGS_SHOWN]:
        place = ", ".join(filter(None, (skip.file, skip.position)))
        warn(f"skipped {place}: {skip.detail}" + (f" ({skip.count:,} times)" if skip.count > 1 else ""))
    if len(faults) > WARNINGS_SHOWN:
        warn(f'and {len(faults) - WARNINGS_SHOWN:,} more; `memsift sql "FROM skips"` lists them')
    _summarise(outcome)
    if faults and job.strict:
        raise MemsiftError("Some input could not be read, and --strict was given. The rest is stored.")


def _settings(config: Path | None, overrides: list[str] | None, input_format: str | None) -> "Settings":
    return settings_from(config, [*(overrides or ()), *([f"input.format={input_format}"] if input_format else ())])


def _summarise(outcome: "Outcome") -> None:
    read = outcome.ingested
    say(f"Files      {read.files:,} ({read.unchanged_files:,} unchanged)")
    say(f"Messages   {read.messages:,} ({read.new_messages:,} new)")
    skipped: dict[str, int] = {}
    for skip in read.skips:
        skipped[skip.cause] = skipped.get(skip.cause, 0) + skip.count
    if skipped:
        say(f"Skipped    {', '.join(f'{count:,} {cause}' for cause, count in sorted(skipped.items()))}")
    if outcome.judged and outcome.judged.held_back:
        say(f"Held back  {outcome.judged.held_back:,} conversations that are still going on")
    if stored := outcome.published:
        say(
            f"Memories   {stored.memories:,} ({stored.added:,} new, {stored.removed:,} removed, {stored.active:,} active)"
        )
    if outcome.report:
        say(f"Report     {outcome.report}")

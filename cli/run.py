"""`run` and `ingest`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from memsift.cli.history import say_changes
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
from memsift.errors import MemsiftError, SettingsError

if TYPE_CHECKING:
    from memsift.flows.job import Job
    from memsift.flows.outcome import Outcome
    from memsift.settings import Settings

_PATHS = "Exports: files, folders or archives."
Paths = Annotated[list[Path], typer.Argument(help=_PATHS, show_default=False)]
OptionalPaths = Annotated[
    list[Path] | None, typer.Argument(help=f"{_PATHS} Without any, the stored messages are used.", show_default=False)
]
Direct = Annotated[bool, typer.Option("--direct", help="Call the stages without Prefect.")]
Strict = Annotated[bool, typer.Option("--strict", help="Exit 1 if any input could not be read.")]
Trusted = Annotated[bool, typer.Option("--trusted", help="Store the input as written. Secrets are still masked.")]
Format = Annotated[str | None, typer.Option("--format", help="Read the input as this format, not by its content.")]
AllowRemoval = Annotated[bool, typer.Option("--allow-removal", help="Go ahead even if many memories would go.")]
Questions = Annotated[Path | None, typer.Option("--questions", help="Measure recall on these questions.")]
LastingFile = Annotated[
    Path | None, typer.Option("--lasting", help="JSON Lines of {id, memory, words}: the lasting facts of the chats.")
]
FailUnder = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-under",
        metavar="METRIC=X",
        help="Exit 1 below this, such as recall@3=0.8 or lasting_f1=0.6. Repeatable.",
    ),
]
FailOver = Annotated[
    list[str] | None, typer.Option("--fail-over", metavar="stored_share=X", help="Exit 1 if more than this is stored.")
]
NoText = Annotated[bool, typer.Option("--no-text", help="Leave all chat text out of the report.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Judge on this Dask scheduler's workers, or `local`.")
]
HoldOnFail = Annotated[bool, typer.Option("--hold-on-fail", help="Publish nothing if a gate fails.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show which memories would come and go, and change nothing.")]


def run(
    paths: OptionalPaths = None,
    scope: ScopeOption = "default",
    questions: Questions = None,
    lasting: LastingFile = None,
    direct: Direct = False,
    dry_run: DryRun = False,
    trusted: Trusted = False,
    strict: Strict = False,
    input_format: Format = None,
    allow_removal: AllowRemoval = False,
    fail_under: FailUnder = None,
    fail_over: FailOver = None,
    hold_on_fail: HoldOnFail = False,
    no_text: NoText = False,
    cluster: Cluster = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Run the whole job: exports in; memories and a report out."""
    from memsift.flows.job import Job
    from memsift.store.manifest import is_store

    if not paths and not is_store(store):
        raise SettingsError(f"There is no store at {store} to run again. Give the path of an export.")
    if cluster and (direct or dry_run):
        raise SettingsError("--cluster runs through Prefect, so it does not go with --direct or --dry-run.")
    if dry_run and (fail_under or fail_over):
        raise SettingsError("--dry-run measures nothing, so it does not go with --fail-under or --fail-over.")
    job = Job(
        tuple(paths or ()),
        store,
        scope,
        trusted,
        strict=strict,
        allow_removal=allow_removal,
        questions=questions,
        lasting=lasting,
        fail_under=tuple(fail_under or ()),
        fail_over=tuple(fail_over or ()),
        no_text=no_text,
        cluster=usable_cluster(cluster),
        hold_on_fail=hold_on_fail,
    )
    warn_if_nothing_can_fail(job)
    settings = settings_from(config, with_format(overrides, input_format))
    if dry_run:
        _show_preview(job, settings)
    else:
        execute(job, settings, direct=direct)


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
    execute(job, settings_from(config, with_format(overrides, input_format)), direct=direct)


def execute(job: "Job", settings: "Settings", *, direct: bool) -> None:
    """Run a job, and print its warnings and summary."""
    from memsift.flows.job import check, run_job

    with progress_bars() as progress:
        if direct:
            outcome = run_job(job, settings, progress=progress)
        else:
            from memsift.flows.server import prefect_api

            check(job, settings)
            progress("Starting Prefect", 0, None)
            with prefect_api():
                from memsift.flows.flow import run_flow

                progress("Starting Prefect", 1, 1)
                outcome = run_flow(job, settings, progress=progress)
    _show(outcome)
    outcome.raise_if_failed()


def warn_if_nothing_can_fail(job: "Job") -> None:
    """Say so if `--hold-on-fail` has no gate to go by."""
    if job.hold_on_fail and not (job.fail_under or job.fail_over or job.strict):
        warn("--hold-on-fail has no gate to go by. Give --fail-under, --fail-over or --strict")


def with_format(overrides: list[str] | None, input_format: str | None) -> list[str]:
    """`--set` overrides, with `--format` as one more."""
    return [*(overrides or ()), *([f"input.format={input_format}"] if input_format else ())]


def usable_cluster(cluster: str | None) -> str | None:
    """`--cluster`, provided that the extra is installed."""
    if cluster and not find_spec("prefect_dask"):
        raise MemsiftError("--cluster needs the dask extra. Install it with: pip install 'memsift[dask]'")
    return cluster


def _show(outcome: "Outcome") -> None:
    for warning in outcome.warnings():
        warn(warning)
    say(outcome.text())


def _show_preview(job: "Job", settings: "Settings") -> None:
    from memsift.flows.preview import preview

    with progress_bars() as progress:
        found = preview(job, settings, progress=progress)
    say_changes(found.changes)
    _show(found.outcome)
    added, removed = (found.changes.filter(change=change).height for change in ("added", "removed"))
    say(f"Dry run    would add {added:,} and remove {removed:,}; nothing was changed")
    if found.refusal:
        warn(f"a real run would be refused: {found.refusal}")

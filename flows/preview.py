"""A dry run: the real stages, in a transaction that is never committed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from memsift.errors import MemsiftError
from memsift.flows.job import Job, check_extractor, read
from memsift.flows.outcome import Outcome
from memsift.settings import Settings
from memsift.stages.judge import judge
from memsift.stages.progress import Progress, silent
from memsift.stages.publish import changes, consolidate_scopes, refuse_mass_removal
from memsift.store.manifest import MANIFEST
from memsift.store.transaction import writing


@dataclass(frozen=True)
class Preview:
    """What a run would do. Unlike an outcome it holds chat text, so it never goes through Prefect."""

    outcome: Outcome
    added: pl.DataFrame
    removed: pl.DataFrame
    refusal: str | None  # why the real run would stop


def preview(job: Job, settings: Settings, *, progress: Progress = silent) -> Preview:
    """The memories that the job would add and remove. Every file stays as it is, and no language model is asked."""
    check_extractor(job, settings)
    with ExitStack() as stack:
        exists = (job.store / MANIFEST).exists()
        root = job.store if exists else Path(stack.enter_context(TemporaryDirectory(prefix="memsift-")))
        store = stack.enter_context(writing(root, settings.run.lock_wait_seconds, create=not exists))
        stack.enter_context(_without_trace(root / "cache"))
        ingested = read(store, job, settings, progress)
        judged = judge(store, settings, progress=progress)
        consolidate_scopes(store, judged, settings)
        added, removed = (rows.sort("scope", "text") for rows in changes(store))
        refusal = None
        if removed.height and not job.allow_removal:
            try:
                refuse_mass_removal(store, settings)
            except MemsiftError as error:
                refusal = str(error)
        return Preview(Outcome(ingested, judged), added, removed, refusal)


@contextmanager
def _without_trace(cache: Path) -> Iterator[None]:
    """Caches stand outside the transaction, and would keep vectors of text that was never stored."""
    before = set(cache.rglob("*"))
    try:
        yield
    finally:
        for path in sorted(set(cache.rglob("*")) - before, reverse=True):
            path.rmdir() if path.is_dir() else path.unlink()

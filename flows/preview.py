"""A dry run: the real stages, in a transaction that is never committed."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from memsift.errors import MemsiftError
from memsift.flows.job import Job, check_extractor, for_judging, read
from memsift.flows.outcome import Outcome
from memsift.settings import Settings
from memsift.stages.brake import refuse_mass_removal
from memsift.stages.judge import judge
from memsift.stages.progress import Progress, silent
from memsift.stages.publish import consolidate_checked
from memsift.store.cache import leaving_no_trace
from memsift.store.manifest import is_store
from memsift.store.transaction import writing


@dataclass(frozen=True)
class Preview:
    """What a run would do. Unlike an outcome it holds chat text, so it never goes through Prefect."""

    outcome: Outcome
    changes: pl.DataFrame
    refusal: str | None  # why the real run would stop


def preview(job: Job, settings: Settings, *, progress: Progress = silent) -> Preview:
    """How the job would change the memories. Every file stays as it is, and no language model is asked."""
    check_extractor(job, settings)
    with ExitStack() as stack:
        exists = is_store(job.store)
        root = job.store if exists else Path(stack.enter_context(TemporaryDirectory(prefix="memsift-")))
        store = stack.enter_context(writing(root, settings.run.lock_wait_seconds, create=not exists))
        stack.enter_context(leaving_no_trace(root))
        outcome = read(store, job, settings, progress)
        settings = for_judging(store, settings, outcome)
        outcome.judged = judge(store, settings, progress=progress)
        _, changes = consolidate_checked(store, outcome.judged, settings, allow_removal=True)
        try:
            if not job.allow_removal:
                refuse_mass_removal(store, changes, settings)
        except MemsiftError as error:
            return Preview(outcome, changes, str(error))
        return Preview(outcome, changes, None)

"""The whole job, as a recipe of plain stages. Prefect wraps its steps; `--direct` calls them as they are."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memsift.errors import MemsiftError
from memsift.settings import Settings, load_settings
from memsift.stages.ingest import Ingested, ingest
from memsift.stages.judge import Judged, ShardRunner, in_this_process, judge
from memsift.stages.progress import Progress, silent
from memsift.stages.publish import Published, publish, publish_ingest
from memsift.store.transaction import writing

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Runs one stage: given its name and function, it returns the function to call.
StepWrapper = Callable[[str, Callable[..., Any]], Callable[..., Any]]


@dataclass(frozen=True)
class Job:
    """What to run. Prefect stores this, so it holds paths and flags, and never chat text or a secret pattern."""

    paths: tuple[Path, ...]
    store: Path
    scope: str = "default"
    trusted: bool = False
    ingest_only: bool = False
    strict: bool = False
    allow_removal: bool = False
    questions: Path | None = None


@dataclass
class Outcome:
    """What a job did. It has no chat text."""

    ingested: Ingested
    judged: Judged | None = None
    published: Published | None = None
    report: Path | None = None
    seconds: dict[str, float] = field(default_factory=dict)


def run_job(
    job: Job,
    settings: Settings,
    *,
    wrap: StepWrapper = lambda name, stage: stage,
    runner: ShardRunner = in_this_process,
    progress: Progress = silent,
) -> Outcome:
    """Run every stage in one transaction, then report on the committed store."""
    seconds: dict[str, float] = {}

    def step(stage: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        started = time.perf_counter()
        result: Result = wrap(stage.__name__, lambda: stage(*args, **kwargs))()
        seconds[stage.__name__] = round(time.perf_counter() - started, 3)
        return result

    with writing(job.store, settings.run.lock_wait_seconds, create=True) as store:
        ingested = step(ingest, store, job.paths, settings, scope=job.scope, trusted=job.trusted, progress=progress)
        if job.ingest_only:
            step(publish_ingest, store, settings, allow_removal=job.allow_removal)
            return Outcome(ingested, seconds=seconds)
        judged = step(judge, store, settings, runner=runner, progress=progress)
        published = step(publish, store, judged, settings, allow_removal=job.allow_removal, progress=progress)
        return Outcome(ingested, judged, published, seconds=seconds)

"""The whole job, as a recipe of plain stages. Prefect wraps its steps; `--direct` calls them as they are."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memsift.errors import SettingsError
from memsift.flows.assessment import assess
from memsift.flows.outcome import Outcome
from memsift.readers import discover
from memsift.readers.sources import as_text
from memsift.reports.evaluation.gates import Gate, failed_gates, parse_gates
from memsift.reports.evaluation.questions import read_questions
from memsift.reports.html.report import write_report
from memsift.reports.runs import record_run
from memsift.settings import Settings
from memsift.stages.ingest import Ingested, clean_stored, ingest
from memsift.stages.judge import ShardRunner, in_this_process, judge
from memsift.stages.progress import Progress, silent
from memsift.stages.publish import publish, publish_ingest
from memsift.stages.secrets import count_suspects
from memsift.store.manifest import MANIFEST, read_manifest
from memsift.store.transaction import Transaction, writing
from memsift.transforms.secrets.labels import masked_label

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Runs one stage, given its name and a call that takes no arguments.
StageRunner = Callable[[str, Callable[[], Any]], Any]


@dataclass(frozen=True)
class Job:
    """What to run. Prefect stores this, so it holds paths and flags, and never chat text or a secret pattern."""

    paths: tuple[Path, ...]  # none: only bring the store up to date with the settings
    store: Path
    scope: str = "default"
    trusted: bool = False
    ingest_only: bool = False
    strict: bool = False
    allow_removal: bool = False
    questions: Path | None = None
    fail_under: tuple[str, ...] = ()
    fail_over: tuple[str, ...] = ()
    no_text: bool = False
    cluster: str | None = None

    def gates(self) -> list[Gate]:
        if self.fail_under and not self.questions:
            raise SettingsError("--fail-under needs questions to measure. Give --questions FILE.")
        return parse_gates(self.fail_under, self.fail_over)


def check(job: Job, settings: Settings) -> None:
    """Refuse at once what the job would refuse only after Prefect's start-up, or at three in the morning."""
    job.gates()
    check_extractor(job, settings)
    if not job.paths or (job.store / MANIFEST).exists():
        read_manifest(job.store)
    discover(job.paths, settings.input, skip=job.store)
    if job.questions:
        read_questions(job.questions, job.scope)


def check_extractor(job: Job, settings: Settings) -> None:
    """Refuse a job that would need a language model and has none."""
    if settings.extraction.backend == "llm" and not job.ingest_only:
        settings.llm.check()


def run_job(
    job: Job,
    settings: Settings,
    *,
    run_stage: StageRunner = lambda name, call: call(),
    runner: ShardRunner = in_this_process,
    progress: Progress = silent,
) -> Outcome:
    """Run every stage in one transaction, then report on the committed store."""
    gates, seconds = job.gates(), {}
    check_extractor(job, settings)
    questions = read_questions(job.questions, job.scope) if job.questions else None

    def step(stage: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        started = time.perf_counter()
        result: Result = run_stage(stage.__name__, lambda: stage(*args, **kwargs))
        seconds[stage.__name__] = round(time.perf_counter() - started, 3)
        return result

    # The lock is held to the end, so that a report cannot quote what another process has just forgotten.
    with writing(job.store, settings.run.lock_wait_seconds, create=bool(job.paths)) as store:
        outcome = Outcome(step(read, store, job, settings, progress))
        outcome.suspects = count_suspects(store)
        if job.strict and outcome.faults:
            outcome.failures.append("some input could not be read, and --strict was given")
        if job.ingest_only:
            step(publish_ingest, store, settings, allow_removal=job.allow_removal)
            return outcome
        outcome.judged = step(judge, store, settings, runner=runner, ask_llm=True, progress=progress)
        outcome.fail_if_unanswered()
        outcome.published = step(
            publish, store, outcome.judged, settings, allow_removal=job.allow_removal, progress=progress
        )

        evaluation, front = (
            (None, None) if questions is None else step(assess, store, questions, settings, gates, progress)
        )
        outcome.record = step(
            record_run,
            store,
            inputs=[masked_label(as_text(path), settings.secrets.patterns) for path in job.paths],
            counts=outcome.counts(),
            seconds=seconds.copy(),
            evaluation=evaluation,
            pareto=front,
            failed_windows=outcome.failed_windows(),
        )
        outcome.report = step(write_report, store, no_text=job.no_text)
        outcome.failures += failed_gates(evaluation or {"metrics": {}, **outcome.record}, gates)
        return outcome


def read(store: Transaction, job: Job, settings: Settings, progress: Progress) -> Ingested:
    """Ingest the job's paths. Without any, the stored messages still go through new exclusions and secret patterns."""
    if job.paths:
        return ingest(store, job.paths, settings, scope=job.scope, trusted=job.trusted, progress=progress)
    clean_stored(store, settings)
    return Ingested(0, 0, 0, 0, store.count("messages"), ())

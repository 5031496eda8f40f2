"""The whole job, as a recipe of plain stages. Prefect wraps its steps; `--direct` calls them as they are."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from memsift._version import __version__
from memsift.errors import SettingsError
from memsift.flows.outcome import Outcome
from memsift.profile.files import refresh_profiles
from memsift.readers import discover
from memsift.readers.sources import as_text
from memsift.reports.evaluation.gates import LASTING, Gate, parse_gates
from memsift.reports.evaluation.lasting_file import read_lasting
from memsift.reports.evaluation.questions import read_questions
from memsift.settings import Settings, changed
from memsift.stages.brake import earlier_release
from memsift.stages.evaluate import evaluate, evaluate_lasting, failures, with_front
from memsift.stages.history import note_run
from memsift.stages.index import index
from memsift.stages.ingest import ingest
from memsift.stages.judge import ShardRunner, in_this_process, judge
from memsift.stages.progress import Progress, silent
from memsift.stages.publish import Published, commit, consolidate_checked, hold, note_settings, withdraw_erased
from memsift.stages.report import report
from memsift.stages.secrets import count_suspects
from memsift.stages.tombstones import Nameless
from memsift.store.manifest import is_store, read_manifest
from memsift.store.snapshot import Snapshot, unknown_files
from memsift.store.sweeping import sweep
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
    hold_on_fail: bool = False
    lasting: Path | None = None

    def gates(self) -> list[Gate]:
        gates = parse_gates(self.fail_under, self.fail_over)
        if any(gate.metric in LASTING for gate in gates) and not self.lasting:
            raise SettingsError("--fail-under needs labels to measure the lasting memories. Give --lasting FILE.")
        if any(gate.mode for gate in gates) and not self.questions:
            raise SettingsError("--fail-under needs questions to measure. Give --questions FILE.")
        return gates


def check(job: Job, settings: Settings) -> None:
    """Refuse at once what the job would refuse only after Prefect's start-up, or at three in the morning."""
    job.gates()
    check_extractor(job, settings)
    if not job.paths or is_store(job.store):
        read_manifest(job.store)
    discover(job.paths, settings.input, skip=job.store)
    if job.questions:
        read_questions(job.questions, job.scope)
    if job.lasting:
        read_lasting(job.lasting)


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
    """Run every stage in one transaction, then report on the store as readers see it."""
    gates, seconds = job.gates(), dict[str, float]()
    check_extractor(job, settings)
    questions = read_questions(job.questions, job.scope) if job.questions else None
    facts = read_lasting(job.lasting) if job.lasting else None

    def step(
        name: str, stage: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        started = time.perf_counter()
        result: Result = run_stage(name, lambda: stage(*args, **kwargs))
        seconds[name] = round(seconds.get(name, 0) + time.perf_counter() - started, 3)
        return result

    # The lock is held to the end, so that a report cannot quote what another process has just forgotten.
    with writing(job.store, settings.run.lock_wait_seconds, create=bool(job.paths)) as store:
        outcome = step("ingest", read, store, job, settings, progress)
        nameless = Nameless(store)
        inputs = [nameless(masked_label(as_text(path), settings.secrets.patterns)) for path in job.paths]
        if job.ingest_only:
            changes = withdraw_erased(store, settings, allow_removal=job.allow_removal)
            note_run(store, changes, inputs, settings.run.history)
            step("commit", commit, store, settings, built_with_them=False)
            return outcome

        settings = for_judging(store, settings, outcome)
        judged = outcome.judged = step("judge", judge, store, settings, runner=runner, ask_llm=True, progress=progress)
        # `judge` takes each shard through these stages, on this machine or a cluster's workers.
        for stage in ("split", "guard", "score", "extract", "decide"):
            seconds[stage] = round(min(judged.seconds.get(stage, 0), seconds["judge"]), 3)
            seconds["judge"] = round(seconds["judge"] - seconds[stage], 3)
        outcome.fail_if_unanswered()
        scopes, changes = step(
            "consolidate", consolidate_checked, store, judged, settings, allow_removal=job.allow_removal
        )
        step("index", index, store, scopes, judged.part_ids, settings, in_place=not job.hold_on_fail, progress=progress)
        note_settings(store, settings)
        store.manifest.judged_with = __version__
        note_run(store, changes, inputs, settings.run.history)
        outcome.published = Published.of(store, changes)

        # Without --hold-on-fail no gate can stop the new state, so readers need not wait for the evaluation.
        if not job.hold_on_fail:
            step("commit", _publish, store, settings)
        measured = (
            None if questions is None else step("evaluate", evaluate, store, questions, settings, gates, progress)
        )
        lasting = None if facts is None else step("evaluate", evaluate_lasting, store, facts, settings)
        outcome.failures += failures(store, measured, lasting, gates)
        outcome.held = job.hold_on_fail and bool(outcome.failures)
        shown = step("hold", hold, store, changes) if outcome.held else store
        if job.hold_on_fail and not outcome.held:
            step("commit", _publish, store, settings)
        if not outcome.held:
            outcome.profiles = refresh_profiles(Snapshot.open(job.store), settings)
        if measured and questions is not None and not outcome.held:
            measured = step("evaluate", with_front, measured, store, questions, settings)

        outcome.record, outcome.report = step(
            "report",
            report,
            shown,
            no_text=job.no_text,
            run_id=store.run_id,
            held_as=store.manifest.commit_id if outcome.held else None,
            inputs=inputs,
            counts=outcome.counts(),
            seconds=seconds.copy(),
            evaluation=measured and measured.summary,
            pareto=measured and measured.front,
            lasting=lasting,
            failed_windows=outcome.failed_windows(),
        )
        return outcome


def read(store: Transaction, job: Job, settings: Settings, progress: Progress) -> Outcome:
    """Ingest the job's paths. Without any, the stored messages still go through new exclusions and secret patterns."""
    ingested = ingest(store, job.paths, settings, scope=job.scope, trusted=job.trusted, progress=progress)
    outcome = Outcome(ingested, run_id=store.run_id, suspects=count_suspects(store))
    outcome.unknown_files = len(unknown_files(store.before))
    if job.strict and outcome.faults:
        outcome.failures.append("some input could not be read, and --strict was given")
    return outcome


def for_judging(store: Transaction, settings: Settings, outcome: Outcome) -> Settings:
    """After an upgrade no conversation waits, so that all that the release removes goes in the run that says so."""
    outcome.upgraded_from = earlier_release(store.before)
    return changed(settings, {"run.settle_minutes": 0}) if outcome.upgraded_from else settings


def _publish(store: Transaction, settings: Settings) -> None:
    commit(store, settings)
    sweep(store.root)  # what was erased goes now, and not after the evaluation

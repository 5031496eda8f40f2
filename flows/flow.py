"""The job as a Prefect flow, with a task for each stage. Import it after `server.configure`.

Prefect stores a flow's parameters, and every exception that reaches it. So the settings, which may hold secret
patterns, travel beside the flow and not through it, and every call is made through `text_free`.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from prefect import flow, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE

from memsift.errors import MemsiftError
from memsift.flows.job import Job, run_job
from memsift.flows.outcome import Outcome
from memsift.flows.text_free import text_free
from memsift.readers.sources import as_text
from memsift.settings import Settings
from memsift.stages.judge import ShardRunner, in_this_process
from memsift.stages.progress import Progress, silent

ARTIFACT = "memsift-run"


@dataclass
class _Caller:
    job: Job
    settings: Settings
    progress: Progress
    outcome: Outcome | None = None


_caller: ContextVar[_Caller] = ContextVar("caller")


def run_flow(job: Job, settings: Settings, *, progress: Progress = silent) -> Outcome:
    """`run_job` through Prefect. A failed gate fails the flow run, but the outcome is returned all the same."""
    caller = _Caller(job, settings, progress)
    token = _caller.set(caller)
    try:
        _flow([as_text(path) for path in job.paths], as_text(job.store), job.scope)
    except MemsiftError:
        if caller.outcome is None:
            raise
    finally:
        _caller.reset(token)
    if caller.outcome is None:
        raise MemsiftError("Prefect ended the run before it finished. Run again, or pass --direct.")
    return caller.outcome


def run_as_tasks(job: Job, settings: Settings, progress: Progress = silent) -> Outcome:
    """Inside a flow, run the job's stages as tasks and leave an artifact."""
    runner: ShardRunner = in_this_process
    if job.cluster:
        from memsift.flows.cluster import on_cluster

        runner = on_cluster(job.cluster)

    def run_stage(name: str, call: Callable[[], Any]) -> Any:
        # On a cluster the shards are the tasks. A task around them would be sent to every worker with its arguments.
        if job.cluster and name == "judge":
            return call()
        return task(name=name, cache_policy=NO_CACHE, persist_result=False, retries=0)(text_free)(call)

    outcome = run_job(job, settings, run_stage=run_stage, runner=runner, progress=progress)
    figures: dict[str, Any] = {**outcome.summary(), **outcome.counts(), "failures": "; ".join(outcome.failures)}
    create_table_artifact(
        [{"measure": name, "value": value} for name, value in figures.items() if value != "" and name != "Report"],
        key=ARTIFACT,
        description="Counts and recall of one run.",
    )
    return outcome


def _run_for_caller() -> None:
    caller = _caller.get()
    caller.outcome = run_as_tasks(caller.job, caller.settings, caller.progress)
    caller.outcome.raise_if_failed()


@flow(name="memsift", persist_result=False, retries=0)
def _flow(paths: list[str], store: str, scope: str) -> None:
    """Exports in; memories and a report out. The parameters are a record of the run, and do not steer it."""
    text_free(_run_for_caller)

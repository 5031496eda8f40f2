"""The nightly deployment. Import it after `server.configure`."""

import asyncio
import json
import os
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.types.entrypoint import EntrypointType

from memsift.errors import MemsiftError, SettingsError, TransientError
from memsift.flows.flow import run_as_tasks
from memsift.flows.job import Job
from memsift.flows.outcome import Outcome
from memsift.flows.text_free import text_free
from memsift.settings import fingerprint, load_settings

RETRY_SECONDS = (60.0, 300.0, 900.0)
NIGHTLY_DEFAULTS = {"run.settle_minutes": 30}
# Each run is a child process. `--set` may hold a secret pattern, so it is inherited and not sent through Prefect.
SETTINGS_VARIABLE = "MEMSIFT_SERVED_WITH"


def timetable(cron: str, zone: str) -> Schedule:
    """The schedule of a cron expression."""
    try:
        return Cron(cron, timezone=ZoneInfo(zone).key, active=True)
    except (KeyError, ValueError, OSError):
        raise SettingsError(
            'Give --cron five fields, such as "0 3 * * *", and --timezone an IANA name, such as Europe/Lisbon.'
        ) from None


def serve(
    job: Job, schedule: Schedule, config: Path | None, overrides: Sequence[str], on_ready: Callable[[str], None]
) -> None:
    """Run the job on a schedule until this process is stopped. `on_ready` gets the deployment's name."""
    os.environ[SETTINGS_VARIABLE] = json.dumps([config and str(config), list(overrides)])
    name = f"store-{fingerprint(str(job.store), job.scope)[:8]}"
    # The limit is this runner's. A limit on the server would keep a killed run's slot, and block every later night.
    runner = Runner(name=name, limit=1)
    runner.add_flow(
        nightly,
        name=name,
        schedule=schedule,
        paused=False,  # stopping pauses the deployment
        parameters={"job": job},
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    on_ready(f"{nightly.name}/{name}")
    asyncio.run(runner.start())


@flow(name="memsift-nightly", persist_result=False, retries=0)
def nightly(job: Job, retry_seconds: tuple[float, ...] = RETRY_SECONDS) -> None:
    """Exports in; memories and a report out. It is tried again if the store is busy or a download fails."""
    attempt = task(
        name="attempt",
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(retry_seconds),
        retry_delay_seconds=list(retry_seconds),
        retry_condition_fn=_is_transient,
    )(_attempt)
    attempt(job)


def _attempt(job: Job) -> None:
    print(f"Run of {datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC", flush=True)
    try:
        outcome = text_free(lambda: _run(job))
        for warning in outcome.warnings():
            print(f"warning: {warning}", file=sys.stderr)
        print(outcome.text(), flush=True)
        outcome.raise_if_failed()
    except MemsiftError as error:
        print(f"error: {error}", file=sys.stderr)
        raise


def _run(job: Job) -> Outcome:
    config, overrides = json.loads(os.environ.get(SETTINGS_VARIABLE, "[null, []]"))
    return run_as_tasks(job, load_settings(config, overrides, defaults=NIGHTLY_DEFAULTS))


def _is_transient(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)

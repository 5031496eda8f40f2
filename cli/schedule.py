"""`schedule`."""

import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from memsift.cli import run as flags
from memsift.cli.shared import DEFAULT_STORE, ConfigOption, ScopeOption, SetOption, StoreOption, say, settings_from


def schedule(
    paths: flags.Paths,
    cron: Annotated[str, typer.Option(help="When to run: minute, hour, day, month and weekday.")] = "0 3 * * *",
    timezone: Annotated[str | None, typer.Option(help="The zone of --cron. Default: the setting time.zone.")] = None,
    scope: ScopeOption = "default",
    questions: flags.Questions = None,
    lasting: flags.LastingFile = None,
    trusted: flags.Trusted = False,
    strict: flags.Strict = False,
    input_format: flags.Format = None,
    fail_under: flags.FailUnder = None,
    fail_over: flags.FailOver = None,
    hold_on_fail: flags.HoldOnFail = False,
    no_text: flags.NoText = False,
    cluster: flags.Cluster = None,
    store: StoreOption = DEFAULT_STORE,
    config: ConfigOption = None,
    overrides: SetOption = None,
) -> None:
    """Serve the job as a Prefect deployment, until stopped."""
    from memsift.flows.job import Job, check
    from memsift.flows.server import configure, prefect_api

    overrides = flags.with_format(overrides, input_format)
    settings = settings_from(config, overrides)
    job = Job(
        tuple(path.absolute() for path in paths),
        store.absolute(),
        scope,
        trusted,
        strict=strict,
        questions=questions and questions.absolute(),
        lasting=lasting and lasting.absolute(),
        fail_under=tuple(fail_under or ()),
        fail_over=tuple(fail_over or ()),
        no_text=no_text,
        cluster=flags.usable_cluster(cluster),
        hold_on_fail=hold_on_fail,
    )
    flags.warn_if_nothing_can_fail(job)
    check(job, settings)
    configure()
    from memsift.flows.schedule import serve, timetable

    zone = timezone or settings.time.zone
    when = timetable(cron, zone)

    def announce(deployment: str) -> None:
        say(f'Serving {deployment} at "{cron}" ({zone}). Stop it with Ctrl-C.')
        sys.stdout.flush()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), prefect_api(scheduling=True):
        serve(job, when, config and config.absolute(), overrides, announce)

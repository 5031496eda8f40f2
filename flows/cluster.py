"""Judging shards on a Dask cluster. Workers write Parquet into the store, and the flow alone commits it."""

import asyncio
import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from distributed import Client, KilledWorker, LocalCluster
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings
from prefect_dask.task_runners import DaskTaskRunner

from memsift.errors import MemsiftError, TransientError
from memsift.flows.server import LOOPBACK, NO_TELEMETRY, flush
from memsift.flows.text_free import text_free
from memsift.stages.judge import Shard, ShardOutput, ShardRunner, judge_shard
from memsift.stages.progress import Progress
from memsift.store.sweeping import LOCK

CONNECT_SECONDS, WORKER_SECONDS = 10, 120
# Polars and the encoder use several cores each, and every worker holds its own copy of the model.
CORES_PER_WORKER = 4


def on_cluster(address: str) -> ShardRunner:
    """A runner for the scheduler at `address`, or for `local` workers. It connects only when there is work."""
    return partial(_run_shards, address)


def _run_shards(address: str, shards: Sequence[Shard], progress: Progress) -> Iterator[ShardOutput]:
    judge = task(name="judge_shard", cache_policy=NO_CACHE, persist_result=False, retries=0)(_judge)
    done, total = 0, sum(shard.messages for shard in shards)
    progress("Judging messages", done, total)
    with _connected(address, len(shards)) as runner:
        _check_workers(runner.client, shards[0].store.root)
        futures = [runner.submit(judge, {"shard": _for_any_machine(shard)}) for shard in shards]
        for shard, future in zip(shards, futures, strict=True):
            try:
                yield future.result()
            except KilledWorker:  # Dask has tried the shard on several workers by now
                raise TransientError(
                    "Workers keep dying on one shard. Give them more memory, or lower run.shard_messages."
                ) from None
            done += shard.messages
            progress("Judging messages", done, total)
        runner.client.run(asyncio.to_thread, flush, on_error="ignore")  # it would not wait on an event loop


def _judge(shard: Shard) -> ShardOutput:
    return text_free(lambda: judge_shard(shard))


def _for_any_machine(shard: Shard) -> Shard:
    """Settle the encoder's runtime here, or a worker with a GPU would make other vectors than the store records."""
    return replace(shard, settings=shard.settings.model_copy(update={"encoder": shard.settings.encoder.resolved()}))


@contextmanager
def _connected(address: str, shards: int) -> Iterator[DaskTaskRunner]:
    with ExitStack() as stack:
        if address == "local":
            runner = DaskTaskRunner(cluster=stack.enter_context(_local_cluster(shards)))
        else:
            runner = DaskTaskRunner(address=address, client_kwargs={"timeout": CONNECT_SECONDS})
        try:
            stack.enter_context(runner).client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except (OSError, ValueError):
            raise TransientError(
                f"No Dask scheduler with a worker answers at {address}. Check --cluster, or use --cluster local."
            ) from None
        yield runner


def _local_cluster(shards: int) -> LocalCluster:
    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=min(shards, max(2, (os.cpu_count() or 1) // CORES_PER_WORKER)),
        threads_per_worker=1,
        host=LOOPBACK,
        security=True,  # throwaway TLS keys, since a scheduler runs the code of whoever can connect to it
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )


def _check_workers(client: Client, root: Path) -> None:
    lock, quiet = str(root / LOCK), NO_TELEMETRY

    def prepare() -> tuple[str, bool, str]:  # sent whole, so that it also runs where memsift is missing
        os.environ.update(quiet)
        versions = [found.version for found in metadata.distributions(name="memsift")]
        return versions[0] if versions else "missing", Path(lock).exists(), socket.gethostname()

    api_is_local = urlsplit(get_current_settings().api.url).hostname in (LOOPBACK, "localhost")
    for worker, (version, sees_store, host) in client.run(prepare, on_error="ignore").items():
        if version != metadata.version("memsift"):
            raise MemsiftError(f"On the worker {worker}, memsift is {version}. Install this machine's version there.")
        if not sees_store:
            raise MemsiftError(f"The worker {worker} does not see {root}. Mount the store there at the same path.")
        if api_is_local and host != socket.gethostname():
            raise MemsiftError(
                f"The worker {worker} is on another machine. Set PREFECT_API_URL to a server that it can reach."
            )

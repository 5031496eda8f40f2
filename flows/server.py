"""Prefect's surroundings: its settings, and a private server for as long as a command needs one.

Prefect's own temporary server never fires a schedule, lets in every user of the machine, and outlives a parent that
is killed. This one is the same application with none of those faults. Run as a module, this file is that server.
"""

import os
import secrets
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

from filelock import FileLock
from platformdirs import user_state_path

from memsift.errors import MemsiftError, TransientError

LOOPBACK = "127.0.0.1"
START_SECONDS, STOP_SECONDS = 180, 20
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def configure() -> Path:
    """Prepare the environment, which Prefect reads when it is imported, and return its home."""
    os.environ.update(NO_TELEMETRY)
    home = Path(os.environ.get("PREFECT_HOME") or user_state_path("memsift") / "prefect").expanduser().absolute()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ["PREFECT_HOME"] = str(home)
    if "PREFECT_LOGGING_LEVEL" not in os.environ:  # the logs still go to Prefect's database
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    return home


@contextmanager
def prefect_api(*, scheduling: bool = False) -> Iterator[None]:
    """Point Prefect at the server that PREFECT_API_URL names, or else at a private one."""
    home = configure()
    with ExitStack() as stack:
        if os.environ.get("PREFECT_API_URL"):
            if not _answers():
                raise TransientError(
                    "The Prefect server in PREFECT_API_URL cannot be reached. Start it, unset that, or pass --direct."
                )
        else:
            with FileLock(home / "start.lock"):  # two servers must not migrate one database at once
                stack.enter_context(_private_server(home, scheduling))
        stack.callback(flush)
        yield


def flush() -> None:
    """Send the task states and logs that Prefect still holds in this process."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=STOP_SECONDS, at_exit=False)


@contextmanager
def _private_server(home: Path, scheduling: bool) -> Iterator[None]:
    password, log = f"memsift:{secrets.token_urlsafe()}", home / "server.log"
    if not proxy_bypass(LOOPBACK):  # a company's proxy cannot reach this machine's loopback
        os.environ["no_proxy"] = f"{getproxies().get('no', 'localhost')},{LOOPBACK}"
    environment = {
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    with log.open("wb") as errors:
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *(["--scheduling"] if scheduling else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            cwd=home,
            env=os.environ | environment,
            start_new_session=True,  # Ctrl-C must leave it running until the flow's last state is recorded
        )
    try:
        from prefect.settings import temporary_settings

        port = server.stdout.readline().decode().strip() if server.stdout else ""
        with temporary_settings({"api.url": f"http://{LOOPBACK}:{port}/api", "api.auth_string": password}):
            if not (port and _listening(int(port)) and _answers()):
                raise MemsiftError(f"Prefect's server did not start. See {log}, or pass --direct.")
            yield
    finally:
        try:
            server.communicate(timeout=STOP_SECONDS)  # closes its input, which is the signal to stop
        except subprocess.TimeoutExpired:
            server.kill()
            server.communicate()


def _listening(port: int) -> bool:
    """Wait for the server's first answer. Its socket is open from the start, so the request queues."""
    import httpx

    try:
        return httpx.get(f"http://{LOOPBACK}:{port}/api/health", timeout=START_SECONDS, trust_env=False).is_success
    except httpx.HTTPError:
        return False


def _answers() -> bool:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        return client.api_healthcheck() is None


def _serve(scheduling: bool) -> None:
    listener = socket.create_server((LOOPBACK, 0))
    print(listener.getsockname()[1], flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads that pipe from here on

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=not scheduling, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=5))

    def stop_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the parent closes the pipe, or dies
        server.should_exit = True

    threading.Thread(target=stop_with_parent, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    _serve(scheduling="--scheduling" in sys.argv)

import os

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from memsift import data
from memsift.cli.main import app

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("MEMSIFT_", "PREFECT_"))]:
            patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture(scope="session")
def cli(no_personal_settings):
    """Runs a command in this process."""
    return lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def demo_store(cli, tmp_path_factory):
    """The demo's store. Copy it before changing it."""
    store = tmp_path_factory.mktemp("demo") / "store"
    demo = data.ROOT / "demo"
    done = cli("run", demo / "slack", demo / "chatgpt", "--direct", "--set", "input.user=ana", "--store", store)
    assert done.exit_code == 0, done.stderr
    return store

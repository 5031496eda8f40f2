import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("distributed")


@pytest.mark.slow
def test_a_cluster_shares_one_budget_and_prefect_stores_no_key_or_text(chat, model):
    key = "sk-" + "Qw7eR" * 8
    export = chat.file([row for roof in range(2, 6) for row in chat.rows(f"ana: I keep bees on {roof} roofs.")])
    command = [sys.executable, "-m", "memsift.cli", "run", export, "--store", chat.path, "--cluster", "local"]
    flags = [*model.flags(token_budget=300, concurrency=1), "--set=run.shard_messages=1"]

    def run():
        return subprocess.run(
            [*command, *flags], env=os.environ | {"OPENAI_API_KEY": key}, capture_output=True, text=True
        )

    done = run()
    assert done.returncode == 0, done.stderr
    assert (len(model.requests), len(chat.texts())) == (3, 3)

    model.respond = lambda transcript: model.error(401, message=f"{key} may not send {transcript}")
    done = run()
    assert (done.returncode, len(chat.texts())) == (1, 3)
    assert "HTTP 401" in done.stderr
    files = [path for path in Path(os.environ["PREFECT_HOME"]).rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files).decode("latin-1")
    assert "HTTP 401" in stored
    assert not [text for text in (key, "keep bees") if text in stored + done.stderr]

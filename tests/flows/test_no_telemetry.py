"""With its models cached, memsift talks to no other machine."""

import os
import subprocess
import sys

import pytest

from memsift.models.encoder import EncoderOptions, load_encoder
from memsift.models.reranker import load_reranker
from memsift.transforms.search.options import RecallOptions

# Every Python process of the run loads this, Prefect's server too. It notes each host, and stops any but this machine.
WATCH = """
import os, sys

def watch(event, args):
    if event in ("socket.connect", "socket.sendto") and isinstance(args[1], tuple):
        seen = args[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        seen = args[0]
    elif event == "import" and args[0] in SWITCHES:
        seen = f"{args[0]} {'quiet' if os.environ.get(SWITCHES[args[0]]) == '1' else 'with telemetry'}"
    else:
        return
    seen = seen.decode() if isinstance(seen, bytes) else seen
    with open(os.environ["SEEN"], "a") as file:
        print(seen, file=file)
    if event != "import" and seen not in ("127.0.0.1", "localhost"):
        raise PermissionError(event)

# Native code opens sockets unseen, so its switches are checked at the moment when it reads them.
SWITCHES = {"onnxruntime": "ORT_DISABLE_TELEMETRY", "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
sys.addaudithook(watch)
"""


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["onnx", "torch"])
def test_a_run_and_a_recall_open_no_outside_connection(runtime, write_chat, tmp_path):
    load_encoder(EncoderOptions(runtime=runtime))
    load_reranker(RecallOptions().reranker, runtime)
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    # A proxy on loopback would hide a connection, and a switch that is set already would hide a missing one.
    hiding = ("PROXY", "TELEMETRY", "TRACK", "OFFLINE", "ANALYTICS", "ENDPOINT")
    environment = {name: value for name, value in os.environ.items() if not any(w in name.upper() for w in hiding)}
    paths = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    environment |= {"PYTHONPATH": paths, "SEEN": str(tmp_path / "seen"), "MEMSIFT_STORE": str(tmp_path / "store")}
    run = ["run", write_chat(tmp_path / "chat.jsonl", [1]), "--set", f"encoder.runtime={runtime}"]
    for command in (run, ["recall", "Who plays the banjo?", "--mode", "heavy"]):
        subprocess.run([sys.executable, "-m", "memsift.cli", *command], env=environment, check=True, timeout=600)

    seen = set((tmp_path / "seen").read_text().splitlines())
    assert {"127.0.0.1", "huggingface_hub quiet"} <= seen
    assert seen <= {"127.0.0.1", "localhost", "huggingface_hub quiet", "onnxruntime quiet"}

"""A whole `run --direct` against plain encoding and against mem0, each as a whole process.

`python -m benchmarks.speed FILE` measures on a native file of your own. mem0 is measured if the `bench` extra is
installed.
"""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import memsift, messages, timed, write_lines
from memsift.models.encoder import EncoderOptions, load_encoder

READ = """
import json, os, sys
os.environ.update(HF_HUB_OFFLINE="1", MEM0_TELEMETRY="False", MEM0_DIR=sys.argv[3], OPENAI_API_KEY="unused")
rows = [json.loads(line) for line in open(sys.argv[1], encoding="utf-8")]
"""
PLAIN = """
from sentence_transformers import SentenceTransformer
SentenceTransformer(sys.argv[2], device="cpu").encode([row["text"] for row in rows])
"""
MEM0 = """
from mem0 import Memory
memory = Memory.from_config({
    "embedder": {"provider": "huggingface", "config": {"model": sys.argv[2]}},
    "vector_store": {"provider": "qdrant", "config": {"path": sys.argv[3] + "/qdrant", "embedding_model_dims": 384}},
})
for start in range(0, len(rows), 40):
    batch = [{"role": "user", "content": row["text"]} for row in rows[start : start + 40]]
    memory.add(batch, user_id="bench", infer=False)
"""


def measure(export: Path | None = None) -> dict[str, float]:
    """Downloads and the one-off conversion of the model are left out."""
    model = EncoderOptions().model
    for runtime in ("onnx", "torch"):
        load_encoder(EncoderOptions.model_validate({"runtime": runtime}))
    with TemporaryDirectory() as folder:
        export, store = export or write_lines(Path(folder, "export.jsonl"), messages(6000)), Path(folder, "store")
        run = memsift("run", export, store=store).seconds
        figures = {"run_seconds": run, "nothing_new_seconds": memsift("run", export, store=store).seconds}
        for name, script in {"plain_encode": PLAIN, **({"mem0": MEM0} if find_spec("mem0") else {})}.items():
            seconds = timed("-c", READ + script, export, model, folder).seconds
            figures |= {f"{name}_seconds": seconds, f"times_faster_than_{name}": round(seconds / run, 2)}
    return figures


if __name__ == "__main__":
    print(json.dumps(measure(*map(Path, sys.argv[1:]))))

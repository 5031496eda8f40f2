"""`memsift ingest` as a whole process, at a usual size and at ten times that."""

from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from benchmarks.harness import memsift, messages, write_lines

REPLY_REPEATS = 12  # an assistant writes far more than its user


def write_chatgpt(path: Path, count: int) -> Path:
    """A ChatGPT export in which every second message is the assistant's."""
    with path.open("wb") as file:
        for number, (conversation, rows) in enumerate(groupby(messages(count), key=lambda row: row["conversation"])):
            mapping: dict[str, Any] = {}
            parent = None
            for turn, row in enumerate(rows):
                role, text = ("assistant", row["text"] * REPLY_REPEATS) if turn % 2 else ("user", row["text"])
                message = {
                    "id": row["id"],
                    "author": {"role": role, "name": None, "metadata": {}},
                    "create_time": row["timestamp"].timestamp(),
                    "content": {"content_type": "text", "parts": [text]},
                    "status": "finished_successfully",
                    "metadata": {"request_id": row["id"], "citations": []},
                    "recipient": "all",
                }
                mapping[row["id"]], parent = {"id": row["id"], "parent": parent, "message": message}, row["id"]
            file.write(b"," if number else b"[")
            file.write(orjson.dumps({"id": conversation, "title": "Chat", "mapping": mapping, "current_node": parent}))
        file.write(b"]")
    return path


def measure(usual: int = 100_000) -> dict[str, Any]:
    """Rates include the process's start-up."""
    writers = {"jsonl": lambda path, count: write_lines(path, messages(count)), "chatgpt": write_chatgpt}
    figures = {}
    for name, write in writers.items():
        for count in (usual, 10 * usual):
            with TemporaryDirectory() as folder:
                export = write(Path(folder, "export.json"), count)
                cost = memsift("ingest", export, store=Path(folder, "store"))
                figures[f"{name} {count}"] = {
                    "file_mb": export.stat().st_size // 2**20,
                    "messages_per_second": round(count / cost.seconds),
                    "peak_mb": cost.peak_mb,
                }
    return figures

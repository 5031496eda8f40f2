"""Generated chat, and the time and peak memory of a whole process."""

import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import orjson

from memsift import data

SPEAKERS = ("Ana", "Ben", "Chidi", "Dara", "Emil", "Farah", "Goran", "Hana")
CONVERSATION_MESSAGES = 40
START = datetime(2020, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Cost:
    """What a process took, and what it printed."""

    seconds: float
    peak_mb: int
    stdout: str


def timed(*command: object) -> Cost:
    """Run Python with these arguments."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        stdout = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Cost(round(time.perf_counter() - started, 2), round(kilobytes / 1024), stdout)


def memsift(command: str, *arguments: object, store: Path) -> Cost:
    """Run a command, without Prefect."""
    direct = ["--direct"] if command in ("run", "ingest") else []
    return timed("-m", "memsift.cli", command, *arguments, *direct, "--store", store)


def messages(count: int, first: int = 0) -> Iterator[dict[str, Any]]:
    """Native rows of one to three labelled examples each, in one scope.

    Two long words of each sentence are swapped for others, so that the cache of embeddings has little to reuse.
    """
    files = sorted(data.ROOT.glob("examples/labels/*.tsv"))
    examples = [line.split("\t")[1] for file in files for line in file.read_text(encoding="utf-8").splitlines()[1:]]
    long_word = re.compile(r"\b[a-z]{5,}\b")
    vocabulary = sorted({word for example in examples for word in long_word.findall(example)})
    rng = random.Random(first)
    for number in range(first, first + count):
        chosen = rng.choices(examples, k=rng.choice((1, 2, 2, 3)))
        sentences = (long_word.sub(lambda _: rng.choice(vocabulary), text, count=2) for text in chosen)
        conversation = number // CONVERSATION_MESSAGES
        yield {
            "id": str(number),
            "conversation": str(conversation),
            "speaker": SPEAKERS[(conversation + number % 2) % len(SPEAKERS)],
            "timestamp": START + timedelta(minutes=20 * number),
            "text": " ".join(text if text[-1] in ".!?" else f"{text}." for text in sentences),
        }


def write_lines(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    """Write JSON Lines."""
    with path.open("wb") as file:
        file.writelines(orjson.dumps(row) + b"\n" for row in rows)
    return path

"""The LongMemEval benchmark (Wu et al., 2025) as published. Each question is a scope, with its own chat history."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.io.fields import ROLES, label
from memsift.readers.reading import Reading
from memsift.readers.records import Record

_DATE = re.compile(r"(\d{4})/(\d\d)/(\d\d) \(\w+\)")  # 2023/05/20 (Sat) 02:21


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a LongMemEval instance."""
    return "question_id" in item and "haystack_sessions" in item


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """Each session of each haystack as a conversation."""
    return reading.each(items, partial(_haystack, reading), "a LongMemEval instance with `haystack_sessions`")


def questions(instance: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An instance's question in the native format. One that tests abstention has no evidence to find."""
    scope = str(instance["question_id"])
    marked = [source_id for _, _, source_id, turn in _turns(instance) if turn.get("has_answer")]
    yield {
        "question": instance["question"],
        "evidence": [] if scope.endswith("_abs") else marked,
        "scope": scope,
        "answer": instance.get("answer"),
        "category": instance.get("question_type"),
    }


def _turns(instance: dict[str, Any]) -> Iterator[tuple[str, str, str, dict[str, Any]]]:
    """The session, date, id and content of each turn."""
    sessions = (instance[f"haystack_{field}"] for field in ("session_ids", "dates", "sessions"))
    for session, date, turns in zip(*sessions, strict=True):
        for number, turn in enumerate(turns, 1):
            yield str(session), date, f"{session}_{number}", turn


def _haystack(reading: Reading, instance: dict[str, Any]) -> Iterator[Record]:
    scope = label(instance["question_id"])
    for session, date, source_id, turn in _turns(instance):
        role, started = ROLES[turn["role"]], reading.time(_DATE.sub(r"\1-\2-\3", date))
        who = reading.speaker(role)
        yield Record(session, None, source_id, who, who, role, started, turn["content"].strip(), scope=scope)

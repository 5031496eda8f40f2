"""The LoCoMo benchmark (Maharana et al., 2024) as published. Each sample is a scope, with its chat and questions."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from memsift.readers.io.fields import label, section
from memsift.readers.reading import Reading
from memsift.readers.records import Record

CATEGORIES = {1: "multi_hop", 2: "temporal", 3: "open_domain", 4: "single_hop", 5: "adversarial"}
# The evidence was typed, so one entry may hold several ids, a stray colon or a leading zero.
_TURN_ID = re.compile(r"D:?0*(\d+):0*(\d+)")


def recognises(item: dict[str, Any]) -> bool:
    """Whether this is a LoCoMo sample."""
    return "sample_id" in item and "speaker_a" in section(item, "conversation")


def read(items: Iterable[Any], reading: Reading) -> Iterator[Record]:
    """Each session as a conversation. A photo's caption is appended to its message."""
    return reading.each(items, partial(_sample, reading), "a LoCoMo sample with a `conversation` of sessions")


def questions(sample: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A sample's questions in the native format."""
    scope = sample["sample_id"]
    for asked in sample["qa"]:
        turns = (turn for entry in asked.get("evidence", ()) for turn in _turn_ids(entry))
        yield {
            "question": asked["question"],
            "evidence": [f"{scope}/{turn}" for turn in turns],
            "scope": scope,
            "answer": asked.get("answer"),
            "category": CATEGORIES.get(asked.get("category"), asked.get("category")),
        }


def _turn_ids(entry: str) -> list[str]:
    return [f"D{session}:{turn}" for session, turn in _TURN_ID.findall(entry)] or [entry]


def _sample(reading: Reading, sample: dict[str, Any]) -> Iterator[Record]:
    scope, chat = label(sample["sample_id"]), sample["conversation"]
    for session in filter(re.compile(r"session_\d+").fullmatch, chat):
        started = reading.time(chat.get(f"{session}_date_time"))
        for turn in chat[session]:
            caption, speaker = turn.get("blip_caption"), turn["speaker"].strip()
            text = f"{turn['text']} [photo: {caption}]" if caption else turn["text"]
            source_id = f"{scope}/{turn['dia_id']}"
            yield Record(session, None, source_id, speaker, speaker, "user", started, text.strip(), scope=scope)

"""Files of questions, each with the messages that answer it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.readers.formats import locomo, longmemeval
from memsift.readers.io.fields import label
from memsift.readers.reading import WRONG_SHAPE
from memsift.transforms.ids import digest
from memsift.transforms.schemas import TEXTS, Columns
from memsift.transforms.secrets.labels import mask_label

QUESTIONS: Columns = {
    "number": pl.Int64,  # its place in the file, from 1
    "question": pl.String,
    "evidence": TEXTS,  # source ids or message ids
    "scope": pl.String,
    "answer": pl.String,
    "category": pl.String,
}
# Others cannot be scored: a benchmark's unanswerable questions, and the lines of a starter file that are still blank.
SCORABLE = (pl.col("question") != "") & (pl.col("evidence").list.len() > 0)
_SHAPE = '{"question": "...", "evidence": ["ID", ...]}'
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")


def read_questions(path: Path, default_scope: str = "default") -> pl.DataFrame:
    """A native, LoCoMo or LongMemEval file as QUESTIONS, with a `key` that survives reordering."""
    rows = []
    for place, item in json_items(path, "--questions", _SHAPE):
        try:
            rows += [_row(question, default_scope) for question in _questions(item)]
        except WRONG_SHAPE:
            raise MemsiftError(f"{path}, {place}: a question must look like {_SHAPE}.") from None
    questions = pl.DataFrame([{"number": number, **row} for number, row in enumerate(rows, 1)], schema=QUESTIONS)
    if questions.filter(SCORABLE).is_empty():
        raise MemsiftError(f"{path} has no question with evidence. Write one {_SHAPE} on each line.")
    # A run record keeps the categories, and the store has its ids with the same stand-ins.
    questions = questions.with_columns(
        mask_label(pl.col("category")), pl.col("evidence").list.eval(mask_label(pl.element()))
    )
    content = digest("scope", "question", pl.col("evidence").list.sort().list.join("\x1e"))
    keyed = questions.with_columns(key=content)
    return keyed.with_columns(key=digest("key", pl.int_range(pl.len()).over("key")))


def json_items(path: Path, flag: str, shape: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value of the file, or each element of its list, with its place in words."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise MemsiftError(f"Cannot read {path}: {error.strerror}. Check {flag}.") from None
    except UnicodeError:
        raise MemsiftError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    # An id such as Slack's 1768208598.954800 may be typed without quotes, and must keep its zeros.
    decoder, at, line = json.JSONDecoder(strict=False, parse_float=str), 0, 1
    while start := _NEXT_VALUE.search(text, at):
        line += text.count("\n", at, start.start())
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", line) if start[0] == "[" else line
            raise MemsiftError(f"{path}, line {where}: not valid JSON. Write one {shape} on each line.") from None
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start.start(), at)


def _questions(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if locomo.recognises(item):
        return locomo.questions(item)
    return longmemeval.questions(item) if longmemeval.recognises(item) else iter([item])


def _row(question: dict[str, Any], default_scope: str) -> dict[str, Any]:
    evidence, answer = question["evidence"], question.get("answer")
    ids = map(plain_text, evidence if isinstance(evidence, list) else [evidence])
    return {
        "question": plain_text(question["question"]),
        "evidence": list(dict.fromkeys(filter(None, ids))),
        "scope": plain_text(question.get("scope")) or default_scope,
        "answer": plain_text(str(answer) if isinstance(answer, list | dict) else answer),
        "category": plain_text(question.get("category")) or None,
    }


def plain_text(value: Any) -> str:
    """A JSON value as valid text, which is empty for a null."""
    return (label(value) or "").encode(errors="replace").decode()

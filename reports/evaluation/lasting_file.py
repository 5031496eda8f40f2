"""Files that list the lasting facts of a chat. A message that has no line holds none."""

from pathlib import Path
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.readers.reading import WRONG_SHAPE
from memsift.reports.evaluation.questions import json_items, plain_text
from memsift.transforms.schemas import TEXTS, Columns
from memsift.transforms.secrets.labels import mask_label

FACTS: Columns = {
    "number": pl.Int64,  # its place in the file, from 1
    "id": pl.String,  # the message's, as the export or memsift knows it
    "scope": pl.String,  # null for any
    "memory": pl.String,
    "words": TEXTS,  # which any faithful memory holds; null for a message on which readers would differ
}
_SHAPE = '{"id": "...", "memory": "...", "words": ["...", ...]} or {"id": "...", "unsure": true}'


def read_lasting(path: Path) -> pl.DataFrame:
    """JSON Lines, or one JSON list, as FACTS."""
    rows: list[dict[str, Any]] = []
    for place, item in json_items(path, "--lasting", _SHAPE):
        try:
            rows.append({"number": len(rows) + 1, **_row(item)})
        except WRONG_SHAPE:
            raise MemsiftError(f"{path}, {place}: a label must look like {_SHAPE}.") from None
    facts = pl.DataFrame(rows, schema=FACTS)
    if not facts["words"].count():
        raise MemsiftError(f"{path} lists no fact. Write one {_SHAPE} on each line.")
    return facts.with_columns(mask_label(pl.col("id")))  # the store has its ids with the same stand-ins


def _row(item: dict[str, Any]) -> dict[str, Any]:
    given = item.get("words") or []
    words = list(filter(None, map(plain_text, given.replace(",", " ").split() if isinstance(given, str) else given)))
    if not plain_text(item["id"]) or not (words or item.get("unsure")):
        raise ValueError
    texts = {name: plain_text(item.get(name)) or None for name in ("id", "scope", "memory")}
    return texts | {"words": words or None}

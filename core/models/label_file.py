"""Files in which people say which sentences are worth keeping."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS, TEXTS, Columns
from memsift.transforms.secrets.masking import SecretOptions, mask

LABELLED: Columns = {
    "text": pl.String,
    "keep": pl.Boolean,
    "labels": TEXTS,  # null when the file says only whether to keep
    "message_id": pl.String,  # with `sentence`, the row of a store's decisions that was labelled; else null
    "sentence": pl.Int32,
}
VERDICTS = dict.fromkeys(("yes", "y", "1", "true", "keep"), True) | dict.fromkeys(
    ("no", "n", "0", "false", "drop"), False
)
DELIMITERS = "\t,;"

Row = dict[str, Any]


def read_labels(path: Path, secrets: SecretOptions | None = None) -> pl.DataFrame:
    """The labelled rows of a JSON Lines, CSV or TSV file, as LABELLED, with secrets masked."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise MemsiftError(f"Cannot read {path}: {error.strerror}. Check --labels.") from None
    except UnicodeError:
        raise MemsiftError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    rows = _json_rows(text, path) if text.lstrip().startswith("{") else _table_rows(text, path)
    labelled = [found for line, row in rows if (found := _labelled(row, f"{path}, line {line}"))]
    if not labelled:
        raise MemsiftError(f"{path} has no labelled rows. Write yes or no in a column called keep.")
    return pl.DataFrame(labelled, schema=LABELLED).with_columns(mask(pl.col("text"), secrets or SecretOptions()))


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield number, {**json.loads(line.strip() or "{}")}
        except (ValueError, TypeError):
            raise MemsiftError(f"{path}, line {number}: not a JSON object. Write one object on each line.") from None


def _table_rows(text: str, path: Path) -> Iterator[tuple[int, Row]]:
    lines = io.StringIO(text, newline="")
    header = next((line for line in io.StringIO(text, newline="") if re.search(r"\w", line)), "")
    delimiter = max(DELIMITERS, key=header.count)
    # A spreadsheet quotes whole cells. In a TSV that was typed, a quote is part of the text.
    typed = delimiter == "\t" and re.search(r'(?m)(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\r\n]', text)
    table = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if typed else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    try:
        rows = [(table.line_num, cells) for cells in table if any(map(str.strip, cells))]
    except csv.Error:
        raise MemsiftError(f"{path}, line {table.line_num}: a quote does not close, or a cell is too long.") from None
    names = [name.strip().lower() for name in rows[0][1]] if rows else []
    if "text" not in names or not {"keep", "labels"} & set(names):
        raise MemsiftError(f"{path} needs a header with the column text, and keep or labels.")
    for line, cells in rows[1:]:
        if any(map(str.strip, cells[len(names) :])):
            raise MemsiftError(f"{path}, line {line}: more cells than the header has. Put the text in quotes.")
        row = dict(zip(names, cells, strict=False))
        # Our CSV output puts an apostrophe before what a spreadsheet would take for a formula.
        yield line, row | {"text": re.sub(r"^'(?=\s*[=+\-@])", "", row.get("text", ""))}


def _labelled(row: Row, place: str) -> Row | None:
    """One row of LABELLED, or None if the row was left blank."""
    text, verdict, named, message_id, sentence = (
        "" if row.get(name) is None else str(row[name]).strip() for name in LABELLED
    )
    labels = set(re.findall(r"\w+", named.lower())) or ({"none"} if row.get("labels") == [] else set())
    if not verdict and not labels:
        return None
    if not text:
        raise MemsiftError(f"{place}: a labelled row needs a text.")
    if verdict and verdict.lower() not in VERDICTS:
        raise MemsiftError(f"{place}: keep must be yes or no, or blank to skip the row.")
    if labels - {*LABELS, "none"}:
        raise MemsiftError(f"{place}: unknown label. Choose from none, {', '.join(LABELS)}.")
    positive = bool(labels - {*NEGATIVE_LABELS, "none"})
    keep = VERDICTS.get(verdict.lower(), positive)
    if labels and keep != positive:
        raise MemsiftError(f"{place}: keep and labels disagree. Positive labels go only on text to keep.")
    return {
        "text": text,
        "keep": keep,
        "labels": [label for label in LABELS if label in labels or (keep and label == "fact")] if labels else None,
        "message_id": message_id or None,
        "sentence": int(sentence) if re.fullmatch("[0-9]{1,9}", sentence) else None,
    }

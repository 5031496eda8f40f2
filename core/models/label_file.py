"""Files in which people say which sentences are worth keeping, and which are lasting."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from memsift.errors import MemsiftError
from memsift.transforms.schemas import LABELS, NEGATIVE_LABELS, TEXTS, Columns
from memsift.transforms.secrets.masking import SecretOptions, mask

LABELLED: Columns = {
    "text": pl.String,
    "keep": pl.Boolean,  # null when the file says only that it is not lasting
    "labels": TEXTS,  # null when the file says only whether to keep
    "message_id": pl.String,  # with `sentence`, the row of a store's decisions that was labelled; else null
    "sentence": pl.Int32,
    "lasting": pl.Boolean,  # null when the file says only that it is to be kept
}
VERDICTS = dict.fromkeys(("yes", "y", "1", "true", "keep"), True) | dict.fromkeys(
    ("no", "n", "0", "false", "drop"), False
)
# Whether each is to be kept, and whether it is lasting.
TIERS = {"lasting": (True, True), "detail": (True, False)} | dict.fromkeys(
    ("none", "drop", "dropped", "no"), (False, False)
)
DELIMITERS = "\t,;|"
TITLE_LINES = 30  # at most, above the header; Excel's `sep=` line is one of them

Row = dict[str, Any]


def read_labels(path: Path, secrets: SecretOptions | None = None) -> pl.DataFrame:
    """The labelled rows of a JSON Lines, CSV or TSV file, as LABELLED, with secrets masked."""
    needed = [{"text"}, {"keep", "labels", "lasting", "tier"}]
    rows = read_rows(path, "--labels", needed, "the column text, and keep or labels, or lasting or tier")
    labelled = [found for line, row in rows if (found := _labelled(row, f"{path}, line {line}"))]
    if not labelled:
        raise MemsiftError(f"{path} has no labelled rows. Write yes or no in a column called keep or lasting.")
    return pl.DataFrame(labelled, schema=LABELLED).with_columns(mask(pl.col("text"), secrets or SecretOptions()))


def read_rows(path: Path, flag: str, needed: Sequence[set[str]], in_words: str) -> Iterator[tuple[int, Row]]:
    """Each row with its line. A table's header is the first line that has a name from each of the `needed` sets."""
    try:
        content = path.read_bytes()
        if content.startswith(b"PK\x03\x04"):
            raise MemsiftError(f'{path} is a spreadsheet\'s own file. Save it as "CSV UTF-8".')
        text = content.decode(json.detect_encoding(content))
    except OSError as error:
        raise MemsiftError(f"Cannot read {path}: {error.strerror}. Check {flag}.") from None
    except UnicodeError:
        raise MemsiftError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    if text.lstrip().startswith("{"):
        return _json_rows(text, path)
    lines = io.StringIO(text, newline="").readlines()
    for above, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            with suppress(csv.Error):
                names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                if all(choices.intersection(name.strip().lower() for name in names) for choices in needed):
                    return _table_rows(lines[above:], above, delimiter, path)
    raise MemsiftError(f"{path} needs a header with {in_words}.")


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield number, {**json.loads(line.strip() or "{}")}
        except (ValueError, TypeError):
            raise MemsiftError(f"{path}, line {number}: not a JSON object. Write one object on each line.") from None


def _table_rows(lines: list[str], above: int, delimiter: str, path: Path) -> Iterator[tuple[int, Row]]:
    # A spreadsheet quotes whole cells. In a TSV that was typed, a quote is part of the text.
    typed = delimiter == "\t" and re.search(r'(?m)(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\r\n]', "".join(lines))
    table = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if typed else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    try:
        rows = [(above + table.line_num, cells) for cells in table if any(map(str.strip, cells))]
    except csv.Error:
        line = above + table.line_num
        raise MemsiftError(f"{path}, line {line}: a quote does not close, or a cell is too long.") from None
    names = [name.strip().lower() for name in rows[0][1]]
    for line, cells in rows[1:]:
        if any(map(str.strip, cells[len(names) :])):
            raise MemsiftError(f"{path}, line {line}: more cells than the header has. Put the text in quotes.")
        row = dict(zip(names, cells, strict=False))
        # Our CSV output puts an apostrophe before what a spreadsheet would take for a formula.
        yield line, row | {"text": re.sub(r"^'(?=\s*[=+\-@])", "", row.get("text", ""))}


def _labelled(row: Row, place: str) -> Row | None:
    """One row of LABELLED, or None if the row was left blank."""
    text, verdict, named, message_id, sentence, lasts, tier = (
        "" if row.get(name) is None else str(row[name]).strip() for name in (*LABELLED, "tier")
    )
    if "outcome" in row and not {"keep", "labels", "lasting"}.isdisjoint(row):
        tier = ""  # in an export of the decisions it is memsift's own, and the person's word is in the added column
    labels = set(re.findall(r"\w+", named.lower())) or ({"none"} if row.get("labels") == [] else set())
    if not (verdict or labels or lasts or tier):
        return None
    if not text:
        raise MemsiftError(f"{place}: a labelled row needs a text.")
    for name, given in (("keep", verdict), ("lasting", lasts)):
        if given and given.lower() not in VERDICTS:
            raise MemsiftError(f"{place}: {name} must be yes or no, or blank to skip the row.")
    if tier and tier.lower() not in TIERS:
        raise MemsiftError(f"{place}: tier must be lasting, detail or none, or blank to skip the row.")
    if labels - {*LABELS, "none"}:
        raise MemsiftError(f"{place}: unknown label. Choose from none, {', '.join(LABELS)}.")
    positive = bool(labels - {*NEGATIVE_LABELS, "none"})
    keep = VERDICTS.get(verdict.lower(), positive if labels else None)
    if labels and keep != positive:
        raise MemsiftError(f"{place}: keep and labels disagree. Positive labels go only on text to keep.")
    keep, lasting = _agreed(
        [(keep, None), (None, VERDICTS.get(lasts.lower())), TIERS.get(tier.lower(), (None, None))], place
    )
    return {
        "text": text,
        "keep": keep,
        "labels": [label for label in LABELS if label in labels or (keep and label == "fact")] if labels else None,
        "message_id": message_id or None,
        "sentence": int(sentence) if re.fullmatch("[0-9]{1,9}", sentence) else None,
        "lasting": lasting,
    }


def _agreed(said: Sequence[tuple[bool | None, bool | None]], place: str) -> tuple[bool | None, bool | None]:
    """Whether to keep it and whether it is lasting, from what each column says of the two."""
    keep, lasting = ({each for each in column if each is not None} for column in zip(*said, strict=True))
    keep |= lasting & {True}
    lasting |= keep & {False}
    if len(keep) > 1 or len(lasting) > 1:
        raise MemsiftError(f"{place}: keep, lasting and tier disagree. What is lasting is also kept.")
    return next(iter(keep), None), next(iter(lasting), None)

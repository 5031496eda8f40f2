"""A review as a CSV file, which goes to a spreadsheet and comes back with verdicts."""

import re
from pathlib import Path

import polars as pl

from memsift.edits.curate import Correction, Verdict, checked_text
from memsift.errors import MemsiftError
from memsift.models.label_file import Row, read_rows
from memsift.settings import Settings

# A letter will do, as in the terminal.
OF_ONE: dict[str, Verdict] = {"lasting": "lasting", "detail": "detail", "reject": "rejected", "pin": "pinned"}
OF_PAIR: dict[str, Verdict] = {"newer": "replaced", "both": "both"}
# The letter keeps a spreadsheet from reading an id such as 1234e567 as a number.
_ID = re.compile(r"m([0-9a-f]{24})(?:/([0-9a-f]{24}))?")


def as_sheet(items: pl.DataFrame) -> pl.DataFrame:
    """A review's queue, with empty columns for the verdicts and for new texts."""
    blank, pair = pl.lit(None, pl.String), pl.col("later_id").is_not_null()
    return items.select(
        blank.alias("verdict"),
        pl.when(pair).then(pl.lit(", ".join(OF_PAIR))).otherwise(pl.lit(", ".join(OF_ONE))).alias("choices"),
        "memory",
        blank.alias("new_text"),
        pl.exclude("memory", "id", "later_id"),
        id=pl.concat_str(pl.format("m{}", "id"), "later_id", separator="/", ignore_nulls=True),
    )


def read_verdicts(path: Path, settings: Settings) -> list[Correction]:
    """The rows that are filled in. One bad row refuses the file, so that it can be mended and applied whole."""
    corrections = []
    for line, row in read_rows(path, "--apply", [{"id"}, {"verdict"}], "the columns id and verdict"):
        try:
            corrections += _corrections(row, settings)
        except MemsiftError as error:
            raise type(error)(f"{path}, line {line}: {error}") from None
    if not corrections:
        raise MemsiftError(f"{path} has no verdicts. Fill in the column verdict or new_text, and save it as CSV.")
    return corrections


def _corrections(row: Row, settings: Settings) -> list[Correction]:
    word, text, given = (str(row.get(name) or "").strip() for name in ("verdict", "new_text", "id"))
    word = "" if word.lower() in ("s", "skip") else word.lower()
    if not (word or text):
        return []
    if not (found := _ID.fullmatch(given.lower())):
        raise MemsiftError("The id is not as `memsift review --output` wrote it.")
    (memory_id, later_id), edit = found.groups(), checked_text(text, settings) if text else None
    choices = OF_PAIR if later_id else OF_ONE
    verdict = next((meant for name, meant in choices.items() if word in (name, name[0], meant)), None)
    if word and not verdict:
        raise MemsiftError(f"The verdict must be one of {', '.join(choices)}, or blank to skip the row.")
    if not later_id:
        return [Correction(memory_id, verdict, edit)]
    both = (Correction(memory_id, verdict, later_id=later_id), Correction(memory_id, text=edit))
    return [each for each in both if each.verdict or each.text]

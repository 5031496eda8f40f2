"""Which sentences to ask a person about, and the file in which they answer."""

from pathlib import Path

import polars as pl

from memsift.errors import MemsiftError
from memsift.settings import Settings
from memsift.transforms.guards.decision import LABEL_GUARDS
from memsift.transforms.guards.opt_out import OPTED_OUT
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.spreadsheet import for_csv

LABELS_ASKED = 100
LABEL_CHARS = 1000  # a pasted log would not fit a spreadsheet's cell
SCORE_EDGES = (0.02, 0.1, 0.3, 0.6, 0.9, 0.98)
_WEAKEST = pl.min_horizontal("score", "storable").fill_null(1)
# Sentences that are about as likely to be facts. It does not rest on any threshold, so labels outlast a change of one.
STRATUM = (
    pl.when(pl.col("stage").eq_missing("rules"))
    .then(pl.lit("rules"))
    .when(~pl.col("viable"))
    .then(pl.lit("extraction"))
    .otherwise(pl.format("score {}", pl.sum_horizontal(_WEAKEST >= edge for edge in SCORE_EDGES)))
)
_LOT = digest(*SENTENCE)  # a random order that is the same every time


def labellable(sentences: pl.DataFrame) -> pl.DataFrame:
    """The `judged_sentences` that could be worth keeping: a secret or an opt-out never is, whatever a label says."""
    return sentences.filter(~pl.col("reason").is_in(["secret", OPTED_OUT]), pl.col("statement").str.strip_chars() != "")


def across_scores(sentences: pl.DataFrame) -> pl.DataFrame:
    """A random sample, shuffled, in which each stratum has a share by the square root of its size.

    The few sentences with middling scores are the ones that thresholds move, and a plain sample would hardly see them.
    """
    drawn = _unlabelled(sentences).with_columns(stratum=STRATUM).sort(_LOT)
    turn = (pl.int_range(pl.len()) / pl.len().sqrt()).over("stratum")
    return drawn.sort(turn, maintain_order=True).head(LABELS_ASKED).sort(_LOT).select(_cells())


def borderline(sentences: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """The different sentences whose outcome the smallest move of the thresholds would change, closest first.

    Kept and dropped take turns. A score falls to 0 once no label is active, so the kept would else always seem closer.
    """
    judged = pl.col("threshold").is_not_null()
    worthy = pl.col("worth") - settings.gate.min_worth
    detail = pl.when(~pl.col("lasting_only")).then(pl.col("storable") - settings.gate.min_storable)
    selected = pl.max_horizontal(worthy, detail)
    room = [
        pl.col("score") - pl.col("threshold"),
        *(pl.when(judged).then(getattr(settings.gate, label) - pl.col(label)) for label in LABEL_GUARDS),
        pl.when(~pl.col("exempt")).then(pl.col("confidence") - settings.extraction.min_confidence),
        pl.when(~pl.col("chosen")).then(selected),
    ]
    # The least room decides: it is the first limit that a kept sentence would break, and the last for a dropped one.
    margin = pl.min_horizontal(each.cast(pl.Float64) for each in room).round(4)
    near = _unlabelled(sentences).filter("viable").with_columns(margin=margin).drop_nulls("margin")
    closest = near.sort(pl.col("margin").abs(), (pl.col("fact") - settings.gate.active_from).abs(), _LOT)
    distinct = closest.unique("statement", keep="first", maintain_order=True)
    in_turn = distinct.sort(pl.int_range(pl.len()).over("outcome"), maintain_order=True)
    return in_turn.head(LABELS_ASKED).select(*_cells(), "outcome", "reason", "margin")


def require_new(path: Path) -> None:
    """Refuse to write over what may be somebody's labels."""
    if path.exists():
        raise MemsiftError(f"{path} exists already, and may hold labels. Give another name.")


def write_sheet(rows: pl.DataFrame, path: Path) -> None:
    """Write a CSV file whose first column is to be filled in."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        for_csv(rows).write_csv(file, include_bom=True)  # without the mark, Excel misreads UTF-8


def _unlabelled(sentences: pl.DataFrame) -> pl.DataFrame:
    return labellable(sentences.filter(pl.col("keep").is_null()) if "keep" in sentences else sentences)


def _cells() -> list[pl.Expr]:
    text = pl.col("statement").str.head(LABEL_CHARS)
    return [pl.lit(None, pl.String).alias("keep"), text.alias("text"), *map(pl.col, SENTENCE)]

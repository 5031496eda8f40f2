"""Whether the lasting memories are the facts that a person would pick.

Both kinds of label become cases. A case is a memory, which is `right` or not, or else a fact, which may be `kept`.
Either is `lasting` now, and would be under any `gate.min_worth` up to its `reach`. Cases of one `message` stand or
fall together in a test.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from memsift.reports.database import query
from memsift.reports.evaluation.recall import STAGES as RECALL_STAGES
from memsift.store.snapshot import Snapshot, among
from memsift.transforms.consolidation.corrections import DRAFT
from memsift.transforms.guards.decision import GateOptions
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE

FIGURES = ("precision", "found", "f1", "kept")
TALLIES = ("memories", "right", "facts", "found", "kept")
STAGES = {
    **{stage: words for stage, words in RECALL_STAGES.items() if stage not in ("under_min_score", "ranked_too_low")},
    "reworded": "stored without its words",
    "detail": "only a detail",
}
CURVE = tuple(step / 20 for step in range(1, 20))
WORD_CHARS = 5  # of a label's word, so that "nurse" meets "nursed"
ALWAYS, NEVER = 2.0, -1.0  # a reach that no threshold bears on
_CASE = ("message", "labels", "is_fact", "right", "kept", "lasting", "reach", "weight")
FACT, RIGHT = pl.col("is_fact"), pl.col("right")


@dataclass(frozen=True)
class Lasting:
    """Cases, with what was missed or wrongly chosen."""

    source: str  # "file", which speaks for the whole store, or "labels", which speak for their own sentences
    cases: pl.DataFrame
    misses: pl.DataFrame  # number, message_id, stage, reason, and as text `id`, `fact` and `text`
    wrong: pl.DataFrame  # memory_id or message_id as `id`, worth, text
    unknown: int = 0

    def summary(self, gate: GateOptions) -> dict[str, Any]:
        """The figures, and beside them the details that hold no text."""
        totals = np.sum(tallies(self.cases.with_columns(weight=1.0), pl.col("lasting"))[1], axis=0)
        counts = dict(zip(TALLIES, map(int, totals), strict=True))
        shares = {"precision": ("right", "memories"), "found": ("found", "facts"), "kept": ("kept", "facts")}
        trials = pl.DataFrame(
            [(name, *(counts[each] for each in its)) for name, its in shares.items()],
            orient="row",
            schema=["figure", "successes", "trials"],
        )
        intervals = dict(query("shares", {"counted": trials}).rows())
        # Precision and found rise and fall together, so their ends are taken together.
        intervals["f1"] = harmonic(np.array(intervals["precision"]), np.array(intervals["found"])).round(4).tolist()
        return {
            "lasting": {name: round(float(value), 6) for name, value in figures(totals).items()},
            "lasting_details": {
                "source": self.source,
                "intervals": intervals,
                **counts,
                "unknown": self.unknown,
                "miss_stages": {
                    stage: dict(Counter(rows["reason"].fill_null("")).most_common())
                    for stage in STAGES
                    if (rows := self.misses.filter(stage=stage)).height
                },
                "curve": self.curve(gate),
            },
        }

    def listed(self, *, text: bool) -> dict[str, Any]:
        """Each miss and wrong memory, and the tallies that a later comparison needs."""
        messages, counted = tallies(self.cases.with_columns(weight=1.0), pl.col("lasting"))
        return {
            "misses": (self.misses if text else self.misses.drop("id", "fact", "text")).to_dicts(),
            "wrong": (self.wrong if text else self.wrong.drop("text")).to_dicts(),
            "per_message": messages.with_columns(tallies=pl.Series(counted.astype(int).tolist())).to_dicts(),
        }

    def curve(self, gate: GateOptions) -> list[dict[str, Any]]:
        """The figures at each `min_worth`. A store of lasting memories alone cannot show a lower one than its own."""
        points = []
        for value in thresholds(gate):
            found = figures(tallies(self.cases, reaches(value))[1].sum(axis=0))
            rounded = {name: round(float(found[name]), 4) for name in FIGURES[:3]}
            points.append({"min_worth": value, "current": value == gate.min_worth, **rounded})
        return points


def thresholds(gate: GateOptions) -> list[float]:
    """The values of `min_worth` that are tried."""
    return sorted({gate.min_worth, *(value for value in CURVE if value > gate.min_worth or not gate.lasting_only)})


def reaches(min_worth: float) -> pl.Expr:
    """Whether a case is lasting under this threshold. Scores are 32-bit, so it must be too."""
    return pl.col("reach") >= pl.lit(min_worth, pl.Float32)


def tallies(cases: pl.DataFrame, lasting: pl.Expr) -> tuple[pl.DataFrame, np.ndarray]:
    """The messages with a digest of their `labels`, and for each a row of TALLIES."""
    chosen = ~FACT & lasting & RIGHT.is_not_null()
    counted = zip(TALLIES, (chosen, chosen & RIGHT, FACT, FACT & lasting, FACT & pl.col("kept")), strict=True)
    sums = (pl.col("weight").filter(which).sum().alias(name) for name, which in counted)
    rows = cases.group_by("message").agg(pl.col("labels").max(), *sums).sort("message")
    return rows.select("message", "labels"), rows.select(TALLIES).to_numpy()


def figures(totals: np.ndarray) -> dict[str, np.ndarray]:
    """FIGURES from TALLIES, which are the last axis. With nothing to count, a figure is 0."""
    memories, right, facts, found, kept = np.moveaxis(totals, -1, 0)
    precision, found, kept = (
        part / np.maximum(whole, 1e-9) for part, whole in ((right, memories), (found, facts), (kept, facts))
    )
    return dict(zip(FIGURES, (precision, found, harmonic(precision, found), kept), strict=True))


def harmonic(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The harmonic mean, which is 0 if either is."""
    return np.asarray(2 * one * other / np.maximum(one + other, 1e-9))


def against_file(store: Snapshot, labels: pl.DataFrame, gate: GateOptions) -> Lasting:
    """The active memories against the FACTS of a file.

    A memory is right if it cites a fact's message and holds one of its words, and has the fact if it holds half.
    """
    known = store.scan("messages").select("message_id", "scope", id=pl.concat_list("source_id", "message_id"))
    names = known.explode("id").filter(among("id", labels["id"])).unique().collect()
    placed = labels.join(names, on="id", suffix="_stored").filter(
        pl.col("scope").is_null() | (pl.col("scope") == pl.col("scope_stored"))
    )
    memories = _with_reach(store, gate)
    cites = memories.select("memory_id", message_id="source_message_ids").explode("message_id")
    held = (
        placed.drop_nulls("words")
        .join(cites, on="message_id")
        .unique(["number", "memory_id"])
        .join(memories.select("memory_id", "text", "status", "lasting", "reach"), on="memory_id")
        .pipe(_with_share)
    )
    active = held.filter(status="active")
    said = pl.col("words").list.join(" ").fill_null("?")
    keys = placed.group_by("message_id").agg(labels=said.sort().str.join("\x1e")).with_columns(digest("labels"))

    right = active.filter(pl.col("share") > 0).group_by("memory_id").agg(cited=pl.col("message_id").min())
    unsure = cites.join(placed.filter(pl.col("words").is_null()), on="message_id", how="semi")["memory_id"]
    judged = (
        memories.filter(status="active")
        .join(right, on="memory_id", how="left")
        .with_columns(
            message=pl.coalesce("cited", pl.col("source_message_ids").list.first()),
            right=pl.when(pl.col("cited").is_not_null()).then(True).when(~among("memory_id", unsure)).then(False),
        )
    )
    best = active.filter(pl.col("share") >= 0.5).group_by("number").agg(pl.col("lasting").any(), pl.col("reach").max())
    facts = (
        labels.drop_nulls("words")
        .join(placed.group_by("number").agg(pl.col("message_id").min()), on="number", how="left")
        .join(best, on="number", how="left")
        .with_columns(
            pl.col("lasting").fill_null(False),
            pl.col("reach").fill_null(NEVER),
            kept=pl.col("lasting").is_not_null(),
            message=pl.coalesce("message_id", digest("scope", "id")),
        )
        .sort("number")
    )
    # A message that is labelled unsure counts nothing, and a comparison must still know that it has a label.
    labelled = keys.select(message="message_id", lasting=False, reach=pl.lit(NEVER, pl.Float32))
    cases = _cases([judged, labelled], facts).join(keys, left_on="message", right_on="message_id", how="left")
    wrong = judged.filter("lasting", ~RIGHT).sort("worth", "memory_id", descending=True)
    return Lasting(
        "file",
        cases.with_columns(pl.col("labels").fill_null(""), weight=1.0).select(_CASE),
        _traced(store, facts.filter(~pl.col("lasting")), placed, held),
        wrong.select(pl.col("worth").cast(pl.Float64).round(3), "text", id="memory_id"),
        unknown=labels.join(placed, on="number", how="anti").height,
    )


def against_labels(sentences: pl.DataFrame, gate: GateOptions) -> Lasting | None:
    """What the models and thresholds made of the `judged_sentences` whose column `lasting` has a label.

    Corrections play no part, or every verdict would prove itself right. In the curve, each label stands for all the
    sentences of about its worth.
    """
    rows = sentences.rename({"lasting": "right"}).with_columns(
        lasting=pl.col("tier").eq_missing("lasting"), kept=pl.col("outcome") == "kept"
    )
    if not rows["right"].any():
        return None
    # A sentence that only the selector turned away would be lasting under a lower threshold.
    movable = pl.col("viable") & (pl.col("kept") | pl.col("stage").eq_missing("selection"))
    worth = pl.when(movable).then(pl.coalesce(pl.col("head").struct["worth"], "worth"))
    stratum = (pl.col("reach") * 10).floor()
    rows = rows.with_columns(reach=_reach(worth, pl.col("chosen"), gate)).with_columns(
        weight=(pl.len() / RIGHT.count()).over(stratum), message=digest(*SENTENCE), labels=RIGHT.cast(pl.String)
    )
    rows = rows.drop_nulls("right")
    misses = rows.filter(RIGHT, ~pl.col("lasting")).select(
        pl.int_range(1, pl.len() + 1).alias("number"),
        "message_id",
        stage=pl.when("kept").then(pl.lit("detail")).otherwise(_dropped_at()),
        reason=pl.when(~pl.col("kept")).then("reason"),
        id="message_id",
        fact=pl.lit(None, pl.String),
        text="statement",
    )
    wrong = rows.filter("lasting", ~RIGHT).sort("worth", "message", descending=True)
    return Lasting(
        "labels",
        _cases([rows], rows.filter(RIGHT)).select(_CASE),
        misses,
        wrong.select(pl.col("worth").cast(pl.Float64).round(3), text="statement", id="message_id"),
    )


def _cases(memories: Iterable[pl.DataFrame], facts: pl.DataFrame) -> pl.DataFrame:
    kinds = [*(rows.with_columns(is_fact=False) for rows in memories), facts.with_columns(is_fact=True)]
    return pl.concat((rows.select(name for name in _CASE if name in rows) for rows in kinds), how="diagonal")


def _reach(worth: pl.Expr, chosen: pl.Expr, gate: GateOptions) -> pl.Expr:
    """Where the tier is not what the score says, something else has decided it, and would again."""
    worth = worth.fill_null(NEVER)
    by_score = ~chosen & ((worth >= pl.lit(gate.min_worth, pl.Float32)) == pl.col("lasting"))
    return pl.when(by_score).then(worth).when("lasting").then(ALWAYS).otherwise(NEVER).cast(pl.Float32)


def _with_reach(store: Snapshot, gate: GateOptions) -> pl.DataFrame:
    drafts = store.scan("drafts").filter("accepted").select(*DRAFT, "worth", "leans", "trusted", "asked_for")
    scores = (
        store.scan("citations")
        .join(drafts, on=DRAFT)
        .group_by("memory_id")
        .agg(best=pl.col("worth").filter(~pl.col("leans")).max(), asked=(pl.col("trusted") | pl.col("asked_for")).any())
    )
    chosen = pl.col("asked").fill_null(False) | pl.col("pinned") | (not gate.enabled)
    memories = store.scan("memories").join(scores, on="memory_id", how="left")
    memories = memories.with_columns(lasting=pl.col("tier") == "lasting")
    return memories.with_columns(reach=_reach(pl.col("best"), chosen, gate)).collect()


def _with_share(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the `share` of each row's `words` that its `text` holds."""
    word = pl.col("words").str.to_lowercase().str.head(WORD_CHARS)
    each = rows.select("words", pl.col("text").str.to_lowercase()).with_row_index().explode("words")
    shares = each.group_by("index", maintain_order=True).agg(pl.col("text").str.contains(word, literal=True).mean())
    return rows.with_columns(share=shares["text"])


def _dropped_at() -> pl.Expr:
    return (
        pl.when(pl.col("reason") == "secret")
        .then(pl.lit("secret"))
        .when(pl.col("stage") == "extraction")
        .then(pl.lit("not_extracted"))
        .otherwise(pl.lit("guard"))
    )


def _traced(store: Snapshot, missed: pl.DataFrame, placed: pl.DataFrame, held: pl.DataFrame) -> pl.DataFrame:
    """Each missed fact is put down to a memory that has it, or else to the sentence that holds most of its words."""
    stored = held.filter(pl.col("share") >= 0.5).sort("status", "memory_id").unique("number", keep="first")
    sources = placed.join(missed, on="number", how="semi").select("number", "message_id", "words")
    decisions = store.read("decisions", among("message_id", sources["message_id"]))
    sentences = _with_share(sources.join(decisions, on="message_id"))
    likeliest = sentences.sort("share", pl.col("text").str.len_chars(), *SENTENCE).unique("number", keep="last")
    status = pl.col("status")
    stage = (
        pl.when(pl.col("message_id").is_null())
        .then(pl.lit("never_ingested"))
        .when(status.is_not_null())
        .then(status.replace("active", "detail"))
        .when(pl.col("outcome").is_null())
        .then(pl.lit("not_judged"))
        .when(pl.col("outcome") == "kept")
        .then(pl.lit("reworded"))
        .otherwise(_dropped_at())
    )
    return (
        missed.join(stored.select("number", "status"), on="number", how="left")
        .join(likeliest.select("number", "outcome", "stage", "reason", "text"), on="number", how="left")
        .sort("number")
        .select(
            "number",
            "message_id",
            stage.alias("stage"),
            pl.when(status.is_null(), pl.col("outcome") == "dropped").then("reason"),
            "id",
            "text",
            fact="memory",
        )
    )

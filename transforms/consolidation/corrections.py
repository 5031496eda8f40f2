"""What people have said of memories, which overrules the models and the thresholds."""

import polars as pl

from memsift.transforms.consolidation.changes import settle_changes
from memsift.transforms.consolidation.options import ConsolidationOptions
from memsift.transforms.consolidation.permissions import EARLIER, LATER
from memsift.transforms.ids import digest
from memsift.transforms.outcomes import SENTENCE
from memsift.transforms.schemas import TIME, Columns

DRAFT = (*SENTENCE, "fact")
# One row for what was said of a draft, and one for each later draft that it was held against.
CORRECTIONS: Columns = {
    "scope": pl.String,
    "memory_id": pl.String,  # of the memory that was corrected
    "message_id": pl.String,
    "sentence": pl.Int32,
    "fact": pl.Int32,
    "sentence_digest": pl.String,  # these two find the sentence again if its number changes
    "message_digest": pl.String,
    "verdict": pl.String,  # pinned, lasting, detail or rejected; of a pair, replaced or both; null for an edit alone
    "tier": pl.String,  # the memory's at the time, for when no threshold keeps it any more
    "text": pl.String,  # an edit's
    "original": pl.String,  # what the edit replaced
    "later_id": pl.String,  # of a pair, the id that the later draft has as a memory of its own
    "made_at": TIME,
}
VERDICT = pl.col("verdict")
OF_ONE = pl.col("later_id").is_null()
TIER_SAID = VERDICT.replace_strict({"pinned": "lasting", "lasting": "lasting", "detail": "detail"}, default=None)
_SURER_THAN_ANY = 3  # an exact repeat scores 2


def located(corrections: pl.DataFrame, decisions: pl.DataFrame, messages: pl.DataFrame) -> pl.DataFrame:
    """Add `now`, the message and number that each correction's statement has, or null if it is no longer there.

    Other settings may cut a message at other places, and a later export may give it another text.
    """
    head = pl.when(~pl.col("continues")).then(pl.int_range(pl.len())).forward_fill()
    sentences = decisions.sort("part_id", "position", "sentence").select(
        "message_id",
        number="sentence",
        has=digest("text"),
        head=pl.struct(SENTENCE).gather(head),
        barred=pl.col("rule_reason").is_in(["secret", "opted_out"]).fill_null(False),
    )
    rows = corrections.with_row_index("row")
    same_sentence = pl.col("has") == pl.col("sentence_digest")
    found = (
        rows.join(sentences, on="message_id")
        .join(messages.select("message_id", whole=digest("text")), on="message_id")
        .filter(same_sentence | (pl.col("whole") == pl.col("message_digest")))
        .sort(~same_sentence, (pl.col("number") - pl.col("sentence")).abs(), "number")
        .unique("row", keep="first")
        .filter(~pl.col("barred"))
    )
    return rows.join(found.select("row", now="head"), on="row", how="left", maintain_order="left").drop("row")


def with_corrected(usual: pl.DataFrame, drafts: pl.DataFrame, corrections: pl.DataFrame) -> pl.DataFrame:
    """The `usual` drafts, and those of `drafts` that a person has corrected, accepted whatever their scores."""
    wanted = corrections.filter(OF_ONE).sort("made_at").unique(DRAFT, keep="last")
    wanted = wanted.select(*SENTENCE, wanted="fact", said=TIER_SAID, was="tier")
    # A sentence may have fewer facts than it had.
    nearest = drafts.join(wanted, on=SENTENCE).sort((pl.col("fact") - pl.col("wanted")).abs(), "fact")
    forced = nearest.unique([*SENTENCE, "wanted"], keep="first").with_columns(
        fact="wanted", accepted=True, tier=pl.coalesce("said", "tier", "was", pl.lit("detail"))
    )
    return pl.concat([usual.join(forced, on=DRAFT, how="anti"), forced.select(usual.columns).cast(usual.schema)])


def settle_corrected(
    drafts: pl.DataFrame, pairs: pl.DataFrame, corrections: pl.DataFrame | None, options: ConsolidationOptions
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`settle_changes`, with people having the last word. Drafts come with the `own_id` that each would have alone.

    They leave with their memory's `memory_id`, and with whether it is `pinned`, `edited` or `rejected`.
    """
    if corrections is None or corrections.is_empty():
        drafts, changes = settle_changes(drafts, pairs, options)
        unmarked = dict.fromkeys(("pinned", "edited", "rejected"), False)
        return drafts.with_columns(memory_id=pl.col("own_id").gather("first"), **unmarked), changes

    marks = corrections.join(drafts.filter("accepted").select(*DRAFT, "order", "own_id"), on=DRAFT)
    own = marks.filter(OF_ONE)
    rulings = marks.join(drafts.select(later_id="own_id", later="order"), on="later_id").filter(pl.col("order") < LATER)
    # A corrected memory stays one of its own, whatever other settings would merge it into.
    apart = LATER.is_in(own.filter(pl.col("memory_id") == pl.col("own_id"))["order"].implode())
    pairs = pairs.with_columns(repeats=pl.when(~apart).then("repeats"))
    pairs = _with_twins(pairs, drafts, own.filter(verdict="rejected")["order"])

    # Which pairs are overruled depends on what each draft is merged with, so the changes are settled twice.
    grouped, unruled = settle_changes(drafts, pairs, options)
    grouped = _marked(grouped, own)
    free = _left_to_the_model(grouped, rulings)
    drafts, changes = settle_changes(drafts, pairs.with_columns(replaces=pl.when(free).then("replaces")), options)
    drafts = _marked(drafts, own)

    def group(column: str) -> pl.Expr:
        return pl.lit(drafts["first"]).gather(column).alias("first")

    pinned = pl.lit(drafts["pinned"]).gather("first")
    # What speaks against a pinned memory does not replace it, and is left for a person to see.
    rivals = unruled.filter(pinned, ~pl.lit(drafts["rejected"]).gather(LATER)).with_columns(applied=False)
    rivals = rivals.join(rulings.select(group("order"), LATER), on=["first", "later"], how="anti")
    replaced = rulings.filter(VERDICT == "replaced", ~pl.lit(drafts["rejected"]).gather(LATER)).select(
        group("order"), LATER, score=pl.lit(1, pl.Float32), applied=True
    )
    replaced = replaced.filter(~pinned).sort("later").unique("first", keep="first")
    others = pl.concat([changes.filter(~pinned), rivals]).join(replaced, on="first", how="anti")
    return drafts, pl.concat([others, replaced]).sort("first", "later")


def with_corrected_status(memories: pl.DataFrame) -> pl.DataFrame:
    """A pinned memory is active and a rejected one is hidden, whatever came later."""
    status = pl.when("pinned").then(pl.lit("active")).when("rejected").then(pl.lit("rejected"))
    return memories.with_columns(
        pl.when(status.is_null()).then(pl.col("superseded_by", "valid_until")), status=status.otherwise("status")
    )


def as_searched(memories: pl.DataFrame, sentences: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Memories and their parts' sentences for the index, where some memories now stand as a message of their own.

    An edited memory must be found by its new words and not its old, and a sentence that a rule dropped has no vector.
    """
    anchored = memories.select("memory_id", "edited", *SENTENCE, words="text").join(sentences, on=SENTENCE)
    alone = anchored.filter(pl.col("edited") | pl.col("rule_reason").is_not_null())
    place = {"part_id": pl.col("memory_id"), "message_id": pl.col("memory_id"), "sentence": pl.lit(0, pl.Int32)}
    own = alone.with_columns(**place, text="words", statement="words", kind=pl.lit("prose"), rule_reason=None)
    moved = pl.col("memory_id").is_in(alone["memory_id"].implode())
    return (
        memories.with_columns(pl.when(moved).then(new).otherwise(name).alias(name) for name, new in place.items()),
        pl.concat([sentences, own.select(sentences.columns).cast(sentences.schema)]),
    )


def _with_twins(pairs: pl.DataFrame, drafts: pl.DataFrame, rejected: pl.Series) -> pl.DataFrame:
    """Tie a rejected draft to each time that its speaker said the same, also on another day or after a change."""
    same = pl.struct("scope", "speaker_id", words=pl.when("quote").then("claim").otherwise("gist"))
    twins = drafts.filter("accepted").filter(pl.col("order").is_in(rejected.implode()).any().over(same))
    ties = twins.select(
        earlier=pl.col("order").shift().over(same), later="order", repeats=pl.lit(_SURER_THAN_ANY, pl.Float32)
    )
    replaces = pl.when(~EARLIER.is_in(twins["order"].implode())).then("replaces")
    return pl.concat([pairs.with_columns(replaces=replaces), ties.drop_nulls()], how="diagonal")


def _marked(drafts: pl.DataFrame, own: pl.DataFrame) -> pl.DataFrame:
    """Give all drafts of a memory the latest verdict and the latest edit that any of them has."""
    said = (
        own.with_columns(first=pl.lit(drafts["first"]).gather("order"))
        .sort("made_at", "order")
        .group_by("first")
        .agg(
            VERDICT.drop_nulls().last(),
            edit=pl.col("text").drop_nulls().last(),
            kept_id=pl.col("own_id").sort_by("order").first(),
        )
    )
    edited = pl.col("edit").is_not_null()
    marked = drafts.join(said, on="first", how="left", maintain_order="left").with_columns(
        memory_id=pl.coalesce("kept_id", pl.col("own_id").gather("first")),
        text=pl.coalesce("edit", "text"),
        quote=pl.col("quote") & ~edited,
        tier=pl.coalesce(TIER_SAID, "tier"),
        pinned=VERDICT.eq_missing("pinned"),
        edited=edited,
        rejected=VERDICT.eq_missing("rejected"),
    )
    return marked.drop("verdict", "edit", "kept_id")


def _left_to_the_model(drafts: pl.DataFrame, rulings: pl.DataFrame) -> pl.Expr:
    """Whether nothing pinned or rejected is at stake in a pair, and nobody has said that both hold."""

    def of(column: str, side: pl.Expr) -> pl.Expr:
        return pl.lit(drafts[column]).gather(side)

    def groups(earlier: pl.Expr) -> pl.Expr:
        return of("first", earlier).cast(pl.Int64) * drafts.height + of("first", LATER)

    both = rulings.filter(verdict="both").select(groups(pl.col("order"))).to_series()
    held = of("pinned", EARLIER) | of("rejected", EARLIER) | of("rejected", LATER)
    return ~held & ~groups(EARLIER).is_in(both.implode())

"""The text of a memory: a rewrite where that is safe, else an attributed quote."""

import polars as pl

from memsift.transforms.extraction.cleaning import unshield
from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    FIRST_PERSON,
    PARTICULAR,
    PAST_VERB,
    PREPOSITION,
    capitalised,
    opens_with_name,
    uncapitalised,
)
from memsift.transforms.extraction.voice import third_person
from memsift.transforms.patterns import listed

_FORMULA = r"(?i)^(?:thanks?|congrat\w+|sorry|glad|hope|good luck)\b"  # has no third person
# The "you" of "it lets you relax" is anyone, so the listener's name would make it false.
_GENERIC_YOU = (
    r"(?i)\b(?:when|if|whenever|where|once|until|how|what|way|(?:let|make|help|give|allow|keep|take)s?|making) you\b"
    r"|\byou (?:can|never|just|get|have to|need|feel|know)\b"
)
# After "Ana said", these would be taken for Ana.
_STRANGER = r"(?i)\b(?:he|she|they)\b|^(?:\S+ ){0,3}(?:his|her|their)\b"
_OPINION = rf"(?i)\b(?:{listed('extraction/praise')}|good|best|bad|worst|must|should|seems?|looks?|feels?)\b"
# How an assistant words a memory that it adds.
_OF_THE_USER = r"^(?:The u|U)ser(?:'s| (?:\w+ly )?(?:\w+s|\w+ed|will|can|cannot|would))\b"
_PERSONAL_YOU = rf"{FIRST_PERSON}|^(?i:your)\b.*(?:{PARTICULAR})|^(?i:you)\b.*\d"


def add_body(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `body`: the claim in the third person, or as it was said if it has to be a `quote`."""
    claim = pl.col("claim")
    rewritable = pl.col("reason").is_null() & pl.col("english") & pl.col("reported").is_null() & ~pl.col("unmerged")
    rewritable &= ~pl.col("trusted") & ~pl.col("no_clause") & ~claim.str.contains(_FORMULA)
    rewritable &= ~(pl.col("dangling") & claim.str.contains(_STRANGER) & ~claim.str.contains(r"\b(?:I|me|[Mm]y)\b"))
    frame = frame.with_columns(
        told=pl.when(rewritable).then(claim),
        listener=pl.when(claim.str.contains(_PERSONAL_YOU) & ~claim.str.contains(_GENERIC_YOU)).then("listener"),
    )
    return third_person(_mark_names(frame), "told").with_columns(
        quote=pl.col("rewritten").is_null() & ~pl.col("trusted"),
        body=pl.coalesce("rewritten", capitalised(claim).str.replace("^Let us ", "Let's ")),
    )


def _mark_names(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `name_first`. An ordinary word, such as Shadow, is a name where the part also has it inside a sentence."""
    claim = pl.col("claim")
    inside = claim.str.extract_all(r"[a-z] \p{Lu}\p{Ll}{3,}(?:$|,| [a-z])").alias("first")
    names = (
        frame.select("part_id", inside)
        .explode("first")
        .select("part_id", pl.col("first").str.extract(r" (\w+)"), used_as_name=True)
        .unique()
    )
    frame = frame.with_columns(first=claim.str.extract(rf"^(\w+) {ADVERBS}(?:{AUXILIARY}|{PAST_VERB}) "))
    return frame.join(names, on=["part_id", "first"], how="left", maintain_order="left").with_columns(
        name_first=opens_with_name(claim) | pl.col("used_as_name").fill_null(False) | claim.str.contains(_OF_THE_USER)
    )


def memory_text() -> pl.Expr:
    """The body with its attribution and context. A sentence that is trusted, or is no memory, stays as written."""
    claim, name, body = pl.col("claim"), pl.col("name"), pl.col("body")
    # A dated fact about a definite thing needs no witness: "The launch is on April 14, 2026".
    on_record = claim.str.contains("^[Tt]he ") & pl.col("event_start").is_not_null() & ~claim.str.contains(_OPINION)
    plain = (claim.str.contains(FIRST_PERSON) | pl.col("name_first") | on_record) & pl.col("named")
    attributed = (
        pl.when("quote")
        .then(pl.format('{} {}: "{}"', name, pl.col("reported").fill_null("said"), body))
        .when(plain)
        .then(capitalised(body))
        .otherwise(pl.format("{} said {}", name, uncapitalised(body).str.replace(f"^{PREPOSITION} ", "that $0")))
    )
    aside, context = pl.format(' (and asked "{}")', "aside"), pl.format(" (context: {})", "context")
    english = (
        pl.when("unmerged")
        .then(pl.format('Asked "{}", {} answered: "{}"', "aside", name, body))
        .otherwise(pl.concat_str(attributed, ". " + pl.col("comments"), aside, context, ignore_nulls=True))
    )
    return (
        pl.when(pl.col("trusted") | pl.col("reason").is_not_null())
        .then("statement")
        .when("english")
        .then(unshield(english))
        .when(pl.col("question").is_not_null())
        .then(pl.format('Asked "{}", {} answered: "{}"', "question", name, "said"))
        .otherwise(pl.format('{} said: "{}"', name, "statement"))
    )

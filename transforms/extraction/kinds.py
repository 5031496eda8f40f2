"""A memory's type, and how sure the extractor is of it."""

import polars as pl

from memsift.transforms.extraction.grammar import ADVERBS, FIRST_PERSON, PAST_VERB, first_of

_I = r"\b(?:I|we) "
# Tried in this order: "I have decided that I will move" is a decision before it is a plan.
_CUES = {
    "task": rf"{_I}{ADVERBS}(?:need to|have to|must|should|promised to|owe)\b|\b(?:deadline|due (?:on|by|in)|to-?do)\b",
    "decision": (
        r"\b(?:decided|chose|chosen|opted|settled on|agreed (?:to|on)|picked \w+ over|let us (?:go with|use))\b"
        r"|\b(?:are|am|will) (?:go|going|stick|sticking) with (?:the\b|(?-i:\p{Lu}))"
    ),
    "preference": (
        rf"{_I}(?:do not )?{ADVERBS}(?:like|love|enjoy|prefer|hate|dislike|adore|cannot stand|would rather)\b"
        r"|\b(?:likes|loves|enjoys|prefers|hates|dislikes|favou?rites?|faves?|fan of|passionate about"
        r"|(?:am|is) (?:really )?into)\b"
    ),
    "plan": (
        r"\b(?:will|(?:am|is|are) (?:\w+ )?(?:going to|planning|hoping|thinking (?:of|about))"
        r"|(?:plan|want|hope|intend|aim)s? to|would (?:love|like) to|my (?:goal|plan|dream))\b"
    ),
}
_HAPPENED = rf"^(?:[^,]{{0,40}}, )?(?:\S+ ){{1,4}}?{ADVERBS}{PAST_VERB}\b"
_STATE = r"^(?:\S+ ){1,4}?(?:am|is|are|have|has|used to)\b"
_HEDGE = r"(?i)\b(?:maybe|might|perhaps|probably|possibly|I (?:think|guess|suppose|heard)|not sure|apparently)\b"
_SUREST = 0.95  # 1 is kept for trusted input


def memory_type() -> pl.Expr:
    """One of `MEMORY_TYPES`, from the wording of `claim` and its dates."""
    claim = pl.col("claim")
    dated = pl.col("event_start").is_not_null() & ~claim.str.contains(r"\bsince\b")
    ahead = pl.col("event_start") > pl.col("sent_at").dt.date()
    return first_of(
        ("preference", pl.col("reported") == "instructed"),
        *((kind, claim.str.contains(f"(?i){cue}")) for kind, cue in _CUES.items()),
        ("plan", ahead & claim.str.contains(f"(?i){_I}")),
        ("event", dated | pl.col("attached") | (claim.str.contains(_HAPPENED) & ~claim.str.contains(_STATE))),
    ).fill_null("fact")


def confidence() -> pl.Expr:
    """A ranking, not a probability: each step away from a plain statement about oneself costs a little."""
    claim = pl.col("claim")
    costs = (
        (0.15, claim.str.contains(_HEDGE)),
        (0.15, pl.col("dangling")),
        (0.10, pl.col("quote")),
        (0.10, ~claim.str.contains(FIRST_PERSON)),
        (0.05, pl.col("question").is_not_null() | pl.col("borrowed").is_not_null()),
    )
    total = pl.sum_horizontal(pl.when(applies).then(cost).otherwise(0) for cost, applies in costs)
    return pl.when("trusted").then(1).otherwise((_SUREST - total).round(2))

"""Verbs that change with their subject: "I work remotely and love it" becomes "works remotely and loves it"."""

import polars as pl

from memsift.transforms.extraction.tokens import ahead, back, latest

_SINGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "do": "does"}
_PLURAL = {"am": "are", "was": "were"}
_ATTITUDES = ("love", "like", "hate", "prefer", "want", "need", "enjoy", "think", "hope", "plan")
_BEFORE_INFINITIVE = ("to", "me", "us", "them", "him", "her", "help", "helps")
_TAKES_BARE_NOUN = ("like", "play", "drink", "watch", "study", "coach", "cook", "code", "tutor")
# After these, "to work" names a place and "to fish" a food.
_TAKES_TO = (
    "go",
    "walk",
    "cycle",
    "bike",
    "drive",
    "ride",
    "commute",
    "listen",
    "allergic",
    "close",
    "next",
    "addicted",
)


def conjugate(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `agreed`, the new form of each verb whose subject has a `number`, and `unknown_verb` where none is found."""
    word, number, finite, subject = pl.col("word"), pl.col("number"), pl.col("finite"), pl.col("subject")
    tokens = tokens.with_columns(
        finite=(latest(number.fill_null(""), ~pl.col("adverb")) != "") & ~pl.col("adverb"),
        subject=latest(number, number.is_not_null()),
        common_verb=pl.col("plain_verb") | pl.col("noun_verb"),
    )
    tokens = _mark_coordinated(tokens)

    # "Found" is a past before it is a verb of its own, and "read" is a past unless it is a habit.
    present = (~pl.col("past") | pl.col("common_verb")) & ~(pl.col("own_past") & ~pl.col("habit")) & ~pl.col("modal")
    agreed = (
        pl.when((finite & (subject == "singular")) | pl.col("coordinated"))
        .then(pl.coalesce(word.replace_strict(_SINGULAR, default=None), pl.when(present).then("third")))
        .when((finite | (word == "am")) & (subject == "plural"))
        .then(word.replace_strict(_PLURAL, default=None))
    )
    no_verb = finite & pl.col("third").is_null() & ~pl.col("past") & ~pl.col("auxiliary")
    stranded = number.is_not_null() & (pl.col("after") == "")
    return tokens.with_columns(agreed=agreed, unknown_verb=no_verb | stranded)


def _mark_coordinated(tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `coordinated`: a further verb of a singular subject, after "and", "but", "or" or a comma."""
    word, before, after, finite = pl.col("word"), pl.col("before"), pl.col("after"), pl.col("finite")
    tokens = tokens.with_columns(object_follows=ahead(pl.col("opens_object") | pl.col("capital")))
    # After "to", a modal, "do not" or another subject, a verb that follows "and" may belong to those instead.
    infinitive = (before.is_in(_BEFORE_INFINITIVE) & pl.col("common_verb")) | pl.col("modal") | (word == "did")
    infinitive |= (before == "to") & ((word == "be") | pl.col("third").is_not_null()) & ~pl.col("capital")
    infinitive &= ~(back(word == "to") & back(word.is_in(_TAKES_TO), 2))
    owner = pl.coalesce(
        "number",
        pl.when(pl.col("other_subject") | word.is_in(["-", ";", ":"])).then(pl.lit("other")),
        pl.when((word == "not") & (before == "do")).then(pl.lit("negation")),
        pl.when(infinitive).then(pl.lit("infinitive")),
    )
    tokens = tokens.with_columns(owner=owner, attitude=word.is_in(_ATTITUDES)).with_columns(
        owner=latest(pl.col("owner"), pl.col("owner").is_not_null()),
        in_series=back(finite & ~pl.col("auxiliary") & ~pl.col("attitude"), 2)
        | (back(finite, 4) & back(word == ",", 3)),
    )
    owner, attitude = pl.col("owner"), pl.col("attitude")
    shown_as_verb = pl.col("object_follows") | pl.col("in_series")
    joined = before.is_in(["and", "but", "or"]) | (
        (before == ",") & (word != "like") & (pl.col("plain_verb") | shown_as_verb)
    )
    # "..., so send them to me" is an order, and the "like" of "and like I said" is no verb.
    joined &= ~back(word == "so") & ~((word == "like") & after.is_in(["i", "we", "you"]))
    has_object = word.is_in(_TAKES_BARE_NOUN) & (after != "")
    is_verb = pl.col("plain_verb") | (pl.col("noun_verb") & (shown_as_verb | has_object | back(pl.col("adverb"))))
    is_verb |= pl.col("in_series") & pl.col("third").is_not_null() & (back(word == ",") | back(word == ",", 3))
    shares_subject = (owner == "singular") | ((owner == "negation") & (before != "or") & attitude)
    never_infinitive = (word.is_in(["do", "have"]) & after.is_in(["not", "been"])) | (attitude & (before == "but"))
    surely = (pl.col("subject") == "singular") & ((word == "am") | (never_infinitive & (owner != "other")))
    return tokens.with_columns(coordinated=joined & ~pl.col("capital") & ((is_verb & shares_subject) | surely))

"""A short reply and its question, turned into a statement by moving their own words."""

import polars as pl

from memsift.transforms.english.lexicon import AUXILIARIES, BE, NO, QUESTION_WORDS, SECOND_PERSON, SINGULAR, VERBS, YES
from memsift.transforms.english.words import CLASS, LOWER, PLACE, WRITTEN, anywhere, numbered

_ECHO = ("i", "i'm", "i've", "am", "do", "did", "have", "was", "can", "will", "not", "don't", "didn't", "haven't")
# These read differently in a statement than in a question.
_ASKING_ONLY = ("or", "any", "anything", "anyone", "ever", "yet", "still", "too", "also", "either", "all", "?", ",")
_IN_A_PLACE = ("live", "up", "born", "based")
_TO_SPEAKER = {"you": "I", "u": "I", "your": "my", "ur": "my", "are": "am", "were": "was"}

ASKED, VERB = pl.col("asked"), pl.col("verb")


def as_statements(words: pl.DataFrame) -> pl.DataFrame:
    """The reordered words of the units that fit a known shape. `asked` marks the words of the question."""
    words = words.filter(pl.col("is_word") | (ASKED & (PLACE.filter(ASKED).max().over("unit") > PLACE)))
    words = numbered(words).with_columns(verb=PLACE.filter(ASKED & LOWER.is_in(AUXILIARIES)).min().over("unit"))

    def word(where: pl.Expr, end: str = "first") -> pl.Expr:
        return (
            pl.Expr.first(LOWER.filter(where)).over("unit")
            if end == "first"
            else LOWER.filter(where).last().over("unit")
        )

    ahead_of_verb, rest, answer = PLACE < VERB, ASKED & (PLACE > VERB + 1), ~ASKED
    words = words.with_columns(
        asks=word(ahead_of_verb & LOWER.is_in(QUESTION_WORDS)),
        asks_age=anywhere(ahead_of_verb & (LOWER == "old")),
        auxiliary=word(PLACE == VERB),
        whom=word(PLACE == VERB + 1),
        closing=word(ASKED, "last"),
        opening=word(answer),
        stranded=CLASS.filter(ASKED).last().over("unit") == "preposition",
        placed=CLASS.filter(answer).first().over("unit") == "preposition",
        plain=~anywhere(rest & LOWER.is_in([*_ASKING_ONLY, *SINGULAR, *SECOND_PERSON]) & (LOWER != "your")),
        addresses=anywhere(rest & WRITTEN.str.starts_with("@")),
        phrase=~anywhere(answer & (CLASS.is_in([*VERBS, "other"]) | LOWER.is_in([*YES, *NO, "not", *SINGULAR]))),
        bare=~anywhere(answer & ~LOWER.is_in([*YES, *NO, *_ECHO])),
        denies=anywhere(answer & (LOWER.is_in([*NO, "not"]) | LOWER.str.ends_with("n't"))),
        verbless=~anywhere(rest & CLASS.is_in([*VERBS, "gerund", "participle"])),
    )
    asks, auxiliary, denies = pl.col("asks"), pl.col("auxiliary"), pl.col("denies")
    of_you, of_yours = pl.col("whom").is_in(["you", "u"]), pl.col("whom").is_in(["your", "ur"])
    closed = asks.is_null() & of_you & pl.col("bare")
    in_place = (asks == "where") & pl.col("closing").is_in(_IN_A_PLACE) & ~pl.col("placed")
    completes = (pl.col("stranded") != pl.col("placed")) | in_place | pl.col("asks_age")
    equates = of_yours & auxiliary.is_in(BE) & pl.col("verbless") & ~pl.col("stranded")
    equates &= asks.is_in(["what", "when", "who"]) | pl.col("asks_age") | pl.col("placed")
    is_open = asks.is_not_null() & pl.col("phrase") & ((of_you & completes) | equates)
    words = words.with_columns(closed=closed, in_place=in_place, equates=equates)
    words = words.filter((pl.col("plain") & ~pl.col("addresses") & (closed | is_open)).fill_null(False))

    closed, first_answer = pl.col("closed"), PLACE.filter(answer).min().over("unit") == PLACE
    asked_until = PLACE.filter(ASKED).max().over("unit")
    # The first word of a bare "no" becomes the "not", and that of "where" the "in".
    becomes_not, becomes_in = closed & denies & first_answer, pl.col("in_place") & (LOWER == "where")
    order = (
        pl.when(becomes_not)
        .then(VERB + 1.6)
        .when(becomes_in | ((PLACE == VERB) & pl.col("equates")))
        .then(asked_until + 0.5)
        .when(PLACE == VERB)
        .then(VERB + 1.5)
        .otherwise(PLACE)
    )
    needless = (
        (ahead_of_verb & ~becomes_in) | (closed & answer & ~becomes_not) | ((PLACE == VERB) & (LOWER == "do") & ~denies)
    )
    swapped = pl.when(ASKED & (of_you | (PLACE != VERB))).then(LOWER.replace_strict(_TO_SPEAKER, default=None))
    ordinary = answer & ~CLASS.is_in(["name", "other"]) & ~pl.col("person") & WRITTEN.str.contains(r"^\p{Lu}\p{Ll}+$")
    written = pl.coalesce(
        pl.when(becomes_not).then(pl.lit("not")).when(becomes_in).then(pl.lit("in")),
        swapped,
        pl.when(PLACE == VERB).then(LOWER.replace("'s", "is")),
        pl.when(first_answer & ordinary & ~pl.col("in_place") & ~pl.col("stranded")).then(LOWER).otherwise(WRITTEN),
    )
    return (
        words.with_columns(
            order=order,
            written=written,
            needless=needless,
            gap=pl.when(first_answer | becomes_in | (PLACE == VERB)).then(pl.lit(" ")).otherwise("gap"),
            subject=(PLACE == VERB + 1) | (pl.col("equates") & rest),
            **dict.fromkeys(("aside", "speakers", "lacks_am", "new_fact"), False),
        )
        .with_columns(word=pl.when(~pl.col("literal")).then(WRITTEN.str.to_lowercase()).otherwise(LOWER))
        .filter(~pl.col("needless"))
        .sort("unit", "order")
        .pipe(numbered)
    )

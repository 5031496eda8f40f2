"""The table of clauses: what later steps need to know of each fact, so that none of them reads its text again."""

import polars as pl

from memsift.transforms.english.lexicon import DIGITS, I_FORMS, NEGATION, NOUNS, PLURAL, SINGULAR, VERBS, first_person
from memsift.transforms.english.people import MENTION, PERSON, mentions
from memsift.transforms.english.words import CLASS, LOWER, WRITTEN, back, joined
from memsift.transforms.schemas import TEXTS, Columns

CLAUSES: Columns = {
    "people": pl.List(MENTION),
    "personal": pl.Boolean,  # whether it says "I" or "my"
    "shared": pl.Boolean,  # whether it says "we" or "our"
    "past": pl.Boolean,  # whether its first verb is in the past tense
    "negated": pl.Boolean,
    "topics": TEXTS,  # its nouns and names, cut short so that "tests" meets "test"
    "particulars": TEXTS,  # its names, numbers and symbols, in order
    "gist": pl.String,  # its words alone, equal for an exact repeat
    "as_own": pl.String,  # the claim with "I" for a person who is its subject, to compare with that person's own word
}
_SYMBOLS = ("+", "#", "%", "<", ">")  # C++ is not C#
_FULL_FORMS = {"i'm": "i am", "im": "i am", "i've": "i have", "ive": "i have", "we're": "we are", "we've": "we have"}


def topic(noun: pl.Expr) -> pl.Expr:
    """A noun in lower case as it stands in `topics`."""
    return noun.str.strip_suffix("s").str.head(6)


def clauses(words: pl.DataFrame) -> pl.DataFrame:
    """The columns of CLAUSES for each `unit`, and the range of its event where the words have their dates."""
    lower, is_word = WRITTEN.str.to_lowercase(), pl.col("is_word")
    figure = lower.str.extract(r"^\D?\d(?:[\w.:,/-]*\d)?", 0)
    particular = (PERSON | (CLASS == "name")) & pl.col("capital") & ~pl.col("subject") & ~LOWER.is_in(I_FORMS)
    symbol = WRITTEN.is_in(_SYMBOLS)
    leads = PERSON.cum_min().over("unit")
    words = words.with_columns(
        particular=pl.coalesce(
            figure,
            LOWER.replace_strict(DIGITS, default=None),
            pl.when(particular | symbol | lower.str.contains(r"\d")).then(lower),
        ),
        own=pl.when(~leads)
        .then(pl.coalesce(pl.when(back(leads)).then(first_person(LOWER)), WRITTEN))
        .when(pl.col("place") == 0)
        .then(pl.lit("I")),
    )
    table = words.group_by("unit").agg(
        pl.col("^event_(start|end)$").first(),
        personal=LOWER.is_in(SINGULAR).any(),
        shared=LOWER.is_in([*PLURAL, "let"]).any(),
        past=(CLASS.filter(CLASS.is_in(VERBS)).first() == "past").fill_null(False),
        negated=LOWER.str.contains(NEGATION).any(),
        topics=topic(lower).filter(is_word & (CLASS.is_in(NOUNS) | PERSON)).unique().sort(),
        particulars=pl.col("particular").drop_nulls().unique(maintain_order=True),
        gist=lower.str.replace("’", "'").replace(_FULL_FORMS).filter(is_word | symbol).str.join(" "),
        as_own=joined(pl.col("own")).str.replace("^I['’]s ", "My "),
    )
    return table.join(mentions(words), on="unit", how="left").with_columns(pl.col("people").fill_null([]))

"""Text as search terms. Memories and queries go through the same function."""

from collections import defaultdict
from functools import cache

import polars as pl

from memsift.data import words
from memsift.transforms.english.lexicon import stems

# Scripts without spaces between words are searched by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}"
_WORD = rf"[{_UNSPACED}]|[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]+"
LONGEST_TERM = 40
_ACCENTS = r"[\u0300-\u036f]"


def terms(texts: pl.Series) -> pl.Series:
    """For each text, its distinct stems without stop words, case or accents."""
    plain = pl.first().fill_null("").str.normalize("NFKD").str.replace_all(_ACCENTS, "").str.normalize("NFC")
    found = texts.to_frame().select(plain.str.to_lowercase().str.extract_all(_WORD))
    found = found.select(pl.first().list.eval(pl.element().str.head(LONGEST_TERM)))
    return stems(found.to_series(), words("search/stop_words"))


def term_counts(memories: pl.DataFrame) -> pl.DataFrame:
    """How many memories of each scope hold each term. Kept per scope, so that no scope sways another's ranking."""
    found = memories.select("scope", term=terms(memories["text"])).explode("term").drop_nulls()
    return found.group_by("scope", "term").len("memories")


@cache
def related_terms() -> dict[str, set[str]]:
    """For a term of a question, such as "pet", the terms that an answer may have in its place."""
    asked, answered = zip(*(line.split(":") for line in words("search/related")), strict=True)
    related: dict[str, set[str]] = defaultdict(set)
    for questions, answers in zip(terms(pl.Series(asked)), terms(pl.Series(answered)), strict=True):
        for term in questions:
            related[term] |= set(answers) - {term}
    return dict(related)

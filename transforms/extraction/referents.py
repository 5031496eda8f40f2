"""Puts the person in for "he" or "she", where the statement before offers exactly one."""

import polars as pl

from memsift.data import words as word_list
from memsift.transforms.english.lexicon import HE, SHE
from memsift.transforms.english.people import NAME, PERSON, RELATION, is_relation, phrases
from memsift.transforms.english.words import CLASS, LOWER, PLACE, anywhere, numbered, seen

_PRONOUN = LOWER.is_in([*HE, *SHE])


def with_referents(words: pl.DataFrame, all_words: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """The words of facts with each referent put in, and on each word the message that was `borrowed` from, if any."""
    opens = _PRONOUN & ~seen(_PRONOUN | PERSON | is_relation())
    words = words.with_columns(opens=opens).join(
        _offers(all_words, statements), on="row", how="left", maintain_order="left"
    )
    other_sex = (
        pl.when(LOWER.is_in(HE)).then(pl.lit(word_list("english/women"))).otherwise(pl.lit(word_list("english/men")))
    )
    fits = (
        pl.col("opens")
        & pl.col("referent").is_not_null()
        & ~other_sex.list.contains(pl.col("offered")).fill_null(False)
    )
    owns = (LOWER == "his") | ((LOWER == "her") & (CLASS == "determiner"))
    words = words.with_columns(fits=fits).with_columns(
        borrowed=pl.when(anywhere(pl.col("fits"))).then("offered_in"),
        is_orphan=pl.col("is_orphan") & ~(_PRONOUN & anywhere(pl.col("fits"))),
        put_in=pl.when("fits")
        .then(pl.concat_list("referent", pl.when(owns).then(pl.lit("'s"))).list.drop_nulls())
        .otherwise(pl.concat_list("written")),
    )
    new, put_in = pl.col("fits"), pl.col("put_in")
    further = new & (PLACE.shift() == PLACE)
    named = pl.col("offered").is_null() & (put_in != "'s")
    return (
        words.explode("put_in")
        .with_columns(
            written=put_in,
            word=pl.when(new).then(put_in.str.to_lowercase()).otherwise(LOWER),
            gap=pl.when(further & (put_in == "'s")).then(pl.lit("")).when(further).then(pl.lit(" ")).otherwise("gap"),
            person=pl.when(new).then(named).otherwise(PERSON),
            word_class=pl.when(new).then(pl.lit("name", words.schema["word_class"])).otherwise(CLASS),
        )
        .drop("opens", "fits", "put_in", "referent", "offered", "offered_in")
        .pipe(numbered)
    )


def _offers(words: pl.DataFrame, statements: pl.DataFrame) -> pl.DataFrame:
    """For each `row`, the words of the only `referent`, its relation if it has no name, and where it was offered."""
    opener = pl.col("opener")
    people = phrases(words).filter(NAME.is_not_null() | RELATION.is_not_null())
    people = people.join(statements.select("unit", "storable", "listener", own_name="name"), on="unit")
    # The name by which someone is addressed is no candidate.
    addressed = words.filter(PERSON, pl.col("aside") | ((PLACE == 0) & LOWER.str.starts_with("@"))).select(
        "unit", "place"
    )
    present = pl.any_horizontal(pl.col(name).str.starts_with(NAME) for name in ("listener", "own_name")).fill_null(
        False
    )
    spoken_of = pl.col("subject") | RELATION.is_not_null() | (pl.col("storable") >= 0.5)
    people = people.filter(spoken_of, ~present).join(addressed, on=["unit", "place"], how="anti")
    # "Priya is my manager" is one person, in two phrases.
    described = NAME.is_null() & pl.col("previous").is_in(["is", "'s", ","]) & NAME.is_not_null().any().over("unit")
    offers = (
        people.filter(~described.fill_null(False))
        .group_by("unit")
        .agg(pl.col("name", "relation", "opener").first(), count=pl.len())
    )
    carries = words.group_by("unit").agg(carries=_PRONOUN.any())
    rows = (
        statements.drop("name")
        .join(offers, on="unit", how="left", maintain_order="left")
        .join(carries, on="unit", how="left", maintain_order="left")
    )
    # A run of sentences about "her" goes on meaning the same person.
    settles = pl.col("count").is_not_null() | ~pl.col("carries").fill_null(False) | ~pl.col("follows")
    source = pl.when(settles).then(pl.int_range(pl.len())).forward_fill().shift()
    rows = rows.with_columns(
        pl.col("name", "relation", "opener", "count").gather(source),
        offered_in=pl.col("message_id").gather(source),
        same_speaker=pl.col("speaker").gather(source) == pl.col("speaker"),
    )
    own = pl.when("same_speaker").then(opener == "my").otherwise(opener == "your")
    referent = pl.when(NAME.is_not_null()).then(NAME.str.split(" ")).when(own).then(("my " + RELATION).str.split(" "))
    return rows.filter("follows", pl.col("count") == 1).select(
        "offered_in",
        row="unit",
        referent=referent,
        offered=pl.when(NAME.is_null()).then(RELATION.str.extract(r"\S+$", 0)),
    )

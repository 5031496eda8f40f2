"""The people whom words mention. Nothing here knows the scope: consolidation decides who each one is."""

import polars as pl

from memsift.transforms.english.lexicon import (
    DISTINCTIONS,
    I_FORMS,
    NOUNS,
    PLURAL,
    RELATIONS,
    SECOND_PERSON,
    TITLES,
    VERBS,
    synonyms,
)
from memsift.transforms.english.words import CLASS, LOWER, PLACE, WRITTEN, ahead, back, before, joined

MENTION = pl.Struct(
    {
        "role": pl.String,  # subject (whom the memory is about), or passing (it only tells who someone is)
        "acts": pl.Boolean,  # whether it is the grammatical subject
        "kind": pl.String,  # self, you, unknown (he or she), group (or a thing) or person
        "name": pl.String,
        "relation": pl.String,
        "owner": pl.String,  # whose relation it is; null for the speaker's
    }
)
PERSON, KIND, NAME, RELATION = pl.col("person"), pl.col("kind"), pl.col("name"), pl.col("relation")

_OWN = ("my", "our")
_LINKS = ("is", "'s", ",", "named", "called")
# "I heard Bob left" is about Bob.
_REPORTING = ("heard", "hear", "think", "believe", "guess", "bet")


def with_speakers(words: pl.DataFrame, statements: pl.DataFrame, speakers: pl.DataFrame) -> pl.DataFrame:
    """Mark as a `person` each @mention and each name of the `part_id`'s speakers, whatever the model made of it."""
    names = speakers.unpivot(["speaker", "speaker_name"], index="part_id", value_name="name").select(
        "part_id", NAME.str.to_lowercase()
    )
    names = names.drop_nulls().unique()
    lowered = statements.select("unit", "part_id", lowered=pl.col("statement").str.to_lowercase())
    addressed = (
        lowered.filter(pl.col("lowered").str.contains("@", literal=True))
        .join(names, on="part_id")
        .with_columns(at=pl.col("lowered").str.split("@" + NAME).list.first().str.len_chars())
        .select("unit", start=pl.int_ranges("at", pl.col("at") + NAME.str.len_chars() + 1, dtype=pl.UInt32))
        .explode("start")
        .unique()
    )
    given = names.select("part_id", word=NAME.str.extract(r"^\w+", 0), given=True).unique()
    as_name = pl.col("given") & ((CLASS == "name") | (pl.col("subject") & (CLASS == "noun") & (PLACE == 0)))
    return (
        words.join(lowered.select("unit", "part_id"), on="unit", how="left", maintain_order="left")
        .join(given, on=["part_id", "word"], how="left", maintain_order="left")
        .join(addressed.with_columns(addressed=True), on=["unit", "start"], how="left", maintain_order="left")
        .with_columns(person=(PERSON | as_name | pl.col("addressed")).fill_null(False) & pl.col("is_word"))
        .with_columns(
            person=PERSON | (LOWER.is_in(TITLES) & (ahead(PERSON) | (ahead(LOWER == ".") & ahead(PERSON, 2))))
        )
        .drop("part_id", "given", "addressed")
    )


def is_relation() -> pl.Expr:
    """Whether a word such as "sister" names a person here, as it does not in "sister company"."""
    return LOWER.is_in(list(synonyms(*RELATIONS))) & ~ahead(CLASS.is_in(["noun", "nouns"]) & ~PERSON) & ~PERSON


def phrases(words: pl.DataFrame) -> pl.DataFrame:
    """Each noun phrase: its `unit`, `place`, `opener` and `text`, and any person's `name`, `relation` and `owner`."""
    possessive = (LOWER == "'s") & ~CLASS.is_in(VERBS)
    inside = CLASS.is_in([*NOUNS, "adjective"]) | PERSON | possessive | is_relation()
    inside |= (LOWER == ".") & back(PERSON) & ahead(PERSON)
    opens = (CLASS == "determiner") | LOWER.is_in([*_OWN, "your"])
    words = words.with_columns(
        phrase=(opens | ~inside | ~back(inside | opens)).cum_sum(),
        member=inside | opens,
        related=is_relation(),
        # "best friend" and "older sister" are relations of their own.
        qualifies=ahead(is_relation()) & LOWER.is_in([*DISTINCTIONS, "best"]),
        chains=(possessive & back(is_relation())),
        previous=before(LOWER),
        earlier=before(LOWER, 2),
    ).filter("member")
    words = words.with_columns(
        past_relation=pl.col("related").cum_sum().over("phrase") > 0,
        to_come=pl.col("related").cum_sum(reverse=True).over("phrase") > 0,
    )
    named = PERSON | (LOWER == ".")
    relation_word = pl.col("related") | pl.col("qualifies") | (pl.col("chains") & pl.col("to_come"))

    def spelt(written: pl.Expr, where: pl.Expr) -> pl.Expr:
        return joined(pl.when(where).then(written)).replace("", None)

    return words.group_by("unit", "phrase", maintain_order=True).agg(
        pl.col("place", "subject", "previous", "earlier").first(),
        end=PLACE.last(),
        opener=LOWER.first(),
        text=joined(LOWER),
        name=spelt(WRITTEN, named & ~pl.col("to_come")),
        owner=spelt(WRITTEN, named & ~pl.col("past_relation") & pl.col("to_come")),
        relation=spelt(LOWER, relation_word),
    )


def mentions(words: pl.DataFrame) -> pl.DataFrame:
    """For each `unit`, its `people` in the order of the text."""
    opener, previous = pl.col("opener"), pl.col("previous")
    found = phrases(words).with_columns(
        relation=pl.when(opener.is_in(_OWN) | pl.col("owner").is_not_null()).then(RELATION)
    )
    # "Priya is my manager" and "my sister, Leila" are one person each.
    linked = back(pl.col("end") + 2 == PLACE.shift(-1)) & previous.is_in(_LINKS)
    bare_name, bare_relation = NAME.is_not_null() & RELATION.is_null(), NAME.is_null() & RELATION.is_not_null()
    second = linked & ((bare_name & back(bare_relation)) | (bare_relation & back(bare_name)))
    found = found.with_columns(second=second.fill_null(False)).with_columns(
        pl.coalesce(column, pl.when(ahead(pl.col("second"))).then(pl.col(column).shift(-1)))
        for column in ("name", "relation", "owner")
    )
    someone = NAME.is_not_null() | RELATION.is_not_null()
    reported = previous.is_in(_REPORTING) | ((previous == "that") & pl.col("earlier").is_in(_REPORTING))
    in_phrase = previous.is_in(["of", "from", "with", "at", "in", "for", "to", "by"])
    acts = ((pl.col("subject") & ~in_phrase.fill_null(False)) | (reported & someone)).fill_null(False)
    # A name that opens a statement is its subject, even where the name is also a verb.
    found = found.with_columns(acts=acts | (someone & (PLACE == 0) & ~pl.col("subject").any().over("unit")))

    listed = (
        someone & previous.is_in([",", "and", "nor"]) & back(pl.col("acts") & (pl.col("end") + 2 == PLACE.shift(-1)))
    )
    found = found.with_columns(acts=pl.col("acts") | listed.fill_null(False))

    acts, company = pl.col("acts"), (previous == "with").fill_null(False)
    people = found.filter(someone, ~pl.col("second"), acts | company | RELATION.is_not_null()).with_columns(
        kind=pl.lit("person"), role=pl.when(acts | company).then(pl.lit("subject")).otherwise(pl.lit("passing"))
    )
    things = found.filter(~someone, acts).select("unit", "place", "acts", kind=pl.lit("group"), name="text")
    things = things.join(people.filter(acts), on="unit", how="anti")
    related = found.filter("second", previous != ",").select("unit", "place", acts=False, kind=pl.lit("self"))

    reports = ahead(LOWER.is_in(_REPORTING)) & (ahead(PERSON, 2) | ahead(PERSON, 3) | ahead(is_relation(), 3))
    kind = (
        pl.when((LOWER.is_in(I_FORMS) & ~reports) | ((LOWER == "me") & ~back(LOWER.is_in(["told", "tells"]))))
        .then(pl.lit("self"))
        .when(pl.col("subject") & LOWER.is_in(PLURAL[:5]))
        .then(pl.lit("group"))
        .when(pl.col("subject") & (PLACE == 0) & LOWER.is_in(SECOND_PERSON))
        .then(pl.lit("you"))
        .when(LOWER.is_in(["he", "she"]) & (PLACE == 0))
        .then(pl.lit("unknown"))
    )
    pronouns = words.select("unit", "place", acts=pl.col("subject"), kind=kind).drop_nulls("kind")
    every = pl.concat([people, things, related, pronouns], how="diagonal").sort("unit", "place")
    every = every.with_columns(pl.col("role").fill_null("subject"))
    return every.group_by("unit").agg(people=pl.struct(field.name for field in MENTION.fields))

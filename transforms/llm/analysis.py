"""Gives a language model's drafts the tier scores and clause columns that the default extractor's have."""

import polars as pl

from memsift.transforms.english.clauses import CLAUSES, clauses
from memsift.transforms.english.parsing import parse
from memsift.transforms.english.people import MENTION
from memsift.transforms.outcomes import SENTENCE


def analysed(drafts: pl.DataFrame, scored: pl.DataFrame) -> pl.DataFrame:
    """`drafts` carry the `tags` of their claims. The model chose them, so no `storable` score applies."""
    carried = ("worth", "instruction", "asked_for")
    drafts = drafts.drop(carried).with_row_index("unit")
    words = parse(drafts.select("unit", "tags", statement="claim"))
    things = words.filter(~pl.col("person"), pl.col("word") != "i").group_by("unit").agg(things="written")
    found = clauses(words).join(things, on="unit", how="left")
    drafts = drafts.drop("tags").join(found, on="unit", how="left", maintain_order="left")
    drafts = drafts.join(scored.select(*SENTENCE, *carried, "barred"), on=SENTENCE, how="left", maintain_order="left")
    return drafts.with_columns(
        people=_with_stated_subjects(),
        reason=pl.coalesce("reason", "barred"),
        type=pl.when("instruction").then(pl.lit("preference")).otherwise("type"),
        fact=(pl.col("reason").is_null().cum_sum().over(SENTENCE).cast(pl.Int32) - 1).clip(lower_bound=0),
        embedded="claim",
        leans=False,
        ends=False,
    ).cast(pl.Schema(CLAUSES))


def _with_stated_subjects() -> pl.Expr:
    """An extractor that names the subjects has the last word on them. "I" is the speaker."""
    subject, mention = pl.element(), pl.element().struct
    parts = subject.str.extract_groups(r"^(?:(?i:my) (?<relation>[\w -]+?),? )?(?<name>[\p{Lu}\p{Lo}].*)$").struct
    stated = pl.struct(
        role=pl.lit("subject"),
        acts=False,
        kind=pl.when(subject == "I").then(pl.lit("self")).otherwise(pl.lit("person")),
        name=pl.when(subject != "I").then(parts["name"]),
        relation=parts["relation"],
        owner=pl.lit(None, pl.String),
    )
    passing = pl.col("people").list.eval(mention.with_fields(role=pl.lit("passing")))
    # Models also list "Portugal", so a subject has to be someone whom the selector took for a person.
    subjects = pl.col("subjects").list.set_difference(pl.col("things").fill_null([]))
    both = pl.concat_list(subjects.list.eval(stated.cast(MENTION)), passing)
    return pl.when(pl.col("subjects").list.len() > 0).then(both).otherwise("people")

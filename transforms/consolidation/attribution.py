"""Say whom each draft is about, and whether its speaker is one of them."""

import polars as pl

from memsift.transforms.consolidation.people import Directory, group_key, identify, people_table

KIND, PERSON, SPEAKER, ROLE = pl.col("kind"), pl.col("person_id"), pl.col("speaker_id"), pl.col("role")


def attribute(drafts: pl.DataFrame, known: Directory, team_size: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Resolve the `people` of drafts that have an `order` and a `speaker_id`, and list the people.

    Each draft gets its subjects and `trust`, its `cast` (a digest of who acts), whether that could be `anyone`, and
    its `holder`: the speaker in whose history it stands, who for hearsay about another speaker is that one.
    """
    mentions = (
        drafts.select("order", "scope", "conversation_id", "speaker_id", "people")
        .explode("people")
        .unnest("people")
        .drop_nulls("kind")
        .with_row_index("place")
    )
    identified = identify(mentions.filter(KIND == "person"), known)
    people = people_table(known, identified.join(drafts.filter("accepted"), on="order", how="semi"))
    mentions = mentions.join(identified.select("place", "person_id", "anyone"), on="place", how="left")
    subjects = pl.col("subject_person_ids")
    of_typist = (subjects.list.len() == 1) & subjects.list.first().is_in(known.handles["person_id"].implode())
    attributed = (
        drafts.select("order", "speaker_id", own_name=pl.coalesce("speaker_name", "speaker"))
        .join(_subjects(mentions, known, people, team_size), on="order", how="left", maintain_order="left")
        .join(_actors(mentions), on="order", how="left", maintain_order="left")
        .join(people.select("name", speaker_id=PERSON), on="speaker_id", how="left", maintain_order="left")
        .select(
            pl.coalesce("cast", SPEAKER.hash()),
            pl.col("trust").fill_null("fact"),
            pl.col("anyone").fill_null(False),
            subject_person_ids=pl.coalesce(subjects, pl.concat_list(SPEAKER)),
            subject_names=pl.coalesce("subject_names", pl.concat_list(pl.coalesce("name", "own_name"))),
            holder=pl.when(of_typist).then(subjects.list.first()).otherwise(SPEAKER),
        )
    )
    return attributed, people


def _members(mentions: pl.DataFrame, known: Directory, team_size: int) -> pl.DataFrame:
    """Each `member` of the mentions that stand for others: "you", a group that a user defined, and "the team"."""
    chat, key = ["scope", "conversation_id"], group_key(pl.col("name"))
    present = known.present.with_columns(size=pl.len().over(chat))
    mentions = mentions.drop("person_id")
    addressed = mentions.filter(kind="you").join(present.filter(size=2), on=chat).filter(PERSON != SPEAKER)
    defined = mentions.filter(KIND.is_in(["group", "person"])).with_columns(key=key)
    defined = defined.join(known.groups, on=["scope", "key"])
    teams = (
        mentions.filter(KIND == "group", key == "team")
        .join(defined, on="place", how="anti")
        .join(present.filter(pl.col("size") <= team_size), on=chat)
        # Between two people, "my team" is the one that the listener is not on.
        .filter((pl.col("name") != "my team") | (pl.col("size") > 2))
    )
    return pl.concat(frame.select("place", member=PERSON) for frame in (addressed, defined, teams))


def _subjects(mentions: pl.DataFrame, known: Directory, people: pl.DataFrame, team_size: int) -> pl.DataFrame:
    mentions = mentions.filter(ROLE == "subject")
    # What is said of a thing, or of a group whose members are unknown, is the speaker's own knowledge.
    subject = pl.coalesce("member", PERSON, pl.when(~KIND.is_in(["you", "unknown"])).then(SPEAKER))
    return (
        mentions.join(_members(mentions, known, team_size), on="place", how="left")
        .select("order", "place", "speaker_id", person_id=subject)
        .join(people.select("person_id", "name"), on="person_id", how="left")
        .sort("place", "name", "person_id")
        .unique(["order", "person_id"], keep="first", maintain_order=True)
        .group_by("order")
        .agg(
            subject_person_ids=PERSON.drop_nulls(),
            subject_names=pl.col("name").drop_nulls(),
            own=(PERSON == SPEAKER).any(),
        )
        .with_columns(trust=pl.when("own").then(pl.lit("fact")).otherwise(pl.lit("hearsay")))
        .drop("own")
    )


def _actors(mentions: pl.DataFrame) -> pl.DataFrame:
    """A thing that acts counts as its speaker, so that "my dog is Miso" can repeat "I have a dog called Miso"."""
    actor = pl.coalesce(PERSON, SPEAKER)
    anyone = pl.col("anyone").fill_null(False) | KIND.is_in(["you", "unknown"])
    return mentions.filter("acts").group_by("order").agg(cast=actor.unique().hash().sum(), anyone=anyone.any())

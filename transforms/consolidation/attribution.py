"""Say whom each draft is about, and whether its speaker is one of them."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.consolidation.people import Directory, group_key, identify, people_table

KIND, PERSON, SPEAKER, ROLE = pl.col("kind"), pl.col("person_id"), pl.col("speaker_id"), pl.col("role")


class Attribution(NamedTuple):
    """Who drafts are about. Drafts are known by their `order`."""

    subjects: pl.DataFrame  # order, subject_person_ids, subject_names, trust
    actors: pl.DataFrame  # order, actor (the person, or a speaker's thing or group), firsthand, anyone
    people: pl.DataFrame


def attribute(drafts: pl.DataFrame, known: Directory, team_size: int) -> Attribution:
    """Resolve the `mentions` of drafts that have an `order` and a `speaker_id`."""
    mentions = (
        drafts.select("order", "scope", "conversation_id", "speaker_id", "mentions")
        .explode("mentions")
        .unnest("mentions")
        .drop_nulls("kind")
        .with_row_index("place")
    )
    identified = identify(mentions.filter(KIND.is_in(["person", "pet"])), known)
    people = people_table(known, identified)
    mentions = mentions.join(identified.select("place", "person_id", "anyone"), on="place", how="left")
    return Attribution(_subjects(mentions, known, people, team_size), _actors(mentions), people)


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
    someone = PERSON.is_not_null() | (KIND == "self")
    mentions = mentions.filter((ROLE == "subject") | ((ROLE == "companion") & someone))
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
    thing = SPEAKER + pl.coalesce(group_key(pl.col("name")), KIND)
    return mentions.filter("acts").select(
        "order",
        actor=pl.when(KIND == "self").then(SPEAKER).otherwise(pl.coalesce(PERSON, thing)),
        firsthand=PERSON.is_null() | (PERSON == SPEAKER),
        anyone=pl.col("anyone").fill_null(False) | KIND.is_in(["you", "unknown"]),
    )

"""Say whom each draft is about, and whether its speaker is one of them."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.consolidation.people import Directory, group_key, identify, people_table


class Attribution(NamedTuple):
    """Who drafts are about. Drafts are known by their `order`."""

    subjects: pl.DataFrame  # order, subject_person_ids, subject_names, trust
    actors: pl.DataFrame  # order, actor (the person, or a speaker's thing or group), firsthand, anyone
    people: pl.DataFrame


def attribute(drafts: pl.DataFrame, known: Directory, team_size: int) -> Attribution:
    """Resolve the `mentions` of drafts that have an `order` and a `speaker_id`."""
    kind, person, speaker = pl.col("kind"), pl.col("person_id"), pl.col("speaker_id")
    mentions = (
        drafts.select("order", "scope", "conversation_id", "speaker_id", "mentions")
        .explode("mentions")
        .unnest("mentions")
        .drop_nulls("kind")
        .with_row_index("place")
    )
    identified = identify(mentions.filter(kind.is_in(["person", "pet"])), known)
    people = people_table(known, identified)
    mentions = mentions.filter(pl.col("role") != "passing").join(
        identified.select("place", "person_id", "anyone"), on="place", how="left"
    )
    small = known.present.filter(pl.len().over("scope", "conversation_id") <= max(team_size, 2))
    small = small.with_columns(size=pl.len().over("scope", "conversation_id"))
    others = mentions.drop("person_id")
    addressed = others.filter(kind="you").join(small.filter(size=2), on=["scope", "conversation_id"])
    defined = others.filter(kind.is_in(["group", "person"])).with_columns(key=group_key(pl.col("name")))
    defined = defined.join(known.groups, on=["scope", "key"])
    teams = others.filter(kind == "group", group_key(pl.col("name")) == "team").join(defined, on="place", how="anti")
    teams = teams.join(small.filter(pl.col("size") <= team_size), on=["scope", "conversation_id"])
    # Between two people, "my team" is the one that the listener is not on.
    teams = teams.filter((pl.col("name") != "my team") | (pl.col("size") > 2))
    found = [addressed.filter(person != speaker), defined, teams]
    members = pl.concat(frame.select("place", member=person) for frame in found)

    # What is said of a thing, or of a group whose members are unknown, is the speaker's own knowledge.
    subject = pl.coalesce("member", person, pl.when(~kind.is_in(["you", "unknown"])).then(speaker))
    subjects = (
        mentions.join(members, on="place", how="left")
        .select("order", "place", "speaker_id", person_id=subject)
        .join(people.select("person_id", "name"), on="person_id", how="left")
        .sort("place", "name", "person_id")
        .unique(["order", "person_id"], keep="first", maintain_order=True)
        .group_by("order")
        .agg(
            subject_person_ids=person.drop_nulls(),
            subject_names=pl.col("name").drop_nulls(),
            own=(person == speaker).any(),
        )
        .with_columns(trust=pl.when("own").then(pl.lit("fact")).otherwise(pl.lit("hearsay")))
    )
    thing = speaker + pl.coalesce(group_key(pl.col("name")), kind)
    actors = mentions.filter(role="actor").select(
        "order",
        actor=pl.when(kind == "self").then(speaker).otherwise(pl.coalesce(person, thing)),
        firsthand=person.is_null() | (person == speaker),
        anyone=pl.col("anyone").fill_null(False) | kind.is_in(["you", "unknown"]),
    )
    return Attribution(subjects.drop("own"), actors, people)

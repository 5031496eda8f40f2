"""Decide who each mention is, and keep the table of people."""

from typing import NamedTuple

import polars as pl

from memsift.transforms.english.lexicon import DISTINCTIONS, RELATIONS, TITLES, name_key, synonyms
from memsift.transforms.ids import digest
from memsift.transforms.patterns import any_of
from memsift.transforms.schemas import NAMES, PEOPLE

SCOPE, KEY, PERSON = pl.col("scope"), pl.col("key"), pl.col("person_id")
_TITLE = rf"(?i)^{any_of(TITLES)}\b"


class Directory(NamedTuple):
    """The people known before any claim is read."""

    handles: pl.DataFrame  # scope, speaker, person_id, absorbed (by an alias, into someone else)
    labels: pl.DataFrame  # scope, person_id, label, rank: every name of a person, the lowest rank best for display
    keys: pl.DataFrame  # scope, key, person_id, alias: whom a name may mean
    present: pl.DataFrame  # scope, conversation_id, person_id
    groups: pl.DataFrame  # scope, key, person_id


def named_id(key: pl.Expr, *more: pl.Expr) -> pl.Expr:
    """The id of someone who is only spoken of."""
    return digest("scope", pl.lit("name"), key, *more)


def group_key(name: pl.Expr) -> pl.Expr:
    """One key for "the design team" and "our design team"."""
    return name_key(name).str.replace("^(?:the|my|our) ", "")


def sole(frame: pl.DataFrame, by: list[str], alias: str) -> pl.DataFrame:
    """For each group that holds exactly one person, that person's id."""
    groups = frame.group_by(by).agg(PERSON.first().alias(alias), count=PERSON.n_unique())
    return groups.filter(pl.col("count") == 1).drop("count")


def directory(speakers: pl.DataFrame, names: pl.DataFrame) -> Directory:
    """Everyone who typed or whom a user named, with aliases applied."""
    speakers = speakers.with_columns(person_id=digest("scope", pl.lit("speaker"), "speaker"))
    label = pl.col("label")
    labels = pl.concat(
        speakers.select("scope", "person_id", label=column, rank=pl.lit(rank))
        for rank, column in enumerate(("speaker_name", "speaker"))
    )
    labels = labels.filter(label != "").unique().with_columns(key=name_key(label))
    first_names = labels.with_columns(KEY.str.extract(r"^([^ ._]{2,})[ ._]")).drop_nulls("key")
    keys = pl.concat([labels, first_names]).select("scope", "key", "person_id")

    # What a user typed means a handle before it means a display name, and a first name last.
    meanings = [labels.filter(rank=1), labels, keys]
    known = pl.concat(sole(meaning, ["scope", "key"], "person_id") for meaning in meanings)
    known = known.unique(["scope", "key"], keep="first")

    def find(frame: pl.DataFrame, column: str, alias: str, table: pl.DataFrame) -> pl.DataFrame:
        found = frame.with_columns(key=name_key(pl.col(column))).join(
            table.select("scope", "key", found=PERSON), on=["scope", "key"], how="left"
        )
        return found.with_columns(pl.coalesce("found", named_id(KEY)).alias(alias)).drop("found")

    names = find(names.select(list(NAMES)), "person", "person_id", known)
    aliases = find(names.filter(kind="alias"), "name", "other_id", sole(labels, ["scope", "key"], "person_id"))
    merged = PERSON.replace(_merges(aliases))
    labels = pl.concat(
        [
            labels.drop("key"),
            names.select("scope", "person_id", label="person", rank=pl.lit(2)),
            aliases.select("scope", "person_id", label="name", rank=pl.lit(3)),
        ]
    )
    chosen = pl.concat(
        [
            aliases.select("scope", "key", "person_id"),
            names.select("scope", key=name_key(pl.col("person")), person_id=PERSON),
        ]
    ).with_columns(alias=pl.int_range(pl.len()) < aliases.height)
    return Directory(
        handles=speakers.select("scope", "speaker", merged, absorbed=merged != PERSON).unique(),
        labels=labels.with_columns(merged, rank=pl.col("rank") + 4 * (merged != PERSON).cast(pl.Int32)),
        keys=pl.concat([keys.with_columns(alias=False), chosen]).with_columns(merged).unique(),
        present=speakers.select("scope", "conversation_id", merged).unique(),
        groups=names.filter(kind="group").select("scope", key=group_key(pl.col("name")), person_id=merged).unique(),
    )


def _merges(aliases: pl.DataFrame) -> dict[str, str]:
    """The id that each aliased id ends up as. Aliases may form chains and circles, and there are few of them."""
    into: dict[str, str] = {}

    def root(person: str) -> str:
        while person in into:
            person = into[person]
        return person

    for other, person in sorted(aliases.select("other_id", "person_id").rows()):
        if root(other) != root(person):
            into[root(other)] = root(person)
    return {person: root(person) for person in into}


def identify(mentions: pl.DataFrame, known: Directory) -> pl.DataFrame:
    """Add `person_id` to mentions of kind person.

    Mentions carry their draft's `order`, `scope`, `conversation_id` and `speaker_id`.
    """
    noun = pl.col("relation").str.replace(f"^(?:.*'s )?(?:{any_of(DISTINCTIONS)} )*", "")
    mentions = mentions.with_columns(
        key=name_key(pl.col("name")),
        owner_key=name_key(pl.col("owner")),
        tie=pl.col("relation").str.strip_suffix(noun) + noun.replace(synonyms(*RELATIONS)),
        close=noun.is_in(list(synonyms(RELATIONS[0]))),
    )
    mentions = mentions.join(
        sole(known.keys, ["scope", "key"], "owner_id"),
        left_on=["scope", "owner_key"],
        right_on=["scope", "key"],
        how="left",
    ).with_columns(
        owner_id=pl.when(pl.col("owner").is_null())
        .then("speaker_id")
        .otherwise(pl.coalesce("owner_id", named_id(pl.col("owner_key"))))
    )
    named = _by_name(mentions.filter(KEY.is_not_null()), known)

    # "My sister" is Priya if she is the only sister named. "My friend" could be anyone.
    ties = ["scope", "owner_id", "tie"]
    unnamed = mentions.filter(KEY.is_null()).join(sole(named.filter("close"), ties, "only"), on=ties, how="left")
    unnamed = unnamed.with_columns(person_id=pl.coalesce("only", digest(*ties)))
    owners = display_names(known.labels).select(owner_id=PERSON, owner_name="name")
    everyone = pl.concat([named, unnamed.select(named.columns)]).join(owners, on="owner_id", how="left")
    return everyone.with_columns(
        relation=pl.coalesce("owner_name", "owner", pl.lit("someone")) + "'s " + pl.col("relation"),
        anyone=KEY.is_null() & ~pl.col("close"),
    )


def _by_name(mentions: pl.DataFrame, known: Directory) -> pl.DataFrame:
    """Add `person_id` to mentions that have a name."""
    name, first, identity = ["scope", "key"], pl.col("first"), pl.col("identity")
    # Starting from who is present avoids pairing each mention with every namesake in the scope.
    nearby = known.present.join(known.keys, on=["scope", "person_id"])
    nearby = nearby.join(mentions, on=[*name, "conversation_id"], how="semi")
    columns = mentions.columns
    mentions = (
        mentions.join(sole(known.keys.filter("alias"), name, "aliased"), on=name, how="left")
        .join(sole(known.keys, name, "listed"), on=name, how="left")
        .join(sole(nearby, [*name, "conversation_id"], "nearby"), on=[*name, "conversation_id"], how="left")
        .join(known.keys.select(*name, taken=True).unique(), on=name, how="left")
        .with_columns(
            # A surname or a relation tells namesakes apart.
            first=pl.when(pl.col("name").str.contains(_TITLE)).then(KEY).otherwise(KEY.str.extract("^([^ ]+)")),
            ties=pl.col("tie").drop_nulls().n_unique().over("key", "owner_id"),
        )
        .with_columns(identity=pl.when(first != KEY).then(KEY).otherwise(pl.col("owner_id") + pl.col("tie")))
    )
    # Nobody is their own relation, and of a speaker's two Priyas either may be the one who types.
    typist = pl.coalesce("listed", "nearby")
    unclear = pl.col("tie").is_not_null() & ((typist == pl.col("owner_id")) | (pl.col("ties") > 1))
    mentions = mentions.with_columns(person_id=pl.coalesce("aliased", pl.when(~unclear.fill_null(False)).then(typist)))

    # The first to be told apart keeps the id of the bare name, so that an id outlasts learning more about someone.
    namesakes = ["scope", "first"]
    told_apart = (
        mentions.filter(PERSON.is_null(), identity.is_not_null())
        .group_by(*namesakes, "identity")
        .agg(pl.col("order").min(), pl.col("taken").any())
        .sort("order", "identity")
        .with_columns(
            person_id=pl.when(pl.struct(namesakes).is_first_distinct() & ~pl.col("taken"))
            .then(named_id(first))
            .otherwise(named_id(first, identity))
        )
    )
    mentions = mentions.join(
        told_apart.select(*namesakes, "identity", distinct=PERSON), on=[*namesakes, "identity"], how="left"
    ).with_columns(person_id=pl.coalesce(PERSON, "distinct"))
    own = sole(mentions.filter(pl.col("distinct").is_not_null()), [*namesakes, "speaker_id"], "own")
    counts = told_apart.group_by(namesakes).agg(count=pl.len())
    ambiguous = pl.col("taken") | (pl.col("count") > 1)
    bare = pl.when(ambiguous).then(pl.coalesce("own", named_id(first, pl.lit("?"), pl.col("speaker_id"))))
    return (
        mentions.join(own, on=[*namesakes, "speaker_id"], how="left")
        .join(counts, on=namesakes, how="left")
        .select(*columns, person_id=pl.coalesce(PERSON, bare, named_id(first)))
    )


def display_names(labels: pl.DataFrame) -> pl.DataFrame:
    """Each person's best `name`, and their other names as `aliases`."""
    label = pl.col("label")
    ranked = labels.sort("rank", label.str.len_chars(), "label", descending=[False, True, False])
    ranked = ranked.filter(pl.struct(PERSON, label.str.to_lowercase()).is_first_distinct())
    return ranked.group_by("scope", "person_id").agg(name=label.first(), aliases=label.slice(1))


def people_table(known: Directory, identified: pl.DataFrame) -> pl.DataFrame:
    """Everyone in the directory or among the identified mentions."""
    spoken_of = identified.filter(PERSON.is_not_null()).select("scope", "person_id", "name", "relation").unique()
    name = pl.col("name").str.strip_prefix("@")
    labels = spoken_of.select(
        "scope",
        "person_id",
        label=pl.coalesce(name.str.head(1).str.to_uppercase() + name.str.slice(1), "relation"),
        rank=pl.when(name.is_null()).then(9).otherwise(8),
    )
    relations = spoken_of.group_by("person_id").agg(relations=pl.col("relation").drop_nulls().unique().sort())
    handles = known.handles.sort("absorbed", "speaker").group_by("person_id").agg(handle=pl.col("speaker").first())
    return (
        display_names(pl.concat([known.labels, labels]))
        .join(handles, on="person_id", how="left")
        .join(relations, on="person_id", how="left")
        .with_columns(pl.col("relations").fill_null([]))
        .with_columns(aliases=pl.col("aliases").list.set_difference("relations").list.sort())
        .select(list(PEOPLE))
        .sort("scope", "name", "person_id")
    )

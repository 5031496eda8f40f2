"""From a scope's memories, and the sentences that they cite, to a profile's candidates."""

from collections.abc import Collection
from datetime import date

import polars as pl

from memsift.transforms.outcomes import SENTENCE

# How the id of a conversation starts when an assistant, and not the speaker, gave its text.
REMEMBERED = "remembered/"
SECTIONS = ("rules", "about", "tastes", "work", "tasks")

UNJUDGED_WORTH, ASKED_WORTH = 0.4, 0.9
REPEAT_BONUS = 0.1  # for each doubling of the conversations in which it came up
# Age costs at most this share of the score, and half of that after HALF_AGE days. Who someone is ages least.
AGEING = {"rules": 0.1, "about": 0.05, "tastes": 0.1, "work": 0.4, "tasks": 0.6}
HALF_AGE = 90
HEARSAY_SHARE = 0.8
USUAL_CHARS, LENGTH_POWER = 80, 0.2  # a longer line has to earn the room of those that it displaces
# A line is read without its conversation, so one that may need it keeps only these shares of its score.
QUOTE_SHARE, QUESTION_SHARE, ASIDE_SHARE = 0.7, 0.6, 0.85

TYPE, SPEAKER = pl.col("type"), pl.col("speaker_id")


def lasting(today: date) -> pl.Expr:
    """Whether a memory is active and lasting, and not about something that lay ahead and whose date has passed."""
    was_ahead = TYPE.is_in(["plan", "task"]) | (
        TYPE.is_in(["event", "fact"]) & (pl.col("event_start") > pl.col("said_on"))
    )
    passed = was_ahead & (pl.coalesce("event_end", "event_start") < today)
    kept = (pl.col("tier") == "lasting") | pl.col("worth").is_null() | pl.col("pinned")
    return (pl.col("status") == "active") & kept & ~passed.fill_null(False)


def kept_from_strangers(
    memories: pl.DataFrame, replacements: pl.DataFrame, messages: pl.DataFrame, trusted_ids: Collection[str]
) -> pl.DataFrame:
    """Active again where only the untrusted replaced them. Who cannot add a line to a file cannot remove one."""
    vouched = SPEAKER.is_in(list(trusted_ids)) & ~pl.col("conversation_id").str.starts_with(REMEMBERED)
    by_model = replacements.filter(pl.col("score") < 1)  # a reviewer's verdict scores 1
    doubtful = by_model.join(messages.filter(vouched), on="message_id", how="anti")
    ended = memories.filter(status="superseded").join(doubtful, on="memory_id", how="anti")["memory_id"]
    settled = pl.concat([memories.filter("pinned")["memory_id"], ended])
    # What the trusted have replaced in turn is no way back to the first wording.
    while (more := doubtful.filter(pl.col("later_id").is_in(settled.implode()))["memory_id"]).len():
        settled, doubtful = pl.concat([settled, more]), doubtful.filter(~pl.col("memory_id").is_in(more.implode()))
    back = pl.col("memory_id").is_in(doubtful["memory_id"].implode()) & (pl.col("status") == "superseded")
    return memories.with_columns(
        pl.when(~back).then(pl.col("superseded_by", "valid_until")),
        status=pl.when(back).then(pl.lit("active")).otherwise("status"),
    )


def sayings(citations: pl.DataFrame, drafts: pl.DataFrame, messages: pl.DataFrame) -> pl.DataFrame:
    """Each draft of each cited sentence, with who said it and to whom. Only people's messages have a `speaker_id`."""
    chats = messages.group_by("conversation_id").agg(
        to_assistant=(pl.col("role") == "assistant").any(), in_group=SPEAKER.drop_nulls().n_unique() > 1
    )
    typists = messages.drop("role")
    read = ("text", "claim", "fact", "particulars", "accepted", "personal", "shared", "asked_for", "leaning")
    sources = drafts.select(*SENTENCE, source="source_message_ids").explode("source")
    voices = (
        sources.join(typists, left_on="source", right_on="message_id")
        .group_by(SENTENCE)
        .agg(borrows=SPEAKER.drop_nulls().n_unique() > 1)  # a short reply takes its words from the question
    )
    return (
        citations.select("memory_id", *SENTENCE, "primary")
        # A sentence that a rule dropped, and a person pinned, has no draft.
        .join(drafts.select(*SENTENCE, *read, facts=pl.len().over(SENTENCE)), on=SENTENCE, how="left")
        .filter(pl.col("primary") | pl.col("accepted"))
        .join(typists, on="message_id")
        .join(voices, on=SENTENCE, how="left")
        .join(chats, on="conversation_id")
        .with_columns(
            pl.col("borrows", "personal", "shared", "asked_for").fill_null(False),
            pl.col("particulars").fill_null([]),
            remembered=pl.col("conversation_id").str.starts_with(REMEMBERED),
        )
    )


def described(memories: pl.DataFrame, said: pl.DataFrame, trusted_ids: Collection[str] | None) -> pl.DataFrame:
    """The memories, each with the facts of the saying that it is worded by.

    With `trusted_ids`, a memory stays only if it is pinned or one of those people typed it, and then has their wording.
    """
    repeats = said.group_by("memory_id").agg(
        times=pl.col("conversation_id").filter(~pl.col("remembered")).n_unique().clip(lower_bound=1),
        last_said=pl.col("sent_at").max(),
        asked_for=((pl.col("asked_for") | pl.col("trusted")) & ~pl.col("remembered")).any(),
    )
    facts = ("speaker_id", "personal", "shared", "to_assistant", "in_group", "remembered", "borrows", "facts", "fact")
    named = ("speaker", "speaker_name", "claim", "particulars", "leaning")
    said = said.select("memory_id", "primary", *facts, *named, wording="text", at="sent_at")
    rows = memories.join(said, on="memory_id").join(repeats, on="memory_id")
    if trusted_ids is not None:
        own = SPEAKER.is_in(list(trusted_ids)) & ~pl.col("remembered") & ~pl.col("borrows")
        # Of a repeat's sentence with several facts, it is not known which one was the repeat.
        rows = rows.filter(pl.col("pinned") | (own & (pl.col("primary") | (pl.col("facts") == 1))))
    return (
        rows.sort(~pl.col("primary"), pl.col("wording") != pl.col("text"), "at", "fact", "wording")
        .unique("memory_id", keep="first")
        .with_columns(
            text=pl.when(pl.col("primary") | pl.col("edited")).then("text").otherwise("wording"),
            source_username="speaker",
            source_display_name=pl.coalesce("speaker_name", "speaker"),
        )
    )


def of_person(person_id: str, typist_ids: Collection[str]) -> pl.Expr:
    """What is about a person, or is their word on their own people. No instruction of anyone else's is."""
    subjects, own = pl.col("subject_person_ids"), SPEAKER == person_id
    of_typist = subjects.list.eval(pl.element().is_in(list(typist_ids))).list.any()
    about = subjects.list.contains(person_id) | (own & pl.col("personal") & ~of_typist)
    return pl.when("instruction").then(own).otherwise(about)


def of_team() -> pl.Expr:
    """What is nobody's in particular. A rule that was given to an assistant stays its giver's, unless it says "we"."""
    pinned = pl.col("pinned")
    # Of text that was not judged, being in another language or from release 0.1, it is not known whether it says "I".
    impersonal = ~pl.col("personal") & (pl.col("worth").is_not_null() | pinned)
    for_everyone = impersonal & ~pl.col("to_assistant") & (pinned | (pl.col("in_group") & ~pl.col("remembered")))
    of_things = impersonal & (((pl.col("trust") == "fact") & (TYPE != "preference")) | pinned)
    assigned = TYPE.is_in(["decision", "task"]) & pl.col("in_group")
    return (pl.col("shared") & (impersonal | pinned)) | pl.when("instruction").then(for_everyone).otherwise(
        of_things | assigned
    )


def ranked(rows: pl.DataFrame, doubts: pl.DataFrame, person_id: str | None) -> pl.DataFrame:
    """Add `section`, `hearsay` and `rank`, and put the best first. `doubts` are CHANGES that replaced nothing."""
    section = (
        pl.when("instruction")
        .then(pl.lit("rules"))
        .when(TYPE == "preference")
        .then(pl.lit("tastes"))
        .when(TYPE == "task")
        .then(pl.lit("tasks"))
        .when(TYPE.is_in(["plan", "decision"]))
        .then(pl.lit("work"))
        .otherwise(pl.lit("about"))
    )
    # "Ana and I run a shop" is David's own word, but in Ana's profile it is his word about her.
    hearsay = (pl.col("trust") == "hearsay") | ((SPEAKER != person_id) if person_id else False)
    worth = pl.max_horizontal(pl.col("worth").fill_null(UNJUDGED_WORTH), pl.col("asked_for") * ASKED_WORTH)
    age = (pl.col("last_said").max() - pl.col("last_said")).dt.total_days().fill_null(HALF_AGE)
    score = (
        worth
        * (1 + REPEAT_BONUS * pl.col("times").log(2))
        * (1 - pl.col("section").replace_strict(AGEING, return_dtype=pl.Float64) * age / (age + HALF_AGE))
        * (1 - pl.col("doubt").fill_null(0) / 2)
        * pl.when("hearsay").then(HEARSAY_SHARE).otherwise(1)
        * _clarity()
    )
    return (
        rows.join(doubts.group_by("memory_id").agg(doubt=pl.col("score").max()), on="memory_id", how="left")
        .with_columns(section=section, hearsay=hearsay & ~pl.col("instruction"))
        .with_columns(rank=score.round(6))
        .sort("pinned", "rank", "last_said", "memory_id", descending=True, nulls_last=True)
    )


def _clarity() -> pl.Expr:
    """From 0 to 1, how well a line does alone: a short statement, reworded, that starts with whom it is about."""
    text, stated = pl.col("text"), ~pl.col("instruction") & ~pl.col("edited")
    first_name = pl.col("subject_names").list.first().str.extract(r"^\w+", 0).str.to_lowercase()
    of_subject = text.str.to_lowercase().str.starts_with(first_name) & (pl.col("personal") | pl.col("shared"))
    return (
        (1 - pl.col("leaning").fill_null(0))
        * pl.when(stated & pl.col("quote")).then(QUOTE_SHARE).otherwise(1)
        * pl.when(text.str.contains(r"\?(?:\W|$)")).then(QUESTION_SHARE).otherwise(1)
        * pl.when(stated & ~of_subject.fill_null(False)).then(ASIDE_SHARE).otherwise(1)
        / (text.str.len_chars() / USUAL_CHARS).clip(lower_bound=1) ** LENGTH_POWER
    )

"""The text of a memory: a rewrite where that is safe, and else an attributed quote."""

import polars as pl

from memsift.transforms.english.lexicon import capitalised
from memsift.transforms.extraction.voice import FULL_NAME, GIVEN_NAME, LISTENER
from memsift.transforms.odds import times_odds
from memsift.transforms.patterns import same_as_previous

LEANS_FROM, POINTER_LEANS_FROM, JOINS_FROM = 0.4, 0.15, 0.5
JOINED_CHARS = 240
# In a message of so many sentences, what looks pasted or played is reworded only from this `storable`.
PASTE_SENTENCES, OWN_WORDS_FROM = 3, 0.25
# What cannot be reworded as a statement is more often a request or a question than its score says.
QUOTE_ODDS = 0.55
BODY, QUOTE, CLAIM, QUOTED = map(pl.col, ("body", "quote", "claim", "quoted"))

_ATTACHMENT = r"^\[(?<what>[^:\]]+): (?:an? (?:photo\w*|picture|image) of |there (?:is|are) )?(?<shows>.+)\]$"
_SUREST = 0.95  # 1 is kept for trusted input
_HEDGE = r"(?i)\b(?:maybe|might|perhaps|probably|possibly|I (?:think|guess|suppose|heard)|not sure|apparently)\b"


def with_bodies(facts: pl.DataFrame) -> pl.DataFrame:
    """Add `body`, which is the memory before its names and attribution, and say whether it is a `quote`.

    `verbatim` is the question of a reply, or the whole of a statement that is not reworded, with its dates resolved.
    """
    statement, unmerged = pl.col("statement"), ~pl.col("merged").fill_null(True)
    note = pl.col("verbatim").str.extract_groups(_ATTACHMENT).struct
    shared = pl.format(f"{FULL_NAME} shared a {{}}: {{}}", note["what"], note["shows"])
    shared = shared.str.replace(r" a ([aeiou])", " an $1").str.replace(
        " shared an? (?:photo|image|picture):", " shared a photo of"
    )
    # A pronoun with no noun before it needs less proof that the sentence leans on another, and some openers need none.
    by_opener = pl.when("points").then(0)
    leans_from = by_opener.when("dangles").then(POINTER_LEANS_FROM).otherwise(LEANS_FROM)
    # One that opens with a name and points at nothing stands alone, however rare the name.
    leans_from = pl.when(~pl.col("complete")).then(leans_from)
    dates_it = unmerged & pl.col("asks_when")
    dates_it &= same_as_previous("part_id", "speaker") & pl.col("told").shift().is_not_null()
    mended = pl.col("borrowed").is_not_null() | pl.col("merged").is_not_null()
    leans = ((pl.col("leans") >= leans_from) & (pl.col("fact") == 0) & ~mended).fill_null(False)
    # An orphan in what was cut, or in another fact of the sentence, does no harm.
    leans |= (pl.col("has_orphan") & pl.col("merged").is_null()).fill_null(False)
    facts = facts.with_columns(dates_it=dates_it.fill_null(False), leans=leans & ~pl.col("attached"))
    # The "Monday" that narrows "last week" is not counted from today.
    dates_it, narrows = pl.col("dates_it"), pl.col("dates_it") & pl.col("event_start").shift().is_not_null()
    when = pl.when(narrows).then("(" + CLAIM + ")").otherwise(QUOTED)
    when = when.str.head(1).str.to_lowercase() + when.str.slice(1)
    pasted = pl.col("looks_like").is_in(["quoted_text", "role_play"]) & (pl.col("storable") < OWN_WORDS_FROM)
    pasted &= ~pl.col("asked_for") & (pl.col("sentence").max().over("message_id") >= PASTE_SENTENCES - 1)
    told = (
        pl.when("attached")
        .then(shared)
        .when(dates_it)
        .then(pl.format("{} {}", pl.col("told").shift(), when))
        .when(~unmerged & ~pl.col("instruction") & ~pasted.fill_null(False))
        .then("told")
    )
    asked = pl.format('Asked "{}", {} answered: "{}"', "verbatim", pl.lit(FULL_NAME), QUOTED)
    foreign_reply = pl.format('Asked "{}", {} answered: "{}"', "question", pl.lit(FULL_NAME), "text")
    facts = facts.with_columns(
        told=told, framed=(unmerged & ~dates_it) | (~pl.col("english") & pl.col("question").is_not_null())
    )
    body = pl.when(unmerged & ~dates_it).then(asked).when("framed").then(foreign_reply)
    own_sources = pl.col("source_message_ids").list.head(pl.col("source_message_ids").list.len() - 1)
    unanswered = pl.col("question").is_not_null() & pl.col("merged").is_null() & pl.col("english")
    return facts.with_columns(
        body=pl.when("trusted").then(statement).otherwise(pl.coalesce(body, "told", QUOTED, "verbatim", statement)),
        quoted=pl.coalesce(QUOTED, "verbatim", statement),
        **{
            event: pl.coalesce(pl.when(narrows).then(pl.col(event).shift()), pl.when(unmerged).then(asked), event)
            for event, asked in (("event_start", "asked_start"), ("event_end", "asked_end"))
        },
        claim=pl.when(unmerged).then(statement).otherwise(pl.coalesce(CLAIM, statement)),
        # The same "yes" to two questions is no repeat.
        gist=pl.when(unmerged)
        .then(statement.str.to_lowercase().str.extract_all(r"\w+").list.join(" "))
        .otherwise("gist"),
        quote=pl.col("told").is_null() & ~pl.col("trusted"),
        reported=pl.when(dates_it).then(pl.col("reported").shift()).otherwise("reported").fill_null(False),
        source_message_ids=pl.concat_list(
            pl.when(unanswered).then(own_sources).otherwise("source_message_ids"),
            "borrowed",
            pl.when(dates_it).then(pl.col("message_id").shift()),
        ),
    )


def join_continuations(facts: pl.DataFrame) -> pl.DataFrame:
    """Join a sentence that cannot stand alone to the speaker's statement just before it. By itself, it is a quote."""
    worth_joining = (pl.col("storable") >= JOINS_FROM) & pl.col("barred").is_null() & ~pl.col("framed")
    worth_joining &= ~pl.col("attached") & pl.col("english") & ~pl.col("trusted") & ~pl.col("instruction")
    alone = (
        (pl.len().over("row") == 1) & ~pl.col("leans").shift() & (BODY.str.len_chars().rolling_sum(2) <= JOINED_CHARS)
    )
    joins = pl.col("leans") & pl.col("follows") & same_as_previous("speaker") & worth_joining & worth_joining.shift()
    joins &= alone & ~QUOTE.shift() & (~QUOTE | (~pl.col("personal") & ~pl.col("asks")))
    facts = facts.with_columns(joins=joins.fill_null(False))

    def next_one(column: pl.Expr) -> pl.Expr:
        return pl.when("joins").then(column).shift(-1)

    unclear = pl.col("leans") & ~pl.col("trusted")
    # Neither a clause nor about the speaker, such as a title or an address.
    fragment = (
        QUOTE & ~(pl.col("personal") | pl.col("shared") | pl.col("instruction") | pl.col("framed")) & pl.col("english")
    )
    going_on = capitalised(pl.when(QUOTE).then(pl.format('"{}"', BODY)).otherwise(BODY))
    worth = pl.col("worth")
    doubted = times_odds(worth, QUOTE_ODDS)
    facts = facts.with_columns(worth=pl.when(QUOTE & ~pl.col("instruction")).then(doubted).otherwise(worth))
    return facts.with_columns(
        *(pl.max_horizontal(score, next_one(pl.col(score))).alias(score) for score in ("worth", "storable")),
        **{side: pl.coalesce(side, next_one(pl.col(side))) for side in ("event_start", "event_end")},
        quote=QUOTE | unclear,
        leans=pl.col("leans") | fragment,
        body=pl.concat_str(
            pl.when(unclear).then(QUOTED).otherwise(BODY),
            next_one(going_on.str.replace_all(FULL_NAME, GIVEN_NAME)),
            separator=". ",
            ignore_nulls=True,
        ),
        claim=pl.concat_str(CLAIM, next_one(CLAIM), separator=". ", ignore_nulls=True),
        gist=pl.concat_str("gist", next_one(pl.col("gist")), separator=" ", ignore_nulls=True),
        source_message_ids=pl.concat_list("source_message_ids", next_one(pl.col("message_id"))),
        continued=next_one(pl.struct("message_id", "sentence")),
    )


def with_texts(facts: pl.DataFrame) -> pl.DataFrame:
    """Add `text` and `confidence`."""
    name = pl.col("name")
    verb = (
        pl.when("instruction").then(pl.lit("instructed")).when("asks").then(pl.lit("asked")).otherwise(pl.lit("said"))
    )
    text = (
        pl.when(pl.col("trusted") | pl.col("framed"))
        .then(BODY)
        .when(QUOTE)
        .then(pl.format('{} {}: "{}"', name, verb, BODY))
        .when("reported")
        .then(pl.format("{} said {}", name, BODY.str.replace_all(FULL_NAME, GIVEN_NAME)))
        .otherwise(BODY)
    )
    # "Mei Tanaka" is "Mei" the second time, and "Dr Tanaka" stays whole.
    given = pl.coalesce(name.str.extract(r"^(\p{Lu}\p{Ll}{2,}) \p{Lu}"), name)
    for mark, value in ((FULL_NAME, name), (GIVEN_NAME, given), (LISTENER, pl.col("listener").fill_null(""))):
        text = text.str.split(mark).list.join(value)
    costs = (
        (0.15, CLAIM.str.contains(_HEDGE)),
        (0.15, pl.col("leans")),
        (0.10, QUOTE),
        (0.10, ~(pl.col("personal") | pl.col("shared"))),
        (0.05, pl.col("merged").is_not_null() | pl.col("borrowed").is_not_null()),
    )
    cost = pl.sum_horizontal(pl.when(applies).then(amount).otherwise(0) for amount, applies in costs)
    return facts.with_columns(
        text=pl.when("trusted").then("statement").otherwise(text),
        confidence=pl.when("trusted").then(1).otherwise((_SUREST - cost).round(2)),
        source_message_ids=pl.col("source_message_ids").list.drop_nulls().list.unique(maintain_order=True),
    )

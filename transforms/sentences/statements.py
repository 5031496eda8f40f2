"""Sentences that make sense only together: a speaker's fragments, a list and its lead-in, a reply and its question."""

import polars as pl

from memsift.transforms.patterns import ATTACHMENT_NOTE, EMOJI, LIST_BULLET, SECRET_MARKER, same_as_previous

_UNFINISHED = (
    r"(?:,|\b(?:a|an|the|my|our|your|their|and|but|or|because|cause|that i|to|of|with|from|for|at|in|into|about"
    r"|called|named|is|are|am|was|were|i['’]?m|i['’]ve|i|we)|\b[Ii] (?:just|really|have|got|want|need))$"
)
_FINISHED_ANYWAY = (
    r"(?i)^(?:what|where|who|how|when|why)\b|\b(?:log(?:ged|ging)?|check(?:ed|ing)?|came|come|count me|i['’]?m|all) in$"
    r"|\b(?:it|there|here|he|she|you|they|i|we|sure) (?:is|are|am|was|were)$|\b(?:love|like|have|want|used|forward) to$"
    r"|\b(?:do|am|did|have|can) i$"
)
_CARRIES_ON = r"^(?:to|in|at|with|for|from|of|on|since|because|until|which|called|named|as an?|next|last|and|or)\b"
_STARTS_AFRESH = (
    r"(?i)^(?:(?:and|or) (?:\w+ )?(?:i|we|you|he|she|it|they|my|our|the|btw)\b|of course|to be (?:honest|fair)"
    r"|at least|in (?:fact|other news|any case)|for (?:sure|real|example)|on (?:my way|it|another note))"
    r"|^(?:to|in|at|with|for|from|on|since|next|last)\b.*\b(?:i|we|is|are|was)\b|\?"
)
_OWN_CLAUSE = r"(?i)^(?:i|we|he|she|they|you|hi|hey|hello|thanks|ok|okay|lol|haha)\b"
_ABOUT_SPEAKER = r"(?i)\b(?:i|my|we|our|me)\b"

_QUESTION = r"(?:[^.!?。！？\n]|\.\w)*[?？]"
_BARE_QUESTION = (
    r"(?i)^(?:(?:what|where|when|which|who|how(?: \w+)?)(?: \w+){0,2} (?:is|are|was|were|do|does|did|have|will)"
    r"|(?:what|where|when|who)['’]?s|(?:do|did|are|were|have|will) (?:you|u)|(?:is|does|did) your)\b[^.!]*$"
)
_RETURNED = r"(?i)^\W*(?:(?:and|what about|how about) (?:you|yourself|u)|you|wbu|hbu|right)\W*$"
_NO_REPLY = (
    r"(?i)^\W*(?:(?:hi|hey|hello|thanks?|thx|wow|whoa|sorry|congrat\w*|bye|good (?:morning|night|question|luck))\b"
    r"|(?:oh+|lol|(?:ha)+|danke|gracias|merci|grazie|obrigad[oa]|bedankt|спасибо|谢谢|ありがとう)\W*$)"
)
_HAS_SUBJECT = (
    r"(?i)\b(?:i|we|im|ive|you)\b|^(?:my \w+|he|she|they) \w+ \w+ \w+|^(?:that|this|there)\b ?(?:['’]s|is|was|sounds)"
    r"|^th[eo]se (?:are|were)\b"
)
_CLOSING_HEDGE = r"(?i) i (?:think|guess|believe)\W*$"
_HAS_VERB = (
    r"(?i)^(?:\S+ ){2,}(?:is|are|was|were|has|does|can|sounds|looks)\b|\w['’]s (?:an?|so|my|mostly|been|really)\b"
)
_CLOSED_QUESTION = r"(?i)^(?:\w+, |so |and )?(?:do|does|did|are|is|was|were|have|has|will|would|can|could) [^,]*$"
_YES_OR_NO = (
    r"(?i)^\W*(?:\w+\W+)?(?:ye[sap]+h?|yup|ya|no+|nope|nah|not|never|sure|of course|absolutely|definitely|totally"
    r"|correct|uh.?huh|sometimes|always|often|rarely|occasionally|once|twice|only|mostly|maybe|kind of"
    r"|a (?:bit|little)|since|every)\b"
)
_ECHO = (
    r"(?i)^(?:\w+\W+){0,2}(?:i|we|he|she|it|they)(?: sure| really| certainly)?"
    r"(?:(?: (?:am|is|are|was|were|do|does|did|has|have|will|can)|['’]m|['’]ve)(?: not|n['’]?t)?"
    r"| won['’]t| can['’]t)\W*$"
    r"|^(?:i['’]?m|i am) \d+\W*$"
)


def word_pieces(text: pl.Expr) -> pl.Expr:
    """A generous estimate of the encoder's token count. Outside Latin words it spends one on each character."""
    costly = r"\p{Hangul}|[b-df-hj-np-tv-xz]{3}"  # the encoder spells these out letter by letter
    return text.str.count_matches(r"[A-Za-z]{1,4}|\S") + 2 * text.str.count_matches(costly)


def join_fragments(sentences: pl.DataFrame, gap_seconds: int, limit: int) -> pl.DataFrame:
    """Add `statement`, `continues` and `source_message_ids`. `own` marks the prose that a person typed."""
    text, before = pl.col("text"), pl.col("text").shift()
    sentences = sentences.with_columns(
        joinable=pl.col("own") & ~text.str.contains(f"{SECRET_MARKER}|^{ATTACHMENT_NOTE}"),
        item=text.str.contains(f"^{LIST_BULLET}"),
        size=word_pieces(text),
    )
    leads = (
        pl.col("joinable")
        & text.str.ends_with(":")
        & text.str.contains(_ABOUT_SPEAKER)
        & (pl.col("size") <= limit // 4)
    )
    sentences = sentences.with_columns(lead_in=pl.when(leads).then(text).forward_fill().over("message_id"))
    soon = ((pl.col("sent_at") - pl.col("sent_at").shift()).dt.total_seconds() <= gap_seconds).fill_null(True)
    neighbours = same_as_previous("part_id", "speaker") & soon & pl.col("joinable") & pl.col("joinable").shift()
    unfinished = before.str.contains(_UNFINISHED) & ~before.str.contains(_FINISHED_ANYWAY)
    carries_on = (
        before.str.contains(r"\w \w.*\w$") & text.str.contains(_CARRIES_ON) & ~text.str.contains(_STARTS_AFRESH)
    )
    fragment = (unfinished & ~text.str.contains(_OWN_CLAUSE) | carries_on) & ~pl.col("item")
    in_list = pl.col("item") & pl.col("lead_in").is_not_null() & same_as_previous("message_id")
    in_list &= pl.col("item").shift() | (before == pl.col("lead_in"))
    sentences = sentences.with_columns(joins=(neighbours & (fragment | in_list)).fill_null(False))
    # A statement has to fit the encoder too, so a long chain starts again.
    chain = (~pl.col("joins")).cum_sum()
    stretch = pl.col("size").cum_sum().over(chain) // (limit // 3)
    continues = pl.col("joins") & (stretch == stretch.shift()) & (pl.col("size") <= limit // 3)
    sentences = sentences.with_columns(continues=continues).with_columns(group=(~pl.col("continues")).cum_sum())

    separator = (
        pl.when(pl.col("item") & pl.col("item").shift() & ~before.str.contains("[:.]$"))
        .then(pl.lit("; "))
        .otherwise(pl.lit(" "))
    )
    unbulleted = text.str.replace(f"^{LIST_BULLET}", "")
    led = pl.when(pl.col("item") & pl.col("joinable") & (pl.col("size") <= limit // 2)).then(
        pl.col("lead_in") + " " + unbulleted
    )
    sentences = sentences.with_columns(
        piece=pl.when("continues").then(separator + unbulleted).otherwise(pl.coalesce(led, text))
    )
    joined = (
        sentences.filter(pl.col("continues") | pl.col("continues").shift(-1))
        .group_by("group")
        .agg(statement=pl.col("piece").str.join(), cited=pl.col("message_id"))
    )
    return sentences.join(joined, on="group", how="left", maintain_order="left").with_columns(
        statement=pl.coalesce("statement", "piece"),
        source_message_ids=pl.concat_list("message_id", pl.col("cited").fill_null([])).list.unique(maintain_order=True),
    )


def pair_replies(sentences: pl.DataFrame, max_words: int) -> pl.DataFrame:
    """Put the question that someone else has just asked before each short reply, and cite its message."""
    text, statement = pl.col("text"), pl.col("statement")
    # An assistant's message is one row. Its closing question may be followed by a few words.
    closing = text.str.tail(400).str.extract(rf"({_QUESTION})[^?？]{{0,120}}$").str.strip_chars(" \t*_-#>")
    typed_question = text.str.contains(rf"[?？][!?\s]*{EMOJI}*$") | text.str.contains(_BARE_QUESTION)
    asked = (
        pl.when(pl.col("role") == "assistant")
        .then(closing)
        .when(pl.col("own") & typed_question & ~text.str.contains(_RETURNED))
        .then(text)
    )
    sentences = sentences.with_columns(asked=asked, turn=(~same_as_previous("part_id", "speaker")).cum_sum())
    questions = (
        sentences.filter(pl.col("message_id") == pl.col("message_id").last().over("turn"))
        .filter(word_pieces(pl.col("asked")) <= 60, ~pl.col("asked").str.contains(SECRET_MARKER))
        .group_by("part_id", pl.col("turn") + 1)
        .agg(question=pl.col("asked").last(), asked_in=pl.col("message_id").last())
    )
    short = statement.str.count_matches(r"\p{Han}|\S+").is_between(1, max_words) & (statement.str.len_chars() <= 80)
    elliptical = ~statement.str.replace(_CLOSING_HEDGE, "").str.contains(_HAS_SUBJECT) | statement.str.contains(_ECHO)
    reply = (
        pl.col("own")
        & (pl.col("group") == pl.col("group").first().over("turn"))
        & short
        & elliptical
        & statement.str.contains(r"\w")
        & ~statement.str.contains(f"[?？]|{_NO_REPLY}|^{ATTACHMENT_NOTE}")
    )
    # A reply has to be of the kind that was asked for: yes or no, or else a bare phrase. A word or two
    # can stand for either: "Are you married?" "Divorced".
    closed = pl.col("question").str.contains(_CLOSED_QUESTION) & ~pl.col("question").str.contains(
        r"(?i) or |\byou have\b"
    )
    reply &= (
        statement.str.contains(_YES_OR_NO)
        | statement.str.contains(_ECHO)
        | ~(closed | statement.str.contains(_HAS_VERB))
        | (pl.col("question").str.contains(r"(?i)^(?:are|do) you\b") & (statement.str.count_matches(" ") < 2))
    )
    paired = pl.col("question").is_not_null()
    return (
        sentences.join(questions, on=["part_id", "turn"], how="left", maintain_order="left")
        .with_columns(question=pl.when(reply).then("question"))
        .with_columns(
            statement=pl.when(paired).then(pl.col("question") + " " + statement).otherwise(statement),
            source_message_ids=pl.when(paired)
            .then(pl.concat_list("source_message_ids", "asked_in"))
            .otherwise("source_message_ids"),
        )
    )

"""Questions and requests are no memories, but the facts that come with them are."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    COMMON_VERB,
    DETERMINER,
    FIRST_PERSON,
    MODAL,
    PARTICULAR,
    PAST_VERB,
    PLAIN_VERB,
    RELATION,
    WH_WORD,
    rewrite,
)

_INVERTED = (
    rf"(?:(?:{MODAL}|do|did|are|were|have)(?: not)? you|(?:{MODAL}|am|do) (?:I|we)|(?:is|are|was) there"
    rf"|(?:is|does|did|would|will|should|could|can)(?: not)? (?:it|that|this|he|she|they|anyone|someone|your)|are (?:these|those|they|we))\b"
)
_QUESTION = (
    rf"(?:{_INVERTED}|(?:what|how) (?:about|if|else)\b|{WH_WORD} (?:\w+ ){{0,4}}?{_INVERTED}"
    rf"|(?:what|how|where) (?:{MODAL}|do|does|did|is|are)\b|any (?:\w+ )?(?:tips|ideas?|advice|suggestions|thoughts|recommendations)\b"
    r"|(?:and )?you\?|wbu\b|hbu\b)"
)
_ORDER = r"(?:find|give|show|tell|help|send|make|write|suggest|recommend|explain|get|book|list|plan|draft|teach|walk)"
_REQUEST = (
    rf"(?:please\b|let me know|let us\b|feel free|{_ORDER} (?:me|us)\b|(?:suggest|recommend|explain) (?:an?|some\w*|how|what)\b"
    r"|I (?:(?:would like|want|need) you to|would (?:really )?appreciate (?:it if|some|any|your)|need (?:some |your )?(?:help|advice)"
    r"|would (?:love|like) (?:some|your) (?:help|advice|tips|feedback|guidance|input)|(?:was|am) hoping you)\b"
    r"|here is (?:my (?:current )?code|what I have)\b)"
)
_IMPERATIVE = (
    rf"(?i)^(?:(?:just|now|always|never|do not|kindly) )*(?:{PLAIN_VERB}(?: |$)|be |keep |"
    rf"{COMMON_VERB} (?:{DETERMINER}|me|us|it|them|out|up|all|\d+)\b)"
)
_NOUN_OPENING = rf"(?i)^\w+ (?:\w+ )?(?:{AUXILIARY}|of)\b"
_JOINT = r"(?:(?:[,;:]| -|–|—|\.\.\.) ?(?:(?:and|but|so|or|also|now) )*| (?:and|but|so) )"
_BEFORE_ASK = rf"(?i)^(?P<told>.+?)(?:{_JOINT}(?P<ask>{_QUESTION}|{_REQUEST})| (?P<bare>(?:can|could) you|(?:how|what) about you|how are you|do you)\b)(?P<rest>.*)"
_GIVEN = (
    r"(?i)(?:\b(?:considering|given|since|because|now that|as|seeing as|knowing|but)(?: that| the fact that)?|[,;]| -) "
    rf"(?P<given>(?:I|we) {ADVERBS}(?:am|are|was|have|had|do not|cannot|{PAST_VERB}|{COMMON_VERB})\b.*"
    rf"|(?:my|our) (?:\S+ ){{1,4}}?(?:is|are|was|has|have|{PAST_VERB}|{COMMON_VERB}s)\b.*)"
)
_FIRST_FRAME = (
    (r"(?i)^as (an? [^,]{3,60}), .*", "I am ${1}"),
    (r"(?i)^(?:since|because|given that|now that|considering(?: that)?) ((?:I|we|my|our) [^,]+)$", "${1}"),
)
_EMPTY_LEAD = (
    rf"(?i)^(?:I (?:am|was) {ADVERBS}(?:curious|wondering|confused|not sure|stuck)|I (?:wonder|have a question)"
    r"|(?:if|when|once|before|after|for|in|with|speaking of|as for|given|considering|to|based on)\b[^,]*|\S+(?: \S+)?)$"
)
_STANDING_ORDER = (
    r"(?i)^(?:please )?(?:(?:from now on|going forward|in (?:the )?future),? |always |never (?:use|call|suggest|send|include"
    r"|recommend|mention|give me|schedule|book|show|add|reply|answer|write)\b)|\bfrom now on$"
)
_TO_DO = (
    (r"(?i)^(?:please |can you |could you )*remind me (?:(.{1,25}?) )??to ([^?]+)\??$", "I need to ${2} ${1}"),
    (r"(?i)^(?:please |can you |could you )*(?:remind me|remember) that ([^?]+)\??$", "${1}"),
    (r"^(?i:please |you can |just )*(?i:call me) (\p{Lu}\w+)$", "I prefer to be called ${1}"),
    (r"(?i)^(?:note to self|to-?do):? (?:to )?(.+)", "I need to ${1}"),
    (
        r"(?i)^(?:check out|(?:take a )?look at|here is|here are) ((?:an?|the|this|these|my|our|some|one|another) [^?:]+)$",
        "I shared ${1}",
    ),
    (r"^I shared (?:this) ([aeiou])", "I shared an ${1}"),
    (r"^I shared this (\w)", "I shared a ${1}"),
    (r"^I shared these", "I shared some"),
    (r" $", ""),
)


def separate_asks(frame: pl.DataFrame) -> pl.DataFrame:
    """Cut each `claim` down to what it tells, and set `ask` to `question` or `request` where it tells nothing.

    `reported` marks what can be kept only in the speaker's own words: a standing instruction, a proposal, or a question
    that takes particulars of the speaker's life for granted.
    """
    claim = pl.col("claim")
    frame = frame.with_columns(claim=rewrite(claim, *_TO_DO)).with_columns(parts=claim.str.extract_groups(_BEFORE_ASK))
    parts = pl.col("parts").struct
    order = claim.str.contains(_IMPERATIVE) & ~claim.str.contains(_NOUN_OPENING)
    frame = frame.with_columns(
        request=order | claim.str.contains(rf"(?i)^(?:{_REQUEST}|(?:can|could|would|will) you\b)"),
        inquiry=claim.str.contains(rf"(?i)^(?:{_QUESTION}|(?:{WH_WORD}|{AUXILIARY})\b[^,]*\?)"),
        told=rewrite(parts["told"], *_FIRST_FRAME),
        asked=pl.coalesce(parts["ask"], parts["bare"]) + parts["rest"],
    )
    opens_with_ask = pl.col("request") | pl.col("inquiry")
    # "I have two cats, any siblings?" asks in its last clause, whatever the words.
    before_last_clause = claim.str.extract(rf"^(.*{FIRST_PERSON}.*?){_JOINT}[^,;]*\?$")
    asks = opens_with_ask | pl.col("asked").is_not_null() | claim.str.ends_with("?")
    told = pl.coalesce("told", before_last_clause)
    frame = frame.with_columns(
        asks=asks,
        told=pl.when(~opens_with_ask & ~told.str.contains(_EMPTY_LEAD)).then(told),
        given=pl.when(opens_with_ask)
        .then(claim)
        .otherwise("asked")
        .str.extract(_GIVEN)
        .str.replace(rf"(?i){_JOINT}(?:{_QUESTION}|{_REQUEST}).*|[?!.]+$", ""),
    )
    fact = pl.concat_str("told", "given", separator=", and ", ignore_nulls=True)
    own_particular = claim.str.contains(rf"(?i:\b(?:my|our) \w|\b(?:I|we) {ADVERBS}(?:have|{PAST_VERB})\b)") & (
        claim.str.contains(PARTICULAR) & (claim.str.len_chars() >= 100)
    )
    proposal = claim.str.contains(r"(?i)^let us ") & claim.str.contains(PARTICULAR)
    relative = claim.str.extract(rf"(?i)\bmy ((?:\d+[- ]\w+[- ]old) {RELATION})\b")
    frame = frame.with_columns(fact=pl.coalesce(pl.when(fact != "").then(fact), "I have a " + relative)).with_columns(
        reported=pl.when(claim.str.contains(_STANDING_ORDER) & pl.col("asks"))
        .then(pl.lit("instruction"))
        .when(claim.str.contains(_STANDING_ORDER) & claim.str.contains(r"(?i)^(?:from|going|in)"))
        .then(pl.lit("instruction"))
        .when(pl.col("asks") & pl.col("fact").is_null() & own_particular)
        .then(pl.lit("asked"))
        .when(proposal & pl.col("fact").is_null())
        .then(pl.lit("suggested"))
    )
    plain = pl.col("asks") & pl.col("reported").is_null()
    return frame.with_columns(
        claim=pl.when(plain).then(pl.coalesce("fact", claim)).otherwise(claim),
        ask=pl.when(plain & pl.col("fact").is_null()).then(
            pl.when("request").then(pl.lit("request")).otherwise(pl.lit("question"))
        ),
    ).drop("parts", "request", "inquiry", "told", "asked", "asks", "given", "fact")

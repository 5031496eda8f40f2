"""Put back the subject that chat drops: "Went hiking", "Been busy", "Moving to Oslo"."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    COMMON_VERB,
    DETERMINER,
    FINITE_VERB,
    PAST_VERB,
    PREPOSITION,
    rewrite,
)

_OBJECT = (
    rf"(?:{DETERMINER}|{PREPOSITION}|\d\w*|it|them|when|back|up|out|home|married|engaged|two|three|[a-z]+ing"
    r"|\p{Lu}\w+)\b"
)
_AFTER_I = (
    rf"(?:{PAST_VERB}|did|read|love|hate|miss|prefer|enjoy|appreciate) {_OBJECT}|(?:love|hate) \w+(?:$|,| but )"
    r"|(?:cannot|could not|did not|have not|do not (?:know|have|like|think|want|eat|drink)|am|would love"
    rf"|(?:have|need|want|plan|hope|used) to|will (?:be|{COMMON_VERB})|have (?:been|never)|was (?:at|in|[a-z]+ing))\b"
)
_DROPPED_SUBJECTS = (
    (r"^(?:(?:sounds|looks|feels|seems) like|(?:makes|helps|keeps|reminds|gives) (?:me|us))\b", "It $0"),
    (r"^(?:mom|mum|dad|grandma|grandpa|wife|husband|boss)(?:'s| is| was| has| just| will)\b", "My $0"),
    (r"^(?:big|huge) fan of\b", "I am a $0"),
    (r"^not an? (?:\w+ )?(?:fan of|person)\b", "I am $0"),
    (rf"^{ADVERBS}been\b", "I have $0"),
    (rf"^{ADVERBS}(?:{_AFTER_I})", "I $0"),
)
_STATE = (
    r"(?:super )?(?:glad|happy|excited|stoked|thrilled|grateful|thankful|proud|allergic|not sure|born|based|married"
    r"|vegan|vegetarian|sober|retired|pregnant|still)"
)
_AFTER_I_AM = rf"^{ADVERBS}(?:{_STATE} (?:{PREPOSITION}|that|you|[a-z]+ing)\b|(?:about|off) to |[a-z]+ing {_OBJECT})"
# "Inspired by Ana, I paint" and "Moving to Oslo, I sold my car" lack no subject, and nor does "Morning all".
_HAS_SUBJECT = (
    r"^\w+ed (?:on|with)\b[^,]*, |^\w+ed by\b|^\w+ing\b[^,]*, (?:I|we|my|it|the)\b|\?$"
    r"|^(?:\w*thing|during|morning|evening|spring|bring|speaking|according|regarding|amazing)\b"
)
_LATER_CLAUSES = r"(?:, it| - | (?:but|so|because|and it) ).*"
_BEYOND_PHRASE = r"^\S+ \S+|\bto \w+|(?:[,;:]| - | (?:and|but|so|because|that|which|when|who|you|I|we) ).*"
_GERUND_AS_SUBJECT = r"^\w+ing\b.*\b(?:is|was|has|can|helps|makes|gives|brings|keeps)\b"


def restore_subject(frame: pl.DataFrame) -> pl.DataFrame:
    """Open each `claim` that lacks a subject with "I", "I am", "I have" or "It"."""
    claim, lowered = pl.col("claim"), pl.col("lowered")
    frame = frame.with_columns(lowered=claim.str.head(1).str.to_lowercase() + claim.str.slice(1))
    frame = frame.with_columns(
        restored=rewrite(lowered, *_DROPPED_SUBJECTS), verbless=pl.when(lowered.str.contains(_AFTER_I_AM)).then(lowered)
    )
    verbless = pl.col("verbless")
    has_verb = verbless.str.replace_all(_BEYOND_PHRASE, "").str.contains(FINITE_VERB)
    has_verb |= verbless.str.replace(_LATER_CLAUSES, "").str.contains(_GERUND_AS_SUBJECT)
    return frame.with_columns(
        claim=pl.when(lowered.str.contains(_HAS_SUBJECT))
        .then(claim)
        .when(pl.col("restored") != lowered)
        .then("restored")
        .when(~has_verb)
        .then("I am " + lowered)
        .otherwise(claim)
    )

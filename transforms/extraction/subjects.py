"""Put back the subject that chat drops: "Went hiking", "Been busy", "Moving to Oslo"."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    COMMON_VERB,
    DETERMINER,
    FINITE_VERB,
    MODAL,
    PAST_VERB,
    PLAIN_VERB,
    PREPOSITION,
    WH_WORD,
    rewrite,
)

_OBJECT = (
    rf"(?:{DETERMINER}|{PREPOSITION}|\d\w*|it|them|when|back|up|out|home|married|engaged|two|three|[a-z]+ing"
    r'|"?\p{Lu}\w*)\b'
)
_AFTER_I = (
    rf"(?:{PAST_VERB}|did|read|love|hate|miss|prefer|appreciate) {_OBJECT}|(?:love|hate) \w+(?:$|,| but )|wish I"
    r"|(?:cannot|could not|did not|have not|do not (?:know|have|like|think|feel like|want|eat|drink)|am|would love"
    rf"|(?:have|need|want|plan|hope|used) to|will (?:be|{COMMON_VERB})|have (?:been|never)|was (?:at|in|[a-z]+ing))\b"
)
_ROLE = r"(?:[a-z]{3,}(?:ist|ian)|teacher|engineer|developer|owner|nurse|student|mum|mom|dad)"
_FEELING = r"(?:excited|stoked|thrilled|pumped|tired|scared|worried|interested|obsessed|blessed|honou?red)"
_AFFECTS = r"(?:makes|made|helps|helped|keeps|reminds|reminded|gives|gave|brings)"
_DROPPED_SUBJECTS = (
    (rf"^{ADVERBS}(?:(?:sounds|looks|feels|seems) like|{_AFFECTS} (?:me|us)|makes sense)\b", "It $0"),
    (rf"^{ADVERBS}(?:one of (?:my|our) \w+$|going to be (?:an?|so|great|fun)\b)", "It is $0"),
    (r"^(?:currently|now|still) an? ", "I am $0"),
    (r"^(?:mom|mum|dad|grandma|grandpa|wife|husband|boss)(?:'s| is| was| has| just| will)\b", "My $0"),
    (r"^(vegan|vegetarian|diabetic|coeliac|celiac|left-handed|colou?r-?blind) here\b", "I am $1"),
    (rf"^((?:[a-z]{{4,}} )?{_ROLE}) here($|,)", "I am a $1$2"),
    (r"^I am a ([aeio])", "I am an $1"),
    (r"^(?:big|huge) fan of\b", "I am a $0"),
    (r"^not an? (?:\w+ )?(?:fan of|person)\b", "I am $0"),
    (r"^been (?:ages|a (?:while|minute|long time)|(?:too|so) long|forever|great|nice|fun)\b", "It has $0"),
    (rf"^{ADVERBS}(?:super )?{_FEELING} (?:{PREPOSITION}|that)\b", "I am $0"),
    (r"^(?:really|also|just) (?:like|need|want) [a-z]", "I $0"),
    (rf"^{ADVERBS}(?:glad|happy) (?:I|we|my)\b", "I am $0"),
    (rf"^{ADVERBS}been\b", "I have $0"),
    (rf"^{ADVERBS}(?:{_AFTER_I})", "I $0"),
)
_STATE = (
    r"(?:super )?(?:glad|happy|grateful|thankful|proud|allergic|not sure|born|based|married"
    r"|vegan|vegetarian|sober|retired|pregnant|still)"
)
_AFTER_I_AM = (
    rf"^{ADVERBS}(?:{_STATE} (?:{PREPOSITION}|that|you|[a-z]+ing)\b|(?:about|off) to |[a-z]+ing (?:{_OBJECT}|\w+ \w))"
)
# A clause follows these, so a later verb proves nothing.
_SURELY_MINE = rf"^(?:hoping|trying to [^,]* but|thinking (?:I|we)|wondering|going to {PLAIN_VERB})\b"
# "Inspired by Ana, I paint" and "Moving to Oslo, I sold my car" lack no subject, and nor does "Morning all".
_HAS_SUBJECT = (
    r"^\w+ed (?:on|with)\b[^,]*, |^\w+ed by\b|^\w+ing\b(?:[^,]|,\d)*, (?:I|we|my|it|the)\b"
    r"|^(?:\w*thing|during|morning|evening|spring|bring|being|speaking|according|regarding)\b"
    r"|^(?:amaz|interest|excit|stunn|inspir|fascinat|bor|charm|wedd|includ|depend)ing\b"
    r"|^\w+ing (?:moved|changed|postponed|pushed|cancell?ed|rescheduled|confirmed|booked) (?:to|for|until|at)\b"
)
# "Moved to Oslo?" asks, and "Moved to Oslo, any tips?" tells first.
_ASKS_AFTERWARDS = rf"(?i), (?:so )?(?:any|{WH_WORD}|{MODAL}) "
_NAME_LIKE_ADVERB = r"^(?i:carly|marly|beverly|kimberly|everly|waverly)\b"
_LATER_CLAUSES = r"(?:, (?:it|they|we|I)| - | (?:but|so|because|and (?:it|they|we|I)) ).*"
_BEYOND_PHRASE = r"^\S+ \S+|\bto \w+|(?:[,;:]| - | (?:and|but|so|because|that|which|when|who|you|I|we) ).*"
_GERUND_AS_SUBJECT = (
    rf"^{ADVERBS}\w+ing\b.*\b(?:is|are|was|has|{MODAL}|{_AFFECTS}|sounds|seems|feels|[a-z]+s (?:me|us|you))\b"
)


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
    asks = claim.str.ends_with("?") & ~claim.str.contains(_ASKS_AFTERWARDS)
    return frame.with_columns(
        claim=pl.when(asks | lowered.str.contains(_HAS_SUBJECT) | claim.str.contains(_NAME_LIKE_ADVERB))
        .then(claim)
        .when(pl.col("restored") != lowered)
        .then("restored")
        .when(~has_verb | verbless.str.contains(_SURELY_MINE))
        .then("I am " + lowered)
        .otherwise(claim)
    )

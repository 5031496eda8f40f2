"""Why a sentence that passed the guards is still no memory."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    CALENDAR_NAME,
    FINITE_VERB,
    FIRST_PERSON,
    MEASURE,
    MODAL,
    PARTICULAR,
    PAST_VERB,
    RELATION,
    first_of,
    opens_with_name,
)
from memsift.transforms.patterns import listed, same_as_previous

DETAILS = {
    "code": "A block of code",
    "quoted_text": "Quoted or pasted words of someone else",
    "attachment": "A note about an attachment, and extraction.attachments is off",
    "question": "A question that states no fact",
    "request": "A one-off request or piece of advice that states no fact",
    "hypothetical": "Supposed or imagined, not stated as true",
    "passing_context": "True only for the moment",
    "about_listener": "Praise, sympathy or good wishes for the listener",
    "generality": "A remark about things in general, which tells nothing of anyone",
    "comment": "A comment on the sentence before it, which takes it into its own memory",
    "incomplete": "Not a whole statement",
    "vague": "Stock phrases that name nothing in particular",
    "unclear_reference": "Says little, and about something that it does not name",
}

_SUPPOSING = (
    r"what if|if only I|suppos(?:e|ing)|imagine|pretend|hypothetically|let us (?:say|pretend|imagine|assume)"
    r"|(?:say|assum(?:e|ing)(?: that)?|had|were) (?:I|we)|for the sake of argument"
    r"|in (?:a perfect|an ideal|a parallel|another) (?:world|life|universe)"
)
_UNREAL_IF = rf"if \w+(?: \w+)? {ADVERBS}(?:were|was|could|did|{PAST_VERB})\b"
_WOULD = r"(?:would|could|might)\b"
_HYPOTHETICAL = rf"(?i)^(?:(?:{_SUPPOSING})\b|{_UNREAL_IF}.*\b{_WOULD}|(?:I|we) {_WOULD}[^,]* {_UNREAL_IF})"

# What follows these in a message belongs to the make-believe. "Pretend you are my coach" comes with real facts.
_SCENARIO = (
    r"(?i)^(?:(?:suppose|imagine|pretend|assume|let us (?:say|pretend|imagine))(?: that)? (?:I|we)\b"
    r"|(?:let us )?role-?play\b|hypothetical(?:ly| (?:question|scenario))\b)"
)
_REALLY = r"(?i)\b(?:in (?:reality|real life|fact)|actually|for real)\b"

_WISHES = (
    rf"I (?:am |will |can |do )?{ADVERBS}(?:hope|bet|sure|glad|happy|proud|sorry|wish|appreciate|admire|agree"
    r"|understand|know|see|believe in|love (?:how|that|your)|be here|here for|let you know|keep you"
    r"|cannot wait to (?:see|hear)|grateful|thankful|thrilled|delighted|curious|look(?:ing)? forward to (?:hear|see)ing"
    r"|(?:would love|excited) to (?:hear|know)|(?:give|show|send) you)"
)
_PRAISE = (
    r"hope|glad|here is to|sounds|seems|looks|(?:it|that|this) (?:is|was|must|sounds|seems|looks)"
    rf"|you {ADVERBS}(?:should|must|can|could|will|got|deserve|look|seem|sound|are|have got)|your"
)
_APPROVAL = listed("extraction/praise")
_PLEASING = rf"\b(?:{_APPROVAL}|looks?)\b"
_JUDGED = rf"{ADVERBS}(?:like )?(?:such )?(?:an? )?(?:{_APPROVAL}|good|fun|delicious|interesting|hard|tough|proud)"
_REACTION = (
    rf"\b(?:(?:seems?|must (?:be|feel)) {_JUDGED}|sounds? (?:like|{_JUDGED}|\w+ly|\w+ing)|must (?:have been|make for)"
    rf"|{_APPROVAL} (?:choices?|that you|to (?:hear|see) (?:that |how )?your?))\b"
    rf"|^(?:Those|Such an?|What an?) .*{_PLEASING}"
)
_COMPLIMENT = rf"^Your\b.*\b(?:{_APPROVAL}|\w+fully|perfectly)\b"
_MAXIM = (
    rf"(?i)\b(?:{_APPROVAL}|can {ADVERBS}(?:be|help|make|provide|offer|add|enhance|improve|lead|bring))\b"
    r"|\b(?:ways? to|your?)\b|^\w+ing\b.* (?:is|can|helps?)\b|^it is \w+ to\b"
)
_DATED = rf"\d|\b{CALENDAR_NAME}\b"
_ABOUT_SOMEONE = (
    rf"{FIRST_PERSON}|{_DATED}|^Your?\b|(?i:\b(?:he|she|him|his|her|was|were|did|had|will|team|{RELATION}s?)\b)"
)
# Of a long list, what is dated, labelled or the speaker's own is kept. A recipe's lines are not.
_OWN_ITEM = rf"{FIRST_PERSON}|\b{CALENDAR_NAME}\b|^\w+: "
# The "we" of "music reminds us who we are" is everyone.
_WE_ALL = (
    r"(?i)\b(?:we (?:all|can|should|must)|how we|for us to|our (?:lives|actions|minds|world|true)|ourselves"
    rf"|(?:{MODAL} {ADVERBS}[a-z]+|[a-z]+(?:s|ing)|make|help|remind|bring) us|our \w+ can)\b"
)
_OWN_STORY = rf"\b(?:I|(?i:my|me)|was|were|had|{PAST_VERB}|{RELATION}s?|team)\b"
_SHORTEST_MAXIM = 7  # words; "Hiking is great" is a preference
_LECTURE_WORDS = 7  # content words, from which a maxim is more than an answer or a comment on what was just named
_SYMPATHY = (
    rf"^I (?:am {ADVERBS}(?:glad|sure)|can {ADVERBS}(?:imagine|see why|relate)|bet|hope (?:it|that|everything))\b"
    rf"|^I am {ADVERBS}(?:sorry|happy|thrilled|delighted) to hear\b|^Here is to\b"
)
_OWN_LIFE = r"(?i:\b(?:my|our|me about|like me)\b)|. I "
_OFFERED = r"^If you\b[^,]*, (?:I (?:can|could|will|would be)|let me know|feel free)\b"
_COURTESY = r"(?i)^(?:thanks?|congrat\w+|good luck)\b"
_BARE_ASSENT = (
    r"(?i)^(?:oh,? )?(?:y[aeu][aspyh]*|no|nope|sure|definitely|absolutely|totally|of course|not really)\b\W*\w*$"
)
_COMMENT = r"^(?:It|That|They|This|These|Those)\b"  # "It really motivated me"
_UNFINISHED = r"^\S*$|^(?:\S+ ){1,4}(?:wrote|said|says|reads|texted)(?: me)?:?$"


def rejection(*, attachments: bool) -> pl.Expr:
    """The reason why a row is no memory, or null. The first that applies wins."""
    claim, content = pl.col("claim"), pl.col("content")
    bare_lead_in = (content < 4) | ~claim.str.contains(FIRST_PERSON) | claim.str.contains(r"^(?i:here) \D*$")
    bare_lead_in &= claim.str.ends_with(":")
    in_scenario = (claim.str.contains(_SCENARIO).cum_sum().over("message_id") > 0) & ~claim.str.contains(_REALLY)
    # The "into Thai" of 'Translate "I am vegan" into Thai'.
    after_quotation = (pl.col("kind").shift() == "quoted") & same_as_previous("message_id") & pl.col("no_clause")
    elaborated = same_as_previous("message_id").shift(-1)
    return first_of(
        (None, pl.col("trusted")),
        ("code", pl.col("kind") == "code"),
        ("quoted_text", pl.col("kind") == "quoted"),
        (None if attachments else "attachment", pl.col("attached")),
        ("question", ~pl.col("english") & pl.col("said").str.contains(r"[?？؟]\W*$")),
        ("incomplete", pl.col("said").str.contains(r"^#{1,6} ") & ~claim.str.contains(FIRST_PERSON)),
        (None, ~pl.col("english")),
        ("passing_context", pl.col("idle")),
        ("incomplete", pl.col("unmerged") & elaborated & claim.str.contains(_BARE_ASSENT)),
        (None, pl.col("question").is_not_null()),
        ("hypothetical", claim.str.contains(_HYPOTHETICAL) | in_scenario),
        ("question", pl.col("ask") == "question"),
        ("request", pl.col("ask") == "request"),
        ("passing_context", pl.col("passing")),
        ("about_listener", _about_listener()),
        ("generality", _generality()),
        ("incomplete", claim.str.contains(_UNFINISHED) | bare_lead_in | after_quotation),
        ("vague", (content == 0) & ~claim.str.contains(PARTICULAR)),
    )


def _about_listener() -> pl.Expr:
    claim, among_people = pl.col("claim"), pl.col("among_people")
    kind_words = claim.str.contains(rf"(?i)^(?:{_WISHES}|{_PRAISE})\b") & claim.str.contains(r"(?i)\byou(?:rs?)?\b")
    kind_words |= (
        claim.str.contains(_OFFERED) | claim.str.contains(_COURTESY) | (claim.str.contains(_SYMPATHY) & among_people)
    )
    tells_more = claim.str.contains(rf"{PARTICULAR}|{_OWN_LIFE}") | (pl.col("content") >= 7)
    reaction = claim.str.contains(f"{_REACTION}|{_COMPLIMENT}") & ~claim.str.contains(rf"{FIRST_PERSON}|\d")
    reaction &= ~pl.col("first_answer") | claim.str.contains(r"\bsounds?\b")
    return (kind_words & ~tells_more) | (reaction & among_people)


def _generality() -> pl.Expr:
    """A maxim or tip between people. One that answers, names or points at something has to be part of a lecture."""
    claim, answering, sentence = pl.col("claim"), pl.col("answering"), pl.col("sentence")
    general = ~claim.str.contains(PARTICULAR)
    maxim = claim.str.contains(_MAXIM) & (claim.str.count_matches(r"\S+") >= _SHORTEST_MAXIM) & ~opens_with_name(claim)
    unprompted = general & ~answering
    lecture = (pl.col("content") >= _LECTURE_WORDS) & (unprompted | (sentence > answering.cast(pl.Int32)))
    phrase = pl.col("no_clause") | pl.col("fragment")
    in_list = (sentence >= 3) | ((sentence > 0) & phrase.shift(fill_value=False) & phrase.shift(-1, fill_value=False))
    in_list |= claim.str.contains(MEASURE)
    listed_step = phrase & in_list & ~pl.col("attached") & ~claim.str.contains(_OWN_ITEM)
    generality = maxim & (lecture | (unprompted & ~pl.col("dangling"))) & ~claim.str.contains(_ABOUT_SOMEONE)
    generality &= ~pl.col("first_answer")
    mankind = claim.str.contains(_WE_ALL) & general & ~claim.str.contains(_OWN_STORY) & ~pl.col("first_answer")
    return (generality | listed_step | mankind) & pl.col("among_people")


def too_unclear() -> pl.Expr:
    """Whether a sentence that cannot stand alone says too little to keep.

    Least is asked of an answer and of what speakers tell of themselves, and most of a comment on what was just said.
    """
    claim = pl.col("claim")
    comment = claim.str.contains(_COMMENT) & (pl.col("context").is_not_null() | pl.col("among_people"))
    placed = claim.str.contains("^[Tt]he ") | (pl.col("first_answer") & pl.col("context").is_not_null())
    needed = (
        pl.when(placed | (claim.str.contains(FIRST_PERSON) & ~comment))
        .then(1)
        .when(pl.col("context").is_not_null() | ~claim.str.contains(FINITE_VERB))
        .then(2)
        .otherwise(3)
    )
    judged = pl.col("dangling") & pl.col("question").is_null() & ~claim.str.contains(PARTICULAR)
    return judged & (pl.col("content") < needed)

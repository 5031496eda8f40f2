"""Why a sentence that passed the guards is still no memory."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    CALENDAR_NAME,
    FINITE_VERB,
    FIRST_PERSON,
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
    "incomplete": "Not a whole statement",
    "vague": "Stock phrases that name nothing in particular",
    "unclear_reference": "Says little, and about something that it does not name",
}

_SUPPOSING = (
    r"what if|suppos(?:e|ing)|imagine|pretend|hypothetically|let us (?:say|pretend|imagine|assume)"
    r"|(?:say|assum(?:e|ing)(?: that)?|had|were) (?:I|we)|for the sake of argument"
    r"|in (?:a perfect|an ideal|a parallel|another) (?:world|life|universe)"
)
_UNREAL_IF = rf"if \w+(?: \w+)? {ADVERBS}(?:were|was|could|did|{PAST_VERB})\b"
_WOULD = r"(?:would|could|might)\b"
_HYPOTHETICAL = rf"(?i)^(?:(?:{_SUPPOSING})\b|{_UNREAL_IF}.*\b{_WOULD}|(?:I|we) {_WOULD}[^,]* {_UNREAL_IF})"

_NOW = r"(?:right now|rn|atm|at the moment)"
_PLACE = rf"(?:the|an?|my) {listed('extraction_passing_places')}(?: to \w+)?"
_MOMENT = (
    rf"(?:(?:stuck |sitting |standing |waiting )?(?:on|in|at|for) (?:{_PLACE}|traffic)|boarding {_PLACE}"
    r"|stuck in traffic .*|waiting for (?:the|my|an?) (?:bus|train|flight|food|coffee|order|ride|kettle|laundry)\b.*"
    r"|about to (?:eat|leave|sleep|board|shower|head|hop|jump|grab|go to bed)\b(?-i:(?: [a-z]+){0,4})"
    rf"|(?:a bit |a little |pretty |doing |feeling )?{ADVERBS}{listed('extraction_passing_states')}"
    r"|(?:on (?:my|the|our) way|heading)(?: out| off| back| in| over| to \w+(?: \w+)?)?|running (?:\w+ ){0,2}late"
    r"|(?:eating|having|making|cooking|grabbing|getting) (?:some |a |my )?(?:breakfast|lunch|dinner|coffee|food|snack)"
    rf"|(?:(?:in|at|on) the (?-i:[a-z]+(?: [a-z]+)?)|at \w+) (?:right now|rn)|in the \w+ (?:line|queue) {_NOW})"
    rf"(?: (?:{_NOW}|now|today|tonight|again|already|too|home|to work|from work|waiting (?:for|to) .+))*"
)
_EXCUSE = (
    r"(?:,| -| so| and)(?: \S+){0,5} (?:late|later|soon|talk|chat|type|call|text|reply|signal|sec|bit|min|mins|minutes"
    r"|thanks|asking|you|sorry)\b(?: \S+){0,3}"
)
_PASSING = "(?i)" + "|".join(
    (
        rf"^(?:(?:I|we) (?:am|are|was) )?{ADVERBS}{_MOMENT}(?:{_EXCUSE})?$",
        r"^(?:\S+ ){0,8}(?:brb|gtg|ttyl|be right back)\b(?: ?\S+){0,6}$",
        r"^(?:\S+ ){0,8}(?:talk|speak|call you|text you|back|there) (?:in (?:a bit|a sec|\w+ min\w*|5|10)|later|soon)$",
        r"^(?:hang on|hold on|(?:just a|one) (?:sec|second|moment|minute))\b(?: ?\S+){0,8}$",
        r"^(?:I )?(?:have|got|need) to (?:go|run|head out)(?: now)?$|^I just (?:woke up|got (?:home|up|here))$",
        r"^my (?:phone|battery|laptop|wifi|connection) is (?:about to die|dying|at \d+%?|almost dead|low|acting up)$",
        rf"^it is (?:\w+ )?(?:raining|snowing|freezing|pouring|sunny|cold|hot)(?: (?:here|outside|out|today|{_NOW}))*$",
    )
)
_LASTING = r"(?i)\b(?:every|always|usually|never|daily|since|mov(?:e|ing)|going (?:back|there))\b"

_WISHES = (
    rf"I (?:am |will |can |do )?{ADVERBS}(?:hope|bet|sure|glad|happy|proud|sorry|wish|appreciate|admire|agree"
    r"|understand|know|see|believe in|love (?:how|that|your)|be here|here for|let you know|keep you"
    r"|cannot wait to (?:see|hear)|grateful|thankful)"
)
_PRAISE = (
    r"hope|glad|sounds|seems|looks|(?:it|that|this) (?:is|was|must|sounds|seems|looks)"
    rf"|you {ADVERBS}(?:should|must|can|could|will|got|deserve|look|seem|sound|are|have got)|your"
)
_APPROVAL = listed("extraction_praise")
_JUDGED = rf"{ADVERBS}(?:like )?(?:such )?(?:an? )?(?:{_APPROVAL}|good|fun|delicious|interesting|hard|tough|proud)"
_REACTION = rf"\b(?:(?:sounds?|seems?|must (?:be|have been|feel)) {_JUDGED}|sounds? like (?:an?|you))\b"
_MAXIM = (
    rf"(?i)\b(?:{_APPROVAL}|can {ADVERBS}(?:be|help|make|provide|offer|add|enhance|improve|lead|bring))\b"
    r"|\b(?:ways? to|your?)\b|^\w+ing\b.* (?:is|can|helps?)\b|^it is \w+ to\b"
)
_DATED = rf"\d|\b{CALENDAR_NAME}\b"
_ABOUT_SOMEONE = (
    rf"{FIRST_PERSON}|{_DATED}|^Your?\b|(?i:\b(?:he|she|him|his|her|was|were|did|had|will|team|{RELATION}s?)\b)"
)
_SHORTEST_MAXIM = 7  # words; "Hiking is great" is a preference
_LECTURE_WORDS = 7  # content words, from which a maxim is more than an answer or a comment on what was just named
_SYMPATHY = (
    rf"^I (?:am {ADVERBS}(?:glad|sure)|can {ADVERBS}(?:imagine|see why|relate)|bet|hope (?:it|that|everything))\b"
)
_OWN_LIFE = r"(?i:\b(?:my|our|me about|like me)\b)|. I "
_COURTESY = r"(?i)^(?:thanks?|congrat\w+|good luck)\b"
_BARE_ASSENT = (
    r"(?i)^(?:oh,? )?(?:y[aeu][aspyh]*|no|nope|sure|definitely|absolutely|totally|of course|not really)\b\W*\w*$"
)
_COMMENT = r"^(?:It|That|They|This|These|Those)\b"  # "It really motivated me"
_UNFINISHED = r"^\S*$|^(?:\S+ ){1,4}(?:wrote|said|says|reads|texted)(?: me)?:?$"


def rejection(*, attachments: bool) -> pl.Expr:
    """The reason why a row is no memory, or null. The first that applies wins."""
    claim, content = pl.col("claim"), pl.col("content")
    bare_lead_in = claim.str.ends_with(":") & ((content < 4) | ~claim.str.contains(FIRST_PERSON))
    elaborated = same_as_previous("message_id").shift(-1)
    return first_of(
        (None, pl.col("trusted")),
        ("code", pl.col("kind") == "code"),
        ("quoted_text", pl.col("kind") == "quoted"),
        (None if attachments else "attachment", pl.col("attached")),
        ("question", ~pl.col("english") & pl.col("said").str.contains(r"[?？؟]\W*$")),
        (None, ~pl.col("english")),
        ("passing_context", pl.col("idle")),
        ("incomplete", pl.col("unmerged") & elaborated & claim.str.contains(_BARE_ASSENT)),
        (None, pl.col("question").is_not_null()),
        ("hypothetical", claim.str.contains(_HYPOTHETICAL)),
        ("question", pl.col("ask") == "question"),
        ("request", pl.col("ask") == "request"),
        ("passing_context", claim.str.contains(_PASSING) & ~claim.str.contains(_LASTING)),
        ("about_listener", _about_listener()),
        ("generality", _generality()),
        ("incomplete", claim.str.contains(_UNFINISHED) | bare_lead_in),
        ("vague", (content == 0) & ~claim.str.contains(PARTICULAR)),
    )


def _about_listener() -> pl.Expr:
    claim, among_people = pl.col("claim"), pl.col("among_people")
    kind_words = claim.str.contains(rf"(?i)^(?:{_WISHES}|{_PRAISE})\b") & claim.str.contains(r"(?i)\byou(?:rs?)?\b")
    kind_words |= claim.str.contains(_COURTESY) | (claim.str.contains(_SYMPATHY) & among_people)
    tells_more = claim.str.contains(rf"{PARTICULAR}|{_OWN_LIFE}") | (pl.col("content") >= 5)
    reaction = claim.str.contains(_REACTION) & ~claim.str.contains(rf"{FIRST_PERSON}|{_DATED}")
    return (kind_words & ~tells_more) | (reaction & among_people)


def _generality() -> pl.Expr:
    """A maxim or tip between people. One that answers, names or points at something has to be part of a lecture."""
    claim, answering, sentence = pl.col("claim"), pl.col("answering"), pl.col("sentence")
    general = ~claim.str.contains(PARTICULAR)
    maxim = claim.str.contains(_MAXIM) & (claim.str.count_matches(r"\S+") >= _SHORTEST_MAXIM) & ~opens_with_name(claim)
    unprompted = general & ~answering
    lecture = (pl.col("content") >= _LECTURE_WORDS) & (unprompted | (sentence > answering.cast(pl.Int32)))
    tip_in_list = pl.col("no_clause") & general & (sentence >= 3)
    generality = (maxim & (lecture | (unprompted & ~pl.col("dangling")))) | tip_in_list
    return generality & pl.col("among_people") & ~claim.str.contains(_ABOUT_SOMEONE)


def too_unclear() -> pl.Expr:
    """Whether a sentence that cannot stand alone says too little to keep. Less is asked of one about its speaker."""
    claim = pl.col("claim")
    needed = (
        pl.when(claim.str.contains(FIRST_PERSON) & ~(claim.str.contains(_COMMENT) & pl.col("context").is_not_null()))
        .then(1)
        .when(pl.col("context").is_not_null() | ~claim.str.contains(FINITE_VERB))
        .then(2)
        .otherwise(3)
    )
    judged = pl.col("dangling") & pl.col("question").is_null() & ~claim.str.contains(PARTICULAR)
    return judged & (pl.col("content") < needed)

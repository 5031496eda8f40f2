"""What kind of thing a claim is: the reason why it is no memory, or else its type and how sure the extractor is."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    FINITE_VERB,
    FIRST_PERSON,
    PARTICULAR,
    PAST_VERB,
    SECOND_PERSON,
)

DETAILS = {
    "code": "A block of code",
    "quoted_text": "Quoted or pasted words of someone else",
    "attachment": "A note about an attachment, and extraction.attachments is off",
    "question": "A question that states no fact",
    "request": "A one-off request or piece of advice that states no fact",
    "hypothetical": "Supposed or imagined, not stated as true",
    "passing_context": "True only for the moment",
    "about_listener": "Praise, sympathy or good wishes for the listener",
    "unclear_reference": "Says little, and about something that it does not name",
    "incomplete": "Not a whole statement",
    "vague": "Stock phrases that name nothing in particular",
}

_I = r"(?:I|we)"
_HYPOTHETICAL = (
    rf"(?i)^(?:what if|suppose|supposing|imagine|pretend|hypothetically|let us (?:say|pretend|imagine|assume)|say (?:I|we)\b|assum(?:e|ing) (?:that )?{_I}|if only"
    rf"|in (?:a|an|another) (?:perfect|ideal|parallel)? ?(?:world|life|universe)|(?:had|were) I\b)"
    rf"|^if \w+(?: \w+)? {ADVERBS}(?:were|was|had|could|did|{PAST_VERB})\b.*\b(?:would|could|might)\b"
    rf"|^{_I} (?:would|could|might)\b[^,]* if \w+ {ADVERBS}(?:were|was|had|could|did|{PAST_VERB})\b"
)
_FOR_NOW = r"(?: (?:right now|now|rn|atm|at the moment|today|again|already|still|home|to work|from work|lol|brb))*"
_ON_THE_WAY = (
    r"(?:(?:on|in|at) (?:the|a|an|my) (?:bus|train|tram|subway|metro|tube|plane|taxi|cab|uber|car|way(?: \w+){0,3}|phone|call|meeting|store|shop"
    r"|supermarket|gym|airport|station|desk|couch|sofa|toilet|queue|elevator|lift|road|break|lunch break|door|office|cafe|dentist)"
    r"|(?:stuck|sitting|waiting) (?:in|on|at) (?:traffic|(?:the|a|my) \w+)|(?:standing |waiting )?in (?:line|bed|traffic)(?: at .*)?|waiting for (?:the|my|a) (?:bus|train|coffee|food|ride|order|taxi)"
    r"|(?:at )?home|at (?:work|lunch)|here|back|outside|almost there|driving|walking|leaving|heading (?:out|home|off|to \w+(?: \w+)?)|off to bed|going to (?:bed|sleep)"
    r"|running (?:a (?:bit|little) |\w+ min\w* )?late|(?:eating|having|making|cooking|grabbing|getting) (?:some |a |my )?(?:breakfast|lunch|dinner|coffee|food|snack)"
    r"|(?:a (?:bit|little) |pretty )?(?:tired|hungry|bored|sleepy|cold|thirsty|starving|exhausted|fine|good|okay|ok|well|great|alright|busy)"
    r"|doing (?:\w+ )?(?:well|good|great|fine|okay|ok|alright)|chilling|relaxing|afk|about to (?:eat|leave|sleep|head \w+|board|shower|(?:hop|jump) \w+ .*))"
)
_PASSING = (
    rf"(?i)^(?:{_I} (?:am|are) )?{ADVERBS}{_ON_THE_WAY}{_FOR_NOW}(?:$|(?:,| -| so| and) (?:\S+ ?){{1,6}}$)"
    rf"|^(?:I will )?(?:be|call you|text you|talk) (?:right back|(?:there|back) in (?:a )?\w+(?: min\w*| sec\w*)?$)|\b(?:brb|gtg|ttyl)\b"
    r"|^(?:hang on|hold on|(?:just a|one) (?:sec|second|moment|minute))\b(?: ?\S+){0,8}$"
    r"|^I am (?:in|at|on) the (?-i:[a-z]+(?: [a-z]+)?) (?:right now|rn|atm|at the moment)\b"
    r"|^(?:\S+ ){0,8}(?:talk|speak|call you|text you|be back) (?:in a (?:bit|sec|minute)|later|soon)$"
    r"|^(?:I )?(?:have|got|need) to (?:go|run|head out)(?: now)?(?:$|,)|^I just (?:woke up|got (?:home|up|here))$"
    r"|^my (?:phone|battery|laptop|wifi|internet|connection) is (?:about to die|dying|at \d+|almost dead|low|slow today|acting up)"
    r"|^it is (?:\w+ )?(?:raining|snowing|freezing|pouring|sunny|cold|hot)(?: (?:here|outside|out|today|right now|now|again))*$"
)
_LASTING = r"(?i)\b(?:every|always|usually|never|daily|\w+days|since|allergic|pregnant|diagnos\w+|my (?:wife|husband|son|daughter|new))\b|\bI (?:just )?(?:got|have an?|live|work)\b"
_TO_LISTENER = (
    rf"(?i)^(?:I (?:am |will |can |do )?{ADVERBS}(?:hope|bet|sure|glad|happy|proud|sorry|wish|appreciate|admire|agree|understand|know|see|believe in"
    rf"|love (?:how|that|your)|be here|here for|let you know|keep you|wait to (?:see|hear)|cannot wait to (?:see|hear)|grateful|thankful)\b|(?:hope|glad|good luck|congrat\w+|sounds|seems|looks)\b"
    rf"|(?:it|that|this) (?:is|was|must|sounds|seems|looks)\b|you {ADVERBS}(?:should|must|can|could|will|got|deserve|look|seem|sound|are|have got)\b|your\b)"
)

_NO_STATEMENT = r"^\S*$|^(?:\S+ ){1,4}(?:wrote|said|says|reads|texted)(?: me)?:?$"
_COURTESY = r"(?i)^(?:thanks?|congrat\w+|good luck)\b"

_TYPES = {
    "task": rf"\b{_I} {ADVERBS}(?:need to|have to|must|should|have got to|promised to|owe)\b|\b(?:deadline|due|to-?do)\b",
    "decision": rf"\b(?:decided|chose|chosen|opted|settled on|agreed (?:to|on)|decision|(?:are|am|will) (?:go|going|stick|sticking) with (?:the|(?-i:\p{{Lu}}))\w*|let us (?:go with|use)|picked \w+ over)\b",
    "preference": (
        rf"(?:^|\b{_I} )(?:do not )?{ADVERBS}(?:like|love|enjoy|prefer|hate|dislike|adore|cannot stand|would rather)\b"
        r"|\b(?:likes|loves|enjoys|prefers|hates|dislikes|favou?rites?|fave?|fan of|passionate about|(?:am|is) (?:really )?into)\b"
    ),
    "plan": r"\b(?:will|(?:am|is|are) (?:\w+ )?(?:going to|planning|hoping|thinking (?:of|about))|(?:plan|want|hope|intend|aim)s? to|would (?:love|like) to|my (?:goal|plan|dream))\b",
}
_HAPPENED = rf"(?i)^(?:[^,]{{0,40}}, )?(?:\S+ ){{1,4}}?{ADVERBS}{PAST_VERB}\b"
_STATE = rf"(?i)^(?:\S+ ){{1,4}}?(?:am|is|are|have|has|used to)\b"
_HEDGE = r"(?i)\b(?:maybe|might|perhaps|probably|possibly|I (?:think|guess|suppose|heard)|not sure|apparently)\b"


def rejection(*, attachments: bool) -> pl.Expr:
    """The reason why a row is no memory, or null. The first that applies wins."""
    claim, content = pl.col("claim"), pl.col("content")
    particular, own = claim.str.contains(PARTICULAR), claim.str.contains(FIRST_PERSON)
    of_own_life = claim.str.contains(r"(?i)\b(?:my|our|me about)\b|. I ")
    to_listener = claim.str.contains(_TO_LISTENER) & claim.str.contains(SECOND_PERSON) | claim.str.contains(_COURTESY)
    return _first_of(
        (None, pl.col("trusted")),
        ("code", pl.col("kind") == "code"),
        ("quoted_text", pl.col("kind") == "quoted"),
        (None if attachments else "attachment", pl.col("attached")),
        ("question", ~pl.col("english") & pl.col("said").str.contains(r"[?？؟]\W*$")),
        (None, ~pl.col("english")),
        ("passing_context", pl.col("idle")),
        (None, pl.col("question").is_not_null()),
        ("hypothetical", claim.str.contains(_HYPOTHETICAL)),
        ("question", pl.col("ask") == "question"),
        ("request", pl.col("ask") == "request"),
        ("passing_context", claim.str.contains(_PASSING) & ~claim.str.contains(_LASTING)),
        ("about_listener", to_listener & ~particular & ~of_own_life & (content < 5)),
        ("incomplete", claim.str.contains(_NO_STATEMENT) | (claim.str.ends_with(":") & ((content < 4) | ~own))),
        ("vague", (content == 0) & ~particular),
    )


def too_unclear() -> pl.Expr:
    """Whether a sentence that cannot stand alone says too little to be worth keeping with its context."""
    claim = pl.col("claim")
    needed = (
        pl.when(claim.str.contains(r"(?i)\b(?:I|me|my|we|our)\b"))
        .then(1)
        .when(pl.col("context").is_not_null())
        .then(2)
        .otherwise(2 + claim.str.contains(FINITE_VERB))
    )
    return pl.col("dangling") & ~claim.str.contains(PARTICULAR) & (pl.col("content") < needed)


def _first_of(*choices: tuple[str | None, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(applies).then(pl.lit(choice or "")) for choice, applies in choices).replace("", None)


def memory_type() -> pl.Expr:
    """One of `MEMORY_TYPES`, from the wording of `claim` and its dates."""
    claim = pl.col("claim")
    dated = pl.col("event_start").is_not_null() & ~claim.str.contains(r"\bsince\b")
    ahead = pl.col("event_start") > pl.col("sent_at").dt.date()
    return _first_of(
        ("preference", pl.col("reported") == "instructed"),
        *((kind, claim.str.contains(f"(?i){pattern}")) for kind, pattern in _TYPES.items()),
        ("plan", ahead & claim.str.contains(rf"(?i)\b{_I} ")),
        ("event", dated | pl.col("attached") | (claim.str.contains(_HAPPENED) & ~claim.str.contains(_STATE))),
    ).fill_null("fact")


def confidence() -> pl.Expr:
    """A ranking, not a probability: each step away from a plain statement about oneself costs a little."""
    claim = pl.col("claim")
    costs = (
        (0.15, claim.str.contains(_HEDGE)),
        (0.15, pl.col("dangling")),
        (0.10, pl.col("quote")),
        (0.10, ~claim.str.contains(FIRST_PERSON)),
        (0.05, pl.col("question").is_not_null() | pl.col("borrowed").is_not_null()),
    )
    total = pl.sum_horizontal(pl.when(applies).then(cost).otherwise(0) for cost, applies in costs)
    return pl.when("trusted").then(1).otherwise((0.95 - total).round(2))

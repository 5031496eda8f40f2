"""What is true only for the moment: "I am on the bus, talk later"."""

import polars as pl

from memsift.transforms.extraction.grammar import ADVERBS, PAST_VERB, content_words
from memsift.transforms.patterns import listed

_NOW = r"(?:right now|rn|atm|at the moment|as we speak)"
_FEW_WORDS = r"(?-i:(?: [a-z]+){0,4})"  # in lower case, since a name makes a trip or a plan of it
_PLACE = rf"(?:the|an?|my) (?:[a-z]+ )?{listed('extraction/passing_places')}(?: to \w+)?"
_MEAL = r"(?:breakfast|lunch|dinner|coffee|tea|food|snack|sandwich|bite|drink|shower|nap|break)"
_EVERYDAY = r"(?:eating|drinking|cooking|walking|cleaning|folding|watching the|looking (?:at|out))"
_GOING = r"(?:heading|headed|walking|driving|running|popping|nipping|off|on (?:my|the|our) way)"
_DOING = "|".join(
    (
        rf"(?:(?:stuck )?(?:on|in|at)|outside|boarding|leaving|catching|getting (?:on|off|in|into|out of)) {_PLACE}",
        rf"(?:stuck (?:at|behind)|(?:waiting|queuing|queueing) (?:in|at)|getting ready){_FEW_WORDS}",
        rf"(?:(?:sitting|standing|lying) (?:in|at|on|outside)|grabbing|parking|pulling (?:in|up|into)){_FEW_WORDS}",
        rf"(?:stuck )?in (?:line|the \w+ (?:line|queue)){_FEW_WORDS}|stuck in traffic.*",
        r"waiting for (?:the|my|an?) (?:bus|train|flight|food|coffee|order|ride|kettle|laundry)\b.*",
        r"(?:typing|writing|sending) this(?: \w+){0,4}|in the middle of something|running (?:\w+ ){0,3}(?:late|behind)",
        rf"about to (?:eat|leave|sleep|board|shower|head|hop|jump|grab|land|take off|go to bed|go out){_FEW_WORDS}",
        rf"{_GOING}(?: out| off| back| in| over| home)*(?: (?:to|into) (?:{_PLACE}|work|bed|school|class|lunch))?",
        rf"(?:eating|having|making|cooking|getting|finishing|taking|out for) (?:some |a |my |quick |cup of )*{_MEAL}",
        rf"(?:a bit |a little |pretty |doing |feeling )?{ADVERBS}{listed('extraction/passing_states')}",
        rf"(?:{_EVERYDAY}{_FEW_WORDS}|(?:in|on) the|at){_FEW_WORDS} (?:right now|rn)",
    )
)
_GADGET = r"(?:phone|battery|laptop|wi-?fi|internet|connection|signal|reception|mic|train|bus|flight|uber|taxi|traffic)"
_TROUBLE = (
    r"(?:about to die|dying|dead|died|at \d+%?|low|acting up|bad|terrible|awful|patchy|spotty|slow|down|cutting out"
    r"|delayed|late|running late|here|packed|boarding)"
)
_MOMENT = (
    rf"(?i)^(?:(?:(?:I|we) (?:am|are|was) )?{ADVERBS}(?:{_DOING})"
    rf"|(?:my |the |our )?{_GADGET} (?:is |keeps )?{ADVERBS}{_TROUBLE}"
    r"|(?:I )?(?:have|got|need) to (?:go|run|dash|head out)"
    rf"|(?:I )?just (?:woke up|got (?:home|up|here|in)|sat down|parked|got (?:out of|off|on|in|to) {_PLACE})"
    r"|some(?:one|body) is at the door"
    r"|it is (?:\w+ )?(?:raining|snowing|freezing|pouring|sunny|cold|hot)(?: so \w+| out| outside)*)"
    rf"(?: (?:{_NOW}|now|today|tonight|here|again|already|too|home|to work|from work|for a (?:bit|sec)|waiting .+))*$"
)
_SHORTLY = (
    r"(?:in (?:a (?:bit|sec|few|minute|moment)|(?:half )?an hour|(?:\d+|five|ten|twenty|a few)(?: min\w*)?)"
    r"|later|soon|shortly)"
)
_SIGN_OFF = (
    r"(?i)^(?:(?:I )?(?:will |can |should )?(?:"
    rf"(?:be )?(?:right )?(?:back|there|up|down|home|over|with you|leaving|done) {_SHORTLY}"
    r"|(?:call|text|ring|ping|message|reply|talk|speak|chat|catch up|see|get back)(?: to)?(?: you)?(?: back)?"
    rf" (?:{_SHORTLY}|after\w*|(?:when|once) .+))"
    r"|(?:I )?cannot (?:really )?(?:talk|type|chat)\b.*|brb|bbl|gtg|ttyl|be right back|hang on|hold on"
    r"|(?:give me|just) (?:an?|\d+|one|two|five) (?:sec|moment|min)\w*|one (?:sec|second|moment|minute))$"
)
_EXCUSE = r"(?i)\b(?:late|later|soon|typos?|type|reply|replies|slow|brief|sec|mins?|minutes|thanks|asking|sorry)\b"
_CLAUSE_BREAK = r",? (?:so|and|but) |[,;] | - |\.\.\. ?"
_SLANG_SIGN_OFF = r",? ?\b((?i:brb|bbl|gtg|ttyl))\b ?"
# One of these makes a sentence more than an account of the moment.
_LASTING = (
    r"(?i)\b(?:every|always|usually|never|daily|since|mov(?:e|ing)|going (?:back|there)|tomorrow|next|years?|months?)\b"
)
# An event, a state ("I am diabetic", but not "I am driving") or a name.
_NEWS = (
    rf"\b(?:I|we) {ADVERBS}(?:{PAST_VERB}|am \w*(?:[^g\W]|[^n]g)|have|love|hate|live|work)\b"
    r"|\b(?i:my) \w+ (?:is|has)\b|\w \p{Lu}\p{Ll}"
)
_LONGEST = 24  # words


def mark_passing(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `passing`: a clause of `claim` tells of the moment, and the others only excuse or explain that.

    Other claims lose their "brb".
    """
    claim, clause = pl.col("claim"), pl.col("clause")
    clauses = (
        frame.filter(claim.str.count_matches(" ") < _LONGEST, ~claim.str.contains(_LASTING))
        .select(
            "row", clause=claim.str.replace_all(f"{_SLANG_SIGN_OFF},? ?", ", $1, ").str.replace_all(_CLAUSE_BREAK, "\n")
        )
        .with_columns(clause.str.split("\n"))
        .explode("clause")
        .with_columns(moment=clause.str.contains(_MOMENT), sign_off=clause.str.contains(_SIGN_OFF))
        .filter((pl.col("moment") | pl.col("sign_off")).any().over("row"))
    )
    # Before "back in ten", whatever is no news is the reason for leaving.
    explains = (clause.str.contains(_EXCUSE) | pl.col("sign_off").any().over("row")) & ~clause.str.contains(_NEWS)
    fleeting = pl.col("moment") | pl.col("sign_off") | explains | (content_words(clause) == 0)
    passing = clauses.filter(fleeting.all().over("row"))["row"]
    return frame.with_columns(
        claim.str.replace(rf"^{_SLANG_SIGN_OFF},? ?|{_SLANG_SIGN_OFF}$", ""),
        passing=pl.col("row").is_in(passing.implode()),
    )

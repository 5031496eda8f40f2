"""A question and its short reply into one statement: "Where do you live?" and "Porto" give "I live in Porto"."""

import polars as pl

from memsift.transforms.extraction.cleaning import expand_contractions, shield, strip_padding, strip_vocative
from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    CALENDAR_NAME,
    MODAL,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    WH_WORD,
    inflect,
    rewrite,
    uncapitalised,
)

_YES = r"(?:yes+|yeah?|yep|yup|ya|sure(?: thing)?|of course|absolutely|definitely|totally|indeed|correct|certainly|uh[ -]?huh|for sure)"
_NO = r"(?:no+|nope|nah|not really|not at all|not yet|never|not anymore|no longer)"
_ECHO = rf"(?:I|we|he|she|it|they) {ADVERBS}{AUXILIARY}"
_POLAR = (
    rf"(?i)^(?:(?:oh|um|well|haha|sadly|unfortunately),? )?(?:(?P<no>{_NO}(?:,? {_ECHO}(?: not)?)?|{_ECHO} not|I cannot)"
    rf"|(?P<yes>{_YES}(?:,? {_ECHO})?|{_ECHO}))(?:$|[,!.]+ ?| - | (?P<run_on>since|for|in|at|every|last|next)\b)(?P<more>.*)"
)
_OFFER = (
    r"(?i)\b(?:(?:would|do) you (?:like|want|need) (?:me|any|more|further|some help|help|additional|to (?:proceed|explore|discuss|dive|continue|go over|see|know))"
    r"|(?:shall|should|can|may) (?:I|we)|anything else|does (?:this|that)|make sense|sounds? good|(?:can|could) you (?:please|send|check|tell|share|help))\b"
)
_SMALL_TALK = (
    r"(?i)^(?:how (?:are|have|is|was|has) (?:you|it|things|everything|life|your (?:day|week\w*|morning|night))\b|what is (?:up|new)"
    r"|what (?:are you|have you been) (?:doing|up to)(?: now| right now)?$|are you (?:there|ok|okay|sure|ready|around|here|home|awake|busy)$|where are you$)"
)
_NO_ANSWER = (
    r"(?i)^(?:ok(?:ay)?|maybe|hmm+|not sure|no idea|I do not know|nothing|not much|why|cool|nice|great|good|awesome|same|wow"
    r"|sounds \w+|got it|one sec\w*|hold on|brb|later|no comment|you|so)?$"
)
_TIME = (
    rf"(?i)^(?:{PREPOSITION} |today|tonight|tomorrow|yesterday|next |last |this |every |soon|never|now|here|there|home"
    r"|abroad|downtown|remote|online|(?:right|just|back|early|late) )|\bago$"
)
_THING = r"(?:[\w-]+(?:'s)? ){0,3}?[\w-]+"
_PREDICATE = rf"(?:an? .+|{PREPOSITION} .+|still .+|[a-z]+ing(?: .+)?|{PAST_VERB}(?: .+)?|allergic .+)"

# The question, with "you" already turned into "I", then " = " and the answer. The first pattern that fits is used.
# A preposition left at the end belongs to the answer, and `@` asks for one that suits a place or a time.
_OPEN_QUESTIONS = (
    (r"how old (?:am|are) (I|we) = (?:I am )?(\d+|[a-z-]+)(?: years?(?: old)?)?$", "${1} am ${2} years old"),
    (r"how old (is|are) (.+) = (?:\w+ (?:is|are) )?(\d+)$", "${2} ${1} ${3} years old"),
    (r"how (?:old|tall|big|far|much|long) (am|is|are|was) (.+) = (?:(?:he|she|it) is )?(.+)", "${2} ${1} ${3}"),
    (r"what do I do(?: for (?:a living|work))? = (an? .+)", "I am ${1}"),
    (r"what do I do(?: for (?:a living|work))? = ((?:\w+ )?[aeiou]\w+(?:er|or|ist|ian|ant|ect))$", "I work as an ${1}"),
    (r"what do I do(?: for (?:a living|work))? = ((?:\w+ )?(?:\w+(?:er|or|ist|ian|ant)|nurse|chef))$", "I work as a ${1}"),
    (r"what do I do(?: for (?:a living|work))? = (.+)", "My work is ${1}"),
    (r"what (?:do|did) I (?:like to )?do\b.*", ""),
    (r"how many (.+?) (do|did|have|will) (I|we) (\w+)(.*) = (?:just |only )?((?:about )?\w+)(?: \w+s)?$", "${3} ${2} ${4} ${6} ${1}${5}"),
    (r"how long (have|has) (I|we|my \w+) (.+) = (since .+)", "${2} ${1} ${3} ${4}"),
    (r"how long (have|has) (I|we|my \w+) (.+?)(?: for)? = (?:for )?(.+)", "${2} ${1} ${3} for ${4}"),
    (r"how often (do|does) (I|we|my \w+) (.+) = (.+)", "${2} ${1} ${3} ${4}"),
    (rf"(?:where|when|what (?:time|day|date)) ({AUXILIARY}) (I|we|he|she|my {RELATION}) (.*\b(?:from|to|at|in)) = (?:from |to |at |in )?(.+)", "${2} ${1} ${3} ${4}"),
    (rf"where ({AUXILIARY}) (I|we|he|she|my {RELATION}) (.*\b(?:go|going|move|moving|moved|travel|travel+ing|flying|headed))\b(.*) = (?:to )?(.+)", "${2} ${1} ${3} to ${5}${4}"),
    (rf"where ({AUXILIARY}) (I|we|he|she|my {RELATION}) (.*\b(?:work|working|study|studying))\b(.*) = (?:at )?(?-i:(\p{{Lu}}.*|an? .+|the .+))", "${2} ${1} ${3} at ${5}${4}"),
    (rf"(?:where|when|what (?:time|day|date)) ({AUXILIARY}) (I|we|he|she|my {RELATION}) (.+) = (.+)", "${2} ${1} ${3} @${4}"),
    (rf"(?:where|when|what (?:time|day|date)) (do|does|did|will) ({_THING}) (\w+) = (.+)", "${2} ${1} ${3} @${4}"),
    (rf"(?:where|when|what (?:time|day|date)) (is|are|was|were) (.+?)( due| held| happening| scheduled| born)? = (?:it is )?(.+)", "${2} ${1}${3} @${4}"),
    (rf"(?:what|who) (is|are|was) (.+) (called|named|allergic to) = (?:it is )?(.+)", "${2} ${1} ${3} ${4}"),
    (rf"(?:what|which|who)(?: colou?r| breed| size)? (is|are|was|were) ((?:my|our|the|his|her) .+) = (?:(?:it|that) (?:is|was) )?(.+)", "${2} ${1} ${3}"),
    (rf"(?:what|which|who)(?: [\w ]+?)? ({AUXILIARY}) (I|we|he|she|my {RELATION}) (.*\b{PREPOSITION}) = (?:{PREPOSITION} )?(.+)", "${2} ${1} ${3} ${4}"),
    (rf"(?:what|which|who|how much)(?: [\w ]+?)? ({AUXILIARY}) (I|we|he|she|my {RELATION}) ({ADVERBS}(?:been |(?:want|like|plan|going|planning|decide) to )?\w+)((?: {PREPOSITION} .+| most| best| now| (?:last|this|next) \w+| today| yesterday)?) = (.+)", "${2} ${1} ${3} ${5}${4}"),
    (r"who ((?:is|was|will be) [a-z]+ing .+|[a-z]+(?:s|ed) .+) = (?-i:(\p{Lu}\w+(?: \p{Lu}\w+)?|[Mm]y \w+))(?: is| does| did)?$", "${2} ${1}"),
)  # fmt: skip
_CLOSED_QUESTIONS = (
    (rf"({AUXILIARY}) (I|we|he|she|they|my {RELATION}|(?-i:\p{{Lu}}\w+)) (.+)", "${2} ${1} ~${3}"),
    (rf"(is|are|was|were|has|have) ((?:my|our|the) {_THING}) ({_PREDICATE})$", "${2} ${1} ~${3}"),
    (r"(is|are|was|were) ((?:my|our|the) [\w' -]+) (\w+)$", "${2} ${1} ~${3}"),
    (r"(does|did|do|will) ((?:my|our|the) \w+) (.+)", "${2} ${1} ~${3}"),
    (r"(?:any|got any|got) (.+)", "I do ~have ${1}"),
    (rf"I (am|have|{MODAL}) (.+)", "I ${1} ~${2}"),
)
_PREPOSITIONS = (
    (rf"@((?i:{CALENDAR_NAME} \d|\w+day\b|the \d|\d+(?:st|nd|rd|th)\b|\d+ {CALENDAR_NAME}))", "on ${1}"),
    (r"@(\d\d?(?::\d\d| ?[ap]m|$)|noon|midnight)", "at ${1}"),
    ("@", "in "),
)


def merge_replies(frame: pl.DataFrame) -> pl.DataFrame:
    """Rewrite the `claim` of each reply. `unmerged` marks a reply that fits no pattern, and `ask` one not worth keeping."""
    replies = frame.filter(pl.col("question").is_not_null() & pl.col("english"))
    if replies.is_empty():
        return frame.with_columns(unmerged=False, idle=False)
    asked, answer = pl.col("asked"), pl.col("answer")
    replies = replies.with_columns(
        asked=expand_contractions(shield(pl.col("question"))),
        answer=expand_contractions(shield(pl.col("said"))).str.strip_chars(" .!…"),
    )
    replies = strip_vocative(strip_vocative(replies, "answer"), "asked").with_columns(
        asked=_last_question(strip_padding(asked))
    )
    replies = replies.with_columns(
        idle=asked.str.contains(_OFFER) | asked.str.contains(_SMALL_TALK) | answer.str.contains(_NO_ANSWER),
        polar=answer.str.extract_groups(_POLAR),
        asked=_turned_around(asked),
        answer=strip_padding(answer),
    )
    replies = replies.with_columns(merged=pl.coalesce(_closed(), _open()))
    merged = _without_do(
        rewrite(pl.col("merged"), (r"^we am\b", "we are"), (r"\bI are\b", "I am"), (r"\bI were\b", "I was"))
    )
    replies = replies.select("row", "idle", merged=merged)
    return frame.join(replies, on="row", how="left", maintain_order="left").with_columns(
        claim=pl.coalesce("merged", "claim"),
        unmerged=pl.col("idle").is_not_null() & pl.col("merged").is_null(),
        idle=pl.col("idle").fill_null(False),
    )


def _last_question(text: pl.Expr) -> pl.Expr:
    """Without what leads up to it, or trails after it."""
    return rewrite(
        text,
        (rf"(?i)^.*(?:[,:;]| -) (?:and |but |so )?((?:{WH_WORD}|{AUXILIARY}) )", "${1}"),
        (r"(?i)^so |(?:,? (?:again|then|exactly|by any chance|yet|too|anyway|these days))?[?!. ]*$", ""),
    )


def _turned_around(question: pl.Expr) -> pl.Expr:
    """The question as the one who answers would put it: "you" is now "I", and "me" is now "you"."""
    return rewrite(
        question,
        (r"(?i)\b(I|me|my)\b", "\t${1}"),
        (r"(?i)\byou (?:guys|all|two|both)\b", "we"),
        (rf"(?i)\b({PREPOSITION}|makes?|made|helps?|inspired?s?|got) you\b", "${1} me"),
        (r"(?i)\byourself\b", "myself"),
        (r"(?i)\byour\b", "my"),
        (r"(?i)\byou\b", "I"),
        (r"(?i)\tmy", "your"),
        (r"(?i)\t(?:I|me)", "you"),
        (r"(?i)\bare I\b", "am I"),
    )


def _first_fit(text: pl.Expr, templates: tuple[tuple[str, str], ...]) -> pl.Expr:
    fitted = [(rf"(?i)^{pattern}", replacement) for pattern, replacement in templates]
    first = rewrite(text, *((pattern, f"\n{replacement}") for pattern, replacement in fitted))
    return first.str.extract(r"^\n(.+)")


def _closed() -> pl.Expr:
    """The answer to a yes-or-no question. `~` marks the place for "not"."""
    polar = pl.col("polar").struct
    no = polar["no"].str.to_lowercase()
    statement = _first_fit(pl.col("asked"), _CLOSED_QUESTIONS).str.replace(
        r"^(\S+(?: \S+)*? )([A-Z])([a-z]+ ~)", "${1}${2}${3}"
    )
    statement = (
        statement.str.replace(r"\w+ ~.*", "")
        + statement.str.extract(r"(\w+) ~").str.to_lowercase()
        + statement.str.extract(r"( ~.*)")
    )
    denied = rewrite(statement, ("~ever ", "never "), ("~still ", "no longer "), ("~", "not "), ("can not", "cannot"))
    denied = denied + pl.when(no.str.contains("yet")).then(pl.lit(" yet")).when(no.str.contains("anymore|longer")).then(
        pl.lit(" anymore")
    ).otherwise(pl.lit(""))
    affirmed = rewrite(statement, (r"~(?:ever )?", ""), (r"\bany ", ""), (r"\banything\b", "something"))
    more = pl.concat_str(polar["run_on"], polar["more"], ignore_nulls=True).str.replace(
        r"(?i)^(?:please|thanks|thank you|sadly|lol)$", ""
    )
    detail = pl.when(more == "").then(more).when(more.str.contains(_TIME)).then(" " + more).otherwise(" (" + more + ")")
    return (
        pl.when(pl.col("asked").str.contains(" or ") & no.is_null())
        .then(None)
        .when(no.is_not_null())
        .then(denied + pl.when(more == "").then(more).otherwise(" (" + more + ")"))
        .when(polar["yes"].is_not_null())
        .then(affirmed + detail)
    )


def _open() -> pl.Expr:
    """The answer to a question that asks what, where, when, who or how."""
    answer = pl.col("answer")
    lowered = (
        pl.when(answer.str.contains(rf"(?i)^(?:an?|my|about|two|three|\w+ing)\b|^(?:The|One) [a-z]|{_TIME}"))
        .then(uncapitalised(answer))
        .otherwise(answer)
    )
    choice = pl.col("asked").str.replace(r"(?i)^(do|would) I (prefer|use|like|want|drink) .+ or .+", "what ${1} I ${2}")
    merged = _first_fit(choice + " = " + lowered, _OPEN_QUESTIONS)
    merged = pl.when(answer.str.contains(_TIME)).then(merged.str.replace(" @", " ")).otherwise(merged)
    is_clause = answer.str.contains(
        rf"(?i)^(?:{_YES}|{_NO}|not|none|because)\b|^(?:[a-z]+ ){{1,3}}(?:is|are|was|were) "
    ) & ~answer.str.contains(r"(?i)^(?:he|she|it) (?:is|was) ")
    return pl.when(~is_clause & pl.col("polar").struct["yes"].is_null()).then(rewrite(merged, *_PREPOSITIONS))


def _without_do(statement: pl.Expr) -> pl.Expr:
    """Fold the "do" of a question into its verb: "I did move" becomes "I moved"."""
    parts = statement.str.extract_groups(
        rf"^(?P<subject>.+?) (?P<do>do|does|did) (?P<adverbs>{ADVERBS})(?P<verb>[a-z]+)(?P<rest>.*)"
    ).struct
    verb = (
        pl.when(parts["do"] == "did")
        .then(inflect(parts["verb"], "past"))
        .when(parts["do"] == "does")
        .then(inflect(parts["verb"], "third"))
        .otherwise(inflect(parts["verb"], "base"))
    )
    return pl.coalesce(parts["subject"] + " " + parts["adverbs"] + verb + parts["rest"], statement)

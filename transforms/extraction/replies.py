"""A question and its short reply into one statement: "Where do you live?" and "Porto" give "I live in Porto"."""

import polars as pl

from memsift.transforms.extraction.cleaning import expand_contractions, shield, strip_padding, strip_vocative
from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    CALENDAR_NAME,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    WH_WORD,
    content_words,
    inflect,
    opens_with_name,
    rewrite,
    uncapitalised,
)

_YES = r"(?:yes+|yeah?|yep|yup|ya|sure(?: thing)?|of course|absolutely|definitely|totally|indeed|correct|uh[ -]?huh)"
_NO = r"(?:no+|nope|nah|not really|not at all|not yet|never|not anymore|no longer)"
_ECHO = rf"(?:I|we|he|she|it|they) {ADVERBS}{AUXILIARY}"
_POLAR = (
    r"(?i)^(?:(?:oh|um|well|haha|sadly|unfortunately),? )?"
    rf"(?:(?P<no>{_NO}(?:,? {_ECHO}(?: not)?)?|{_ECHO} not)|(?P<yes>{_YES}(?:,? {_ECHO})?|{_ECHO}))"
    r"(?:$|[,!.]+ ?| - | (?P<run_on>since|for|in|at|every|last|next)\b)(?P<more>.*)"
)
_HOW_OFTEN = r"(?:sometimes|often|always|occasionally|rarely|once|twice|\w+ times|every|since|only (?:on|at|in))\b"
_OFFER = (
    r"(?i)\b(?:(?:would|do) you (?:like|want|need) (?:me|any|more|further|(?:some )?help|additional"
    r"|to (?:proceed|explore|discuss|dive|continue|go over|see|know))|(?:shall|should|can|may) (?:I|we)|anything else"
    r"|(?:any|some) (?:advice|tips|pointers|suggestions|ideas)|does (?:this|that)|make sense|sounds? good"
    r"|(?:can|could) you (?:please|send|check|tell|share|help|give|pass))\b"
)
_SMALL_TALK = (
    r"(?i)^(?:how (?:are|have|is|was|has) (?:you|it|things|everything|life|your (?:day|week\w*|morning|night))\b"
    r"|what is (?:up|new)|what (?:are you|have you been) (?:doing|up to)(?: now| right now)?$|where are you$"
    r"|did you (?:see|get|read|hear) (?:my|this|that|it)\b"
    r"|are you (?:there|ok|okay|sure|ready|around|here|home|awake|busy)$)"
)
_NO_ANSWER = (
    r"(?i)^(?:ok(?:ay)?|hmm+|not sure|no idea|I do not know|nothing|not much|why|cool|nice|great|good|awesome|same"
    r"|sounds \w+|got it|one sec\w*|hold on|brb|later|no comment|you|so)?$"
)
_ADVERBIAL = (
    rf"(?i)^(?:{PREPOSITION} |{_HOW_OFTEN}|today|tonight|tomorrow|yesterday|next |last |this |soon|never|now|here|there"
    r"|home|abroad|downtown|remote|online|(?:right|just|back|early|late) )|\bago$"
)
_CLAUSE = rf"(?i)^(?:{_YES}|{_NO}|not|none|because|maybe|sounds)\b|^(?:[a-z]+ ){{2,3}}(?:is|are|was|were) "
_NOT_YES_OR_NO = rf"(?i)^{WH_WORD}\b| or |\b(?:any|it|that|this|them)\b"  # a bare "yes" settles nothing here
_TO_ANYONE = r"(?i)^(?:\w+ )?any(?:one|body| (?:objections|questions|thoughts|takers))\b"
_ASKS_FOR_NAME = r"^(?:who|where)\b|\b(?:name|called|named|city|town|country|company|team|band|brand|book|film|movie)\b"

_WHO = rf"(I|we|he|she|they|my {RELATION})"
_ASKS = rf"({AUXILIARY}) {_WHO}"
_BE = r"(am|is|are|was|were)"
_WHEN_OR_WHERE = r"(?:where|when|what (?:time|day|date))"
_WHAT = r"(?:what|which|who|how much)(?: [\w ]+?)?"
_THING = r"(?:[\w-]+(?:'s)? ){0,3}?[\w-]+"
_JOB = r"what do I do(?: for (?:a living|work))?"
_VERB_GROUP = rf"{ADVERBS}(?:been |(?:want|like|plan|going|planning|decide) to )?\w+"
_TRAILER = rf"(?: {PREPOSITION} .+| most| best| now| (?:last|this|next) \w+| today| yesterday)?"

# The question, with "you" already turned into "I", then " = " and the answer. The first pattern that fits is used.
# `@` asks for the preposition that suits a place or a time, and an empty result leaves the pair to be quoted.
_OPEN_QUESTIONS = (
    (rf"how old {_BE} (.+) = (?:\w+ (?:am|is|are) )?(\d+|[a-z-]+)(?: years?(?: old)?)?$", "$2 $1 $3 years old"),
    (rf"how {_BE} (I|(?:my|the) {_THING}) (doing|going|feeling) = (.+)", "$2 $1 $3 $4"),
    (rf"how (?:old |tall |big |far |much |long )?{_BE} (I|(?:my|the) {_THING}) = (?:it (?:is|was) )?(.+)", "$2 $1 $3"),
    (rf"{_JOB} = (an? .+)", "I am $1"),
    (rf"{_JOB} = ((?:\w+ )?(?:\w+(?:er|or|ist|ian|ant|ect)|nurse|chef))$", "I work as a $1"),
    (rf"{_JOB} = (.+)", "My work is $1"),
    (rf"what (?:do|did) I (?:like to )?do\b.*|\w+ {AUXILIARY} you\b.*", ""),
    (rf"how many (.+?) {_ASKS} (\w+)(.*) = (?:just |only )?((?:about )?\w+)(?: \w+s)?$", "$3 $2 $4 $6 $1$5"),
    (rf"how long {_ASKS} (.+) = (since .+)", "$2 $1 $3 $4"),
    (rf"how long {_ASKS} (.+?)(?: for)? = (?:for )?(.+)", "$2 $1 $3 for $4"),
    (rf"how often {_ASKS} (.+) = (.+)", "$2 $1 $3 $4"),
    (rf"how {_ASKS} (.+) = ({PREPOSITION} .+)", "$2 $1 $3 $4"),
    (rf"why {_ASKS} (.+) = ((?:to|for) .+)", "$2 $1 $3 $4"),
    (rf"(?:{_WHEN_OR_WHERE}|{_WHAT}) {_ASKS} (.*\b{PREPOSITION}) = (?:{PREPOSITION} )?(.+)", "$2 $1 $3 $4"),
    (rf"where {_ASKS} (.*\b(?:go|move|fly|travel+|head|mov)(?:ing|ed)?)\b(.*) = (?:to )?(.+)", "$2 $1 $3 to $5$4"),
    (rf"where {_ASKS} (.*\b(?:work|study)(?:ing)?)\b(.*) = (?-i:(\p{{Lu}}.*|an? .+|the .+))", "$2 $1 $3 at $5$4"),
    (rf"{_WHEN_OR_WHERE} {_ASKS} (.+) = (.+)", "$2 $1 $3 @$4"),
    (rf"{_WHEN_OR_WHERE} (do|does|did|will) ({_THING}) (\w+) = (.+)", "$2 $1 $3 @$4"),
    (rf"{_WHEN_OR_WHERE} {_BE} (.+?)( due| held| happening| scheduled| born)? = (?:it is )?(.+)", "$2 $1$3 @$4"),
    (rf"(?:what|who) {_BE} (.+) (called|named|allergic to) = (?:it is )?(.+)", "$2 $1 $3 $4"),
    (rf"{_WHAT} {_BE} ((?:my|our|the|his|her) .+) = (?:(?:it|that|he|she) (?:is|was) )?(.+)", "$2 $1 $3"),
    (rf"{_WHAT} {_ASKS} ({_VERB_GROUP})({_TRAILER}) = (.+)", "$2 $1 $3 $5$4"),
    (r"who ((?:is|will be) \w+ing .+|\w+(?:s|ed) .+) = (?-i:(\p{Lu}\w+(?: \p{Lu}\w+)?|[Mm]y \w+))$", "$2 $1"),
    (r"(?:do|would) I (prefer|use|like|want|drink) .+ or .+ = (.+)", "I $1 $2"),
    (r"(?:do I have )?(?:any )?(?:food )?allergies = (?:just |only )?(.+)", "I am allergic to $1"),
    (r"(?:do I have (?:any )?|any )(\w+) = (\d+|two|three|four|five)$", "I have $2 $1"),
    (r"(?:do I have (?:any )?|any )\w+ = ((?:an?|\d+|one|two|three|four|five) .+)", "I have $1"),
)
_PREDICATE = rf"(?:an? .+|{PREPOSITION} .+|still .+|[a-z]+ing(?: .+)?|{PAST_VERB}(?: .+)?|allergic .+)"
# `~` marks the place for "not".
_CLOSED_QUESTIONS = (
    (rf"({AUXILIARY}) (I|we|he|she|my {RELATION}|(?-i:\p{{Lu}}\w+)) (.+)", "$2 $1 ~$3"),
    (rf"(is|are|was|were|has|have) ((?:my|our|the) {_THING}) ({_PREDICATE})$", "$2 $1 ~$3"),
    (rf"{_BE} ((?:my|our|the) [\w' -]+) (\w+)$", "$2 $1 ~$3"),
    (r"(does|did|do|will) ((?:my|our|the) \w+) (.+)", "$2 $1 ~$3"),
    (r"(?:got any|got|any) (.+)", "I do ~have $1"),
    (rf"I ({AUXILIARY}) (.+)", "I $1 ~$2"),
    (r"I ([a-z]+[^d]\b.*)", "I do ~$1"),
)
_AFFIRMED = ((r"~(?:ever )?", ""), (r"\bany ", ""), (r"\banything\b", "something"), (r"\bhave got\b", "have"))
_DENIED = (("~ever ", "never "), ("~still ", "no longer "), ("~", "not "), ("can not", "cannot"))
_TIDIED = (
    (rf"@((?i:{CALENDAR_NAME} \d|\w+day\b|the \d|\d+(?:st|nd|rd|th)\b|\d+ {CALENDAR_NAME}))", "on $1"),
    (r"@(\d\d?(?::\d\d| ?[ap]m|$)|noon|midnight)", "at $1"),
    (" @", " in "),
    (r" as a ([aeiou])", " as an $1"),
)


def merge_replies(frame: pl.DataFrame) -> pl.DataFrame:
    """Rewrite the `claim` of each reply, or mark it `unmerged` and put its question in `aside`.

    `idle` marks a reply of no lasting use, such as one to "How are you?".
    """
    replies = frame.filter(pl.col("question").is_not_null() & pl.col("english"))
    if replies.is_empty():  # saves compiling the templates
        return frame.with_columns(unmerged=False, idle=False)
    asked, answer = pl.col("asked"), pl.col("answer")
    replies = replies.with_columns(
        asked=expand_contractions(shield(pl.col("question"))),
        answer=expand_contractions(shield(pl.col("said"))).str.strip_chars(" .!…"),
    )
    replies = strip_vocative(strip_vocative(replies, "answer"), "asked")
    replies = replies.with_columns(put=strip_padding(asked), answered=answer)
    replies = replies.with_columns(asked=_bare_question(pl.col("put"))).with_columns(
        idle=asked.str.contains(f"{_OFFER}|{_SMALL_TALK}") | answer.str.contains(_NO_ANSWER),
        polar=answer.str.replace(f"(?i)^(?:{_HOW_OFTEN}|love (?:it|them)$)", "yes, $0").str.extract_groups(_POLAR),
        asked=_turned_around(asked),
        answer=strip_padding(answer).str.replace(r",? I (?:think|guess|believe)$", " (probably)"),
    )
    replies = replies.with_columns(
        answer=pl.when(asked.str.contains(_ASKS_FOR_NAME) & ~answer.str.contains(rf"^(?:An?|My) |{_ADVERBIAL}"))
        .then(answer)
        .otherwise(uncapitalised(answer)),
        statement=_first_fit(asked, _CLOSED_QUESTIONS),
    )
    replies = _fold_do(replies.with_columns(merged=pl.coalesce(_closed(), _open())))
    unmerged = pl.col("merged").is_null()
    replies = replies.select(
        "row", "merged", "put", "answered", unmerged=unmerged, idle=pl.col("idle") | (unmerged & ~_worth_quoting())
    )
    return frame.join(replies, on="row", how="left", maintain_order="left").with_columns(
        pl.col("idle", "unmerged").fill_null(False),
        claim=pl.coalesce("merged", pl.when("unmerged").then("answered"), "claim"),
        aside=pl.when("unmerged").then("put").otherwise("aside"),
    )


def _worth_quoting() -> pl.Expr:
    """Whether a question and a reply that fit no template tell anything when they are read side by side."""
    question, answer = pl.col("put"), pl.col("answer")
    subject = content_words(question) > 0
    personal = question.str.contains(r"(?i)\byour?\b")
    yes_or_no = pl.col("answered").str.contains(rf"(?i)^(?:{_YES}|{_NO})\b")
    names = answer.str.contains(r"\w \p{Lu}\p{Ll}") | opens_with_name(answer)
    return (
        pl.when(yes_or_no & (content_words(answer.str.replace(f"(?i)^{_NO}", "")) == 0))
        .then(personal & subject & ~question.str.contains(_NOT_YES_OR_NO))
        .when(yes_or_no)
        .then((personal & subject) | (content_words(question) > 1) & (content_words(answer) > 1))
        .otherwise(names | (subject & (content_words(answer) > 0) & ~question.str.contains(_TO_ANYONE)))
    )


def _bare_question(text: pl.Expr) -> pl.Expr:
    """Without what leads up to it or trails after it, and starting in lower case."""
    text = rewrite(
        text,
        (rf"(?i)^.*(?:[,:;]| -) (?:and |but |so )?((?:{WH_WORD}|{AUXILIARY}) )", "$1"),
        (r"(?i)^so |(?:,? (?:again|then|exactly|by any chance|yet|too|anyway|these days))?[?!. ]*$", ""),
    )
    return uncapitalised(text)


def _turned_around(question: pl.Expr) -> pl.Expr:
    """The question as the one who answers would put it: "you" is now "I", and "me" is now "you"."""
    return rewrite(
        question,
        (r"(?i)\b(?:I|me|my)\b", "\t$0"),
        (r"(?i)\byou (?:guys|all|two|both)\b", "we"),
        (r"(?i)\b(fe(?:el|lt) like|since|after|before|until|as) you (\w)", "$1 I $2"),
        (rf"(?i)\b({PREPOSITION}|makes?|made|helps?|inspired?s?|got) you\b", "$1 me"),
        (r"(?i)\byour(self)?\b", "my$1"),
        (r"(?i)\byou\b", "I"),
        (r"(?i)\tmy", "your"),
        (r"(?i)\t(?:I|me)", "you"),
        (r"\bare I\b", "am I"),
        (r"\bI are\b", "I am"),
        (r"\bwere I\b", "was I"),
    )


def _first_fit(text: pl.Expr, templates: tuple[tuple[str, str], ...]) -> pl.Expr:
    """The result of the first template that matches, or null. A leading line break keeps later ones off a result."""
    return rewrite(text, *((f"(?i)^{pattern}", f"\n{result}") for pattern, result in templates)).str.extract(r"^\n(.+)")


def _closed() -> pl.Expr:
    """The answer to a yes-or-no question."""
    polar, statement = pl.col("polar").struct, pl.col("statement")
    more = pl.concat_str(polar["run_on"], polar["more"], ignore_nulls=True)
    more = uncapitalised(more).str.replace(
        r"^(?:please|thanks|thank you|\w+(?:ful|nate|ite|ute|tal|sad)ly|sadly|for sure|of course|lol|love \w+)$", ""
    )
    aside = " (" + more.replace("", None) + ")"
    until_now = " " + polar["no"].str.extract("(?i)(yet|anymore|longer)").replace("longer", "anymore")
    detail = pl.when(more.str.contains(_ADVERBIAL)).then(" " + more).otherwise(aside)
    return (
        pl.when(statement.is_null())
        .then(None)
        .when(polar["no"].is_not_null())
        .then(pl.concat_str(rewrite(statement, *_DENIED), until_now, aside, ignore_nulls=True))
        .when(polar["yes"].is_not_null() & ~pl.col("asked").str.contains(" or "))
        .then(pl.concat_str(rewrite(statement, *_AFFIRMED), detail, ignore_nulls=True))
    )


def _open() -> pl.Expr:
    """The answer to a question that asks what, where, when, who or how."""
    answer = pl.col("answer")
    merged = _first_fit(pl.col("asked") + " = " + answer, _OPEN_QUESTIONS)
    placed = merged.str.replace(
        " @", pl.when(answer.str.contains(_ADVERBIAL)).then(pl.lit(" ")).otherwise(pl.lit(" @"))
    )
    return pl.when(~answer.str.contains(_CLAUSE) & (answer != "")).then(rewrite(placed, *_TIDIED))


def _fold_do(replies: pl.DataFrame) -> pl.DataFrame:
    """Fold the "do" of a question into its verb: "I did move" becomes "I moved"."""
    pattern = rf"^(?P<subject>.+? )(?P<do>do|does|did) (?P<adverbs>{ADVERBS})(?P<verb>[a-z]+)(?P<rest>.*)"
    parts = pl.col("parts").struct
    forms = {"do": "base", "does": "third", "did": "past"}
    verb = pl.coalesce(pl.when(parts["do"] == do).then(inflect(parts["verb"], form)) for do, form in forms.items())
    return replies.with_columns(parts=pl.col("merged").str.extract_groups(pattern)).with_columns(
        merged=pl.coalesce(parts["subject"] + parts["adverbs"] + verb + parts["rest"], "merged")
    )

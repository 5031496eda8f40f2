"""Questions and requests are no memories, but the facts that come with them are."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERBS,
    AUXILIARY,
    COMMON_VERB,
    DETERMINER,
    FINITE_VERB,
    FIRST_PERSON,
    MODAL,
    PARTICULAR,
    PAST_VERB,
    PLAIN_VERB,
    RELATION,
    WH_WORD,
    content_words,
    inflect,
    rewrite,
    uncapitalised,
)

_SHORTEST_PRESUMING_QUESTION = 70  # characters; "Book my flight to Rome" is only a request
_NAME_OR_FIGURE = r"\d|[\w,] [\"(]?\p{Lu}\p{Ll}"  # "my API key" holds neither

_INVERTED = (
    rf"(?:(?:{MODAL}|do|did|are|were|have)(?: not)? you|(?:{MODAL}|am|do) (?:I|we)|(?:is|are|was) there"
    rf"|(?:is|does|did|{MODAL})(?: not)? (?:it|that|this|he|she|they|anyone|someone|your)"
    r"|are (?:these|those|they|we)|is \S+ your)\b"
)
_QUESTION = (
    rf"(?:{_INVERTED}|{WH_WORD} (?:\w+ ){{0,4}}?{_INVERTED}|(?:and )?you\?|wbu\b|hbu\b"
    rf"|(?:what|how|where) (?:{MODAL}|do|does|did|is|are|about|if|else)\b"
    rf"|^I (?:(?:was|am) (?:just )?wondering|wonder) (?:whether|{WH_WORD})\b|^I have an? (?:quick )?question\b"
    r"|(?:what|who) (?:\w+ )?(?:made|makes|got|drew|draws|led|brings|brought|inspire[sd]|motivate[sd]) you\b"
    r"|any (?:\w+ )?(?:tips|ideas?|advice|suggestions|thoughts|recommendations)\b)"
)
_ORDER = (
    r"(?:(?:find|give|show|tell|help|send|make|write|get|book|teach|walk) me (?:an?|some|the|how|what|with|through|\d+"
    r"|find|plan|write|pick|choose|understand|figure)\b|(?:suggest|recommend|explain|draft) (?:an?|some\w*|how|what)\b)"
)
_HELP = r"(?:help|advice|tips|feedback|guidance|input)"
_PRODUCT = (
    r"(?:recipe|poem|list|summary|example|script|function|idea|joke|regex|query|formula|template|slogan|caption|title"
    r"|outline|translation|synonym|explanation|snippet|suggestion|recommendation|rewrite|word for|name for)s?"
)
_REQUEST = (
    r"(?:please|let me know|let us|feel free|here is (?:my (?:current )?code|what I have)"
    rf"|I (?:need|want|would (?:like|love)) (?:you to|(?:some |your )?{_HELP}"
    rf"|(?:an?|some|\d+) (?:\w+ ){{0,2}}{_PRODUCT})"
    r"|I would (?:really )?appreciate (?:it if|some|any|your)|I (?:was|am) (?:hoping|wondering if) you)\b"
)
_IMPERATIVE = (
    rf"(?i)^(?:(?:just|now|always|never|do not|kindly) )*(?:{PLAIN_VERB}(?: |$)|be |act as |"
    rf"{COMMON_VERB} (?:{DETERMINER}|me|us|it|them|out|up|all|\d+)\b)"
)
_NOUN_OPENING = rf"(?i)^\w+ (?:\w+ )?(?:{AUXILIARY}|of)\b|^[^,]+ here,"
_JOINT = r"(?:(?:[,;:]| -|–|—|\.\.\.) ?(?:(?:and|but|so|or|also|now) )*| (?:and|but|so) )"
_ASK_STARTS = (
    rf"(?i){_JOINT}(?P<ask>{_QUESTION}|{_REQUEST})|(?:[,;:]| -|–|—|,? so) ?(?P<order>{_ORDER})"
    r"| (?P<bare>(?:can|could|do|(?:how|what) about|how are) you\b|(?:find|suggest|recommend) me )"
    rf"|,? (?:anyway|also|btw),? (?P<turn>{_QUESTION})"
)
_OWN_CLAUSE = (
    rf"(?:I|we|he|she) {ADVERBS}(?:am|is|are|was|have|had|do not|cannot|{PAST_VERB}|{COMMON_VERB})\b"
    rf"|(?:my|our) (?:[^\s,]+ ){{1,4}}?(?:is|are|was|has|have|{PAST_VERB}|{COMMON_VERB}s)\b"
)
_TELLING_RESUMES = (
    r"(?i)(?:,? (?:especially )?(?:considering|given|since|because|now that|seeing as|knowing|but)(?: that)?"
    rf"|[,;](?: and| as)?| -| the fact that) (?P<told>{_OWN_CLAUSE})"
    r"|(?P<asked>\b(?:you|today|tonight|there|doing|your \w+)) "
    r"(?P<run_on>(?:I (?:am|have|love|like|work)|mine is)\b[^?]*$)"
)
_FIRST_FRAME = (
    (r"(?i)^as (an? [^,]{3,60}(?:, [^,]+)?)$", "I am $1"),
    (r"(?i)^being ([^,]{3,60})$", "I am $1"),
    (r"(?i)^(?:since|because|given that|now that|considering(?: that)?) ((?:I|we|my|our) [^,]+)$", "$1"),
)
_EMPTY_LEAD = (
    rf"(?i)^(?:I (?:am|was) {ADVERBS}(?:curious|wondering|confused|not sure|stuck)|I (?:wonder|have a question)"
    r"|(?:if|when|once|before|after|for|in|with|between|speaking of|as for|given|considering|to|based on)\b[^,]*"
    r"(?:, \d+)?|\S+(?: \S+)?)$"
)
_STANDING_ORDER = (
    r"(?i)^(?:please )?(?:from now on|going forward|in future|always|stop using"
    r"|(?:never|do not ever) (?:use|call|suggest|send"
    r"|include|recommend|mention|give me|schedule|book|show|add|reply|answer|write))\b|^[^I]*\bfrom now on$"
    r"|^(?:please )?(?:do not|no|stop) [^,]+, I (?:hate|dislike|cannot stand|do not like) (?:it|them|that)$"
)
_NO_ORDER = rf"^\w+ (?:been|an?|the|so|good|great|nice|happy|here|{PAST_VERB}|\w+ing)\b|^(?:\S+ ){{1,3}}(?:I|we) "
_POLITELY = r"^(?i:please |can you |could you |you can |just )*"
_POINTING = r"^(?i:check out|(?:take a )?look at|here is|here are|here you go[,:]|(?:I )?thought I would share)"
# Requests in form that are statements in substance.
_TOLD_BY_ASKING = (
    (rf"{_POLITELY}(?i:remind me) to ([^?]+)\??$", "I need to $1"),
    (rf"{_POLITELY}(?i:remind me) (.{{1,25}}?) to ([^?]+)\??$", "I need to $2 $1"),
    (rf"{_POLITELY}(?i:remind me|remember) that ([^?]+)\??$", "$1"),
    (rf"{_POLITELY}(?i:call me) (\p{{Lu}}\w+)$", "I prefer to be called $1"),
    (r"(?i)^(?:note to self|to-?do):? (?:to )?(.+)", "I need to $1"),
    (rf"{_POINTING} ((?:an?|the|this|these|my|our|some|one|another|what) [^?:]+)$", "I shared $1"),
    (r"^I shared this ([aeiou])", "I shared an $1"),
    (r"^I shared this ", "I shared a "),
    (r"^I shared these ", "I shared some "),
)


def separate_asks(frame: pl.DataFrame) -> pl.DataFrame:
    """Cut each `claim` down to what it tells, and set `ask` to `question` or `request` where it tells nothing.

    `reported` is the verb for what can be kept only in the speaker's own words: a standing instruction, a proposal,
    advice that was asked for, or a question that takes particulars of the speaker's life for granted. When such a
    question follows a statement, it goes to `aside`.
    """
    claim = pl.col("claim")
    frame = _mark_openings(frame.with_columns(claim=rewrite(claim, *_TOLD_BY_ASKING)))
    frame = frame.join(_split_asks(frame), on="row", how="left", maintain_order="left")
    asks, told, asked = pl.col("asked").is_not_null(), pl.col("told"), pl.col("asked")
    presumes = (
        asked.str.contains(rf"(?i)\b(?:my|our) \w|\b(?:I|we|(?-i:\p{{Lu}}\w+)) {ADVERBS}(?:have|{PAST_VERB})\b")
        & asked.str.contains(_NAME_OR_FIGURE)
        & (asked.str.len_chars() >= _SHORTEST_PRESUMING_QUESTION)
    )
    frame = frame.with_columns(
        told=pl.coalesce(told, "I have a " + asked.str.extract(rf"(?i)\bmy (\d+[- ]\w+[- ]old {RELATION})\b")),
        presumes=presumes,
    )
    advice = (
        pl.col("request")
        & pl.col("answering")
        & ~claim.str.contains(rf"{FIRST_PERSON}|\?")
        & (content_words(claim) >= 4)
    )
    # A statement about oneself with a question mark on it: "So now I have two jobs and no car?"
    uptalk = ~pl.col("inquiry") & ~pl.col("request") & claim.str.contains(FIRST_PERSON)
    uptalk &= (claim.str.count_matches(" ") >= 7) & ~claim.str.contains(rf"\b(?:{MODAL}|need|{WH_WORD} (?:I|to))\b")
    reported = (
        pl.when(claim.str.contains(_STANDING_ORDER) & ~claim.str.contains(_NO_ORDER))
        .then(pl.lit("instructed"))
        .when(told.is_not_null() | ~asks)
        .then(None)
        .when(pl.col("presumes") | uptalk)
        .then(pl.lit("asked"))
        .when(advice | (claim.str.contains(r"(?i)^let us ") & claim.str.contains(PARTICULAR)))
        .then(pl.lit("suggested"))
    )
    frame = frame.with_columns(reported=reported)
    plain = asks & pl.col("reported").is_null()
    kind = pl.when("request").then(pl.lit("request")).otherwise(pl.lit("question"))
    return frame.with_columns(
        claim=pl.when(plain).then(pl.coalesce(told, claim)).otherwise(claim),
        ask=pl.when(plain & told.is_null()).then(kind),
        aside=pl.when(plain & told.is_not_null() & pl.col("presumes")).then(asked),
    )


def _mark_openings(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `request` and `inquiry`, by how the sentence opens."""
    claim = pl.col("claim")
    inquiry = claim.str.contains(rf"(?i)^(?:{_QUESTION}|(?:{WH_WORD}|{AUXILIARY})\b[^,]*\?)")
    any_verb = inflect(uncapitalised(claim).str.extract(rf"^([a-z]+) (?:and \w+ )?(?:{DETERMINER}|with|in) "), "third")
    order = (claim.str.contains(_IMPERATIVE) & ~claim.str.contains(_NOUN_OPENING)) | (
        any_verb.is_not_null() & ~claim.str.contains(rf"{FINITE_VERB}|{FIRST_PERSON}")
    )
    polite = claim.str.contains(rf"(?i)^(?:{_REQUEST}|(?:can|could|would|will) you\b)")
    return frame.with_columns(inquiry=inquiry).with_columns(request=polite | (order & ~pl.col("inquiry")))


def _split_asks(frame: pl.DataFrame) -> pl.DataFrame:
    """For each row that asks anything: the clauses that it has `told`, and the longest that it has `asked`."""
    claim, clause, asking = pl.col("claim"), pl.col("clause"), pl.col("asking")
    opening = pl.when(pl.col("request") | pl.col("inquiry")).then(pl.lit("\t")).otherwise(pl.lit(""))
    marked = opening + claim.str.replace_all(_ASK_STARTS, "\n\t${ask}${order}${bare}${turn}")
    # "I have two cats, any siblings?" asks in its last clause, whatever the words.
    by_mark_alone = rewrite(
        claim, (rf"^(.*{FIRST_PERSON}.*?){_JOINT}([^,;]*\?)$", "${1}\n\t$2"), (r"^[^\n]*\?$", "\t$0")
    )
    clauses = (
        frame.select("row", "claim", clause=marked)
        .filter(clause.str.contains("\t", literal=True) | claim.str.ends_with("?"))
        .select(
            "row",
            clause=pl.when(clause.str.contains("\t", literal=True))
            .then(clause)
            .otherwise(by_mark_alone)
            .str.split("\n"),
        )
        .explode("clause")
    )
    resumed = pl.when(clause.str.starts_with("\t")).then(
        clause.str.replace(_TELLING_RESUMES, "${asked}\n${told}${run_on}")
    )
    clauses = (
        clauses.with_columns(clause=resumed.otherwise(clause).str.split("\n"))
        .explode("clause")
        .with_columns(asking=clause.str.starts_with("\t"), clause=clause.str.strip_prefix("\t"))
        .with_columns(told=pl.when(~asking).then(rewrite(clause, *_FIRST_FRAME, (r"[?!.]+$", ""))))
        .with_columns(told=pl.when(~pl.col("told").str.contains(_EMPTY_LEAD)).then("told"))
    )
    return clauses.group_by("row").agg(
        told=pl.col("told").str.join(", and ").replace("", None),
        asked=clause.sort_by(asking * clause.str.len_chars(), maintain_order=True).last(),
    )

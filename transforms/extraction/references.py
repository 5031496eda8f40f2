"""What "she", "it" and "they" stand for. Where no one referent is clear, the topic at hand is named instead."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERB,
    ADVERBS,
    AUXILIARY,
    CALENDAR_NAME,
    COMMON_VERB,
    DETERMINER,
    MAN,
    PARTICULAR,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    SUBORDINATOR,
    WH_WORD,
    WOMAN,
    gerund,
    is_common_word,
    rewrite,
    uncapitalised,
)

_REACH = 3  # how many sentences back a referent may lie
_NAME = r"\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?"
_KIN = rf"(?i:my|your|our|an?) (?:(?:little|big|older|younger|new|old|best|good|oldest|youngest|close) )?{RELATION}\b"
_MENTION = rf"{_KIN}(?:,? (?:is )?(?:named |called )?{_NAME})?|(?:\b(?i:in|at|to|from|on|of|the|an?|near) )?\b{_NAME}(?: is {_KIN})?"
_PERSONAL = r"\b(?i:he|she|him|his|her)\b"
_POSSESSIVE_HER = rf"\b(?i:her) (?:{PREPOSITION}|{DETERMINER}|{SUBORDINATOR}|{ADVERB}|{WH_WORD}|and|but|up|out|back|again|today|tomorrow|tonight|yesterday|last|next)\b"
_PHRASE_END = (
    rf"(?:[,;:(?]| - |[–—]| (?:{PREPOSITION}|{SUBORDINATOR}|{AUXILIARY}|{ADVERB}|{DETERMINER}|and|but|or|I|we|you|called|named"
    r"|yesterday|today|tomorrow|tonight|last|next|again|here|there|together|back|up|out)\b).*"
)
_CLAUSE_END = rf"(?:[,;:(?!]| - |[–—]| (?:{SUBORDINATOR}|and (?:I|it|we|they|{PAST_VERB})|but|I|we|last|next|this (?:week|month|year|morning)\w*|yesterday|today|tomorrow|recently|lately|a (?:few|couple|while)|\w+ \w+ ago)\b).*"
_OBJECT = rf"^(?:.{{0,25}}, )?(?:I|[Ww]e) (?:(?:{AUXILIARY}|{ADVERB}|been) )*\w+(?: (?:to|on|at|in|up|out|for))? (?P<article>an?|this|these|some|two|three|my new|the new) (?P<thing>.+)"
_VAGUE = r"\b(?:lot|bit|few|couple|while|time|way|blast|chance|look|kind|ton|bunch|day|week|month|year|weekend|morning|night|one|fan|thing)s?$"

# An "it" that stands for nothing, or for what the sentence itself goes on to say.
_EMPTY_IT = (
    rf"(?i)\bit (?:(?:{AUXILIARY}|{ADVERB}|been|be|not|feels?|felt|seems?) )+(?:(?:an? )?(?:[\w-]+ ){{1,2}}(?:for \w+ )?"
    r"(?:to [a-z]+|that|how|when|what|seeing|having|being|knowing|getting)\b|(?:rain|snow)ing|time\b|my birthday|a while)"
    r"|\b(?:made?k?e? it|take it easy|it (?:turns|turned) out|when it comes|(?:find|makes?) it \w+ to)\b"
)
_SAYS_THAT = r"(?:think|know|hope|guess|believe|feel|bet|agree|am sure|am glad)"
_OPENS_WITH_PRONOUN = rf"(?i)^(?:(?:I {_SAYS_THAT}|\w+ly,?) )?(?:it|they|he|she|his|her|their|its|these|those|that|this|both|such|one of them)\b"
_THIS_TIME = (
    r"(?i)^this (?:morning|afternoon|evening|week|weekend|month|year|summer|winter|spring|fall|past|time|\w+day)\b"
)
_POINTS_BACK = (
    r"(?i)\b(?:it|them|him|her|they|he|she|these|those)\b|\b(?:this|that|the other|another) one\b"
    rf"|\b(?:this|that|there|one)(?:$|[,;]| - | (?:{PREPOSITION}|and|but|too|last|next|yesterday|tomorrow)\b)"
)
_NOUN_PHRASE = rf"(?i:\b(?:an?|the|my|our|your|some|\d+) \w)|[\w,] \"?\p{{Lu}}\w|\b[a-z]{{3,}}[^su\W]s\b|^\w+ing\b|^\w+ (?:is|are|has|was)\b"


def resolve_references(frame: pl.DataFrame) -> pl.DataFrame:
    """Put referents in place of pronouns in `claim`. Add `dangling` where one is left, and then its `topic` if known."""
    frame = _resolve_things(_resolve_people(frame.with_columns(borrowed=pl.lit(None, pl.String))))
    return _name_topics(frame)


def _dangling(claim: pl.Expr) -> pl.Expr:
    """Whether a pronoun comes before anything in the sentence that it could stand for."""
    text = claim.str.replace_all(_EMPTY_IT, "_")
    opens = text.str.contains(_OPENS_WITH_PRONOUN) & ~text.str.contains(_THIS_TIME)
    before = text.str.extract(rf"^(.*?)(?:{_POINTS_BACK})")
    has_own_object = before.str.contains(_NOUN_PHRASE) | before.str.contains(r"\w (?:and|but|because|so)\b|\w[,;]| - ")
    return (opens | ~has_own_object).fill_null(False)


def _earlier(value: pl.Expr, passes: pl.Expr) -> pl.Expr:
    """The `value` of the nearest row before this one in its part, looking past rows for which `passes` holds."""
    nearest = pl.when(~passes).then(pl.struct(value.alias("value"), "part_id", "speaker", "speaker_name", "message_id"))
    return nearest.forward_fill(_REACH - 1).shift()


def _as_heard(found: pl.Expr) -> pl.Expr:
    """A phrase of an earlier row, from the side of this row's speaker."""
    phrase = found.struct["value"]
    theirs = phrase.str.replace_all(r"\b(?i:my|our)\b", "\t").str.replace_all(r"\b(?i:your)\b", "my")
    theirs = theirs.str.split("\t").list.join(found.struct["speaker_name"].fill_null("") + "'s")
    own = found.struct["speaker"] == pl.col("speaker")
    return pl.when(found.struct["part_id"] == pl.col("part_id")).then(pl.when(own).then(phrase).otherwise(theirs))


def _substitute(frame: pl.DataFrame, pattern: str, referent: pl.Expr) -> pl.DataFrame:
    """Replace the `pronoun` that `pattern` finds between `before` and `after`, where there is a referent."""
    parts = pl.col("claim").str.extract_groups(pattern).struct
    frame = frame.with_columns(resolved=parts["before"] + referent + parts["after"])
    return frame.with_columns(
        claim=pl.coalesce("resolved", "claim"),
        borrowed=pl.coalesce(
            "borrowed", pl.when(pl.col("resolved").is_not_null()).then(pl.col("found").struct["message_id"])
        ),
    )


def _resolve_people(frame: pl.DataFrame) -> pl.DataFrame:
    claim, mention = pl.col("claim"), pl.element()
    # The capital of a first word proves nothing, unless a verb follows as it follows a name.
    named_first = claim.str.contains(
        rf"^{_NAME} {ADVERBS}(?:is my|is our|and I|{PAST_VERB}|(?:said|say|work|live|like|love|want)s)\b"
    )
    frame = frame.with_columns(scanned=pl.when(named_first).then(claim).otherwise(uncapitalised(claim)))
    no_person = mention.str.contains(
        rf"^(?i:in|at|to|from|on|of|the|near) |^(?:An?|an?) \p{{Lu}}|^(?:{CALENDAR_NAME}|It|He|She|They|We|The|This|That)\b"
    )
    people = pl.col("scanned").str.extract_all(_MENTION).list.eval(mention.filter(~no_person))
    frame = frame.with_columns(people=people, pronoun=claim.str.extract(f"({_PERSONAL})").str.to_lowercase())
    person = rewrite(
        pl.col("people").list.first(),
        (rf"^({_NAME}) is .*", "${1}"),
        (r",? (?:is )?(?:named|called) |, ", " "),
        (r"^(?i:an?) ", "the "),
        ("^My", "my"),
        ("^Our", "our"),
    )
    lead = pl.col("scanned").str.replace(f"{_PERSONAL}.*", "")
    frame = frame.with_columns(
        introduces=lead.str.contains(pl.col("people").list.first(), literal=True).fill_null(False)
    )
    frame = frame.with_columns(
        found=_earlier(pl.when(pl.col("people").list.len() == 1).then(person), ~pl.col("introduces"))
    )
    frame = frame.with_columns(referent=_as_heard(pl.col("found")))
    referent, pronoun = pl.col("referent"), pl.col("pronoun")
    clash = (
        pl.when(pronoun.is_in(["she", "her"]))
        .then(referent.str.contains(rf"\b{MAN}\b"))
        .otherwise(referent.str.contains(rf"\b{WOMAN}\b"))
    )
    present = (
        pl.col("names").str.contains(" " + referent.str.to_lowercase(), literal=True) & pl.col("listener").is_not_null()
    )
    owns = (pronoun == "his") | (
        (pronoun == "her") & claim.str.contains(r"\b(?i:her) \w") & ~claim.str.contains(_POSSESSIVE_HER)
    )
    fitting = pl.when(~pl.col("introduces") & ~clash & ~present).then(
        pl.when(owns).then(referent + "'s").otherwise(referent)
    )
    return _substitute(frame, rf"^(?P<before>.*?){_PERSONAL}(?P<after>.*)", fitting)


def _resolve_things(frame: pl.DataFrame) -> pl.DataFrame:
    claim = pl.col("claim")
    found = claim.str.extract_groups(_OBJECT).struct
    frame = frame.with_columns(
        thing=found["thing"].str.replace(_PHRASE_END, ""),
        article=found["article"],
        beyond=found["thing"].str.extract(f"({_PHRASE_END})").fill_null(""),
        subject=claim.str.extract(
            rf"^((?i:my|our|the) (?:[\w'-]+ ){{0,2}}?[\w'-]+) (?:is|are|was|were|has|{PAST_VERB})\b"
        ),
        dangling=_dangling(claim),
    )
    thing = pl.col("thing")
    owner = pl.when(pl.col("article") == "my new").then(pl.lit("my new ")).otherwise(pl.lit("the "))
    alone = ~pl.col("beyond").str.contains(r"\b(?:of|an?|and|but|called|named)\b") & ~claim.str.contains(
        r"^I (?:am|was) an? "
    )
    subject = pl.when(
        ~pl.col("subject").str.contains(rf"\b{RELATION}$|favou?rite|name|goal|plan|dream|\b(?:and|I)\b")
    ).then(uncapitalised(pl.col("subject")))
    phrase = pl.coalesce(
        pl.when(alone & thing.str.contains(r"^[\w'-]+(?: [\w'-]+){0,3}$")).then(owner + thing), subject
    )
    phrase = pl.when(~phrase.str.contains(_VAGUE) & pl.col("ask").is_null()).then(phrase)
    opens_with_it = claim.str.contains(r"^(?i:it|they)\b")
    frame = frame.with_columns(found=_earlier(phrase, opens_with_it & pl.col("dangling")))
    own = pl.col("found").struct["speaker"] == pl.col("speaker")
    frame = frame.with_columns(referent=pl.when(own & pl.col("dangling")).then(_as_heard(pl.col("found"))))
    plural = pl.col("referent").str.contains(r"[^su]s$|people$|children$")
    # "It was a great day" says what the occasion was like, whatever was last named.
    occasion = claim.str.contains(rf"^(?i:it) (?:(?:{AUXILIARY}|been|such|{ADVERB}) )+(?:an?|like) ")
    frame = _substitute(
        frame, r"^(?P<before>(?:I (?:\w+ ){1,3})?)(?i:it)\b(?P<after>.*)", pl.when(~plural & ~occasion).then("referent")
    )
    return _substitute(
        frame, r"^(?P<before>(?:I (?:\w+ ){1,3})?)(?i:they|them)\b(?P<after>.*)", pl.when(plural).then("referent")
    )


def _name_topics(frame: pl.DataFrame) -> pl.DataFrame:
    claim = pl.col("claim")
    helpers = (
        rf"(?:(?:{AUXILIARY}|{ADVERB}|been|(?:had|have|got|going|want|wanted|decided|used|need|planning|trying) to) )*"
    )
    deed = claim.str.extract_groups(
        rf"^(?:.{{0,40}}?,? )??(?:I|[Ww]e) (?P<helpers>{helpers})(?P<verb>[a-z]+) (?P<rest>.+)"
    ).struct
    frame = frame.with_columns(
        dangling=_dangling(claim),
        verb=deed["verb"],
        rest=deed["rest"].str.replace(_CLAUSE_END, ""),
        helpers=deed["helpers"],
    )
    verb, rest = pl.col("verb"), pl.col("rest")
    bare = rest.str.replace(rf"^{PREPOSITION} ", "")
    about_object = (
        verb.str.contains(r"^(?:have|had|got|shared|love|loved|like|enjoy|enjoyed|started|prefer)$")
        | gerund(verb).is_null()
    )
    action = (
        pl.when(
            verb.str.contains(rf"^(?:{_SAYS_THAT}|not|never|thought|wish|appreciate)$")
            | pl.col("helpers").str.contains("never|cannot")
        )
        .then(None)
        .when(verb.str.contains(f"^{DETERMINER}$"))
        .then(verb + " " + rest)
        .when(about_object)
        .then(pl.when(gerund(verb).is_not_null() | (bare != rest)).then(bare))
        .otherwise(gerund(verb) + " " + rest)
    )
    subject = claim.str.extract(rf"^(.{{3,50}}?) {ADVERBS}(?:{AUXILIARY}|{COMMON_VERB}s|{PAST_VERB})\b")
    subject = pl.when(
        ~subject.str.contains(rf"(?i)^(?:there|here|{WH_WORD}|{SUBORDINATOR})\b|\b(?:I|we|you)\b|[,;]| - ")
    ).then(uncapitalised(subject))
    asked_about = claim.str.extract(r"\b((?:your|the) [^?]+)").str.replace(_PHRASE_END, "")
    topic = pl.when(pl.col("ask").is_not_null()).then(asked_about).otherwise(pl.coalesce(subject, action))
    usable = topic.str.contains(r"^\S+(?: \S+){0,8}$") & ~topic.str.contains(
        rf"{_POINTS_BACK}|\b(?:you|me|{PREPOSITION}|{DETERMINER}|{AUXILIARY})$|^(?i:thanks|that|this)\b"
    )
    frame = frame.with_columns(topic=pl.when(usable).then(topic))
    frame = frame.with_columns(
        found=_earlier(
            pl.col("topic"), pl.col("topic").is_null() & (pl.col("dangling") | ~claim.str.contains(r"^(?:\S+ ){5}"))
        )
    )
    return frame.with_columns(topic=pl.when("dangling").then(_as_heard(pl.col("found"))))

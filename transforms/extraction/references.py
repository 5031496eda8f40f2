"""What "she", "it" and "they" stand for. Only one clear referent is put in; else the row is `dangling`."""

import polars as pl

from memsift.transforms.extraction.grammar import (
    ADVERB,
    ADVERBS,
    AUXILIARY,
    CALENDAR_NAME,
    DETERMINER,
    FINITE_VERB,
    MAN,
    PARTICULAR,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    SUBORDINATOR,
    WH_WORD,
    WOMAN,
    content_words,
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
_OBJECT = rf"^(?:.{{0,25}}, )?(?:I|[Ww]e) (?:(?:{AUXILIARY}|{ADVERB}|been) )*\w+(?: (?:to|on|at|in|up|out|for))? (?P<article>an?|this|these|some|two|three|my new|the new) (?P<thing>.+)"
_VAGUE = r"\b(?:lot|bit|few|couple|while|time|way|blast|chance|look|kind|ton|bunch|day|week|month|year|weekend|morning|night|one|fan|thing)s?$"

# An "it" that stands for nothing, or for what the sentence itself goes on to say.
_EMPTY_IT = (
    rf"(?i)\bit (?:(?:{AUXILIARY}|{ADVERB}|been|be|not|feels?|felt|seems?) )+(?:(?:[b-z][\w-]+ |a[\w-]{{2,}} ){{1,2}}(?:for \w+ )?"
    r"(?:to [a-z]+|that|how|when|what|seeing|having|being|knowing|getting)\b|(?:rain|snow)ing|time\b|my birthday|a while)"
    r"|\b(?:made?k?e? it|take it easy|it (?:turns|turned) out|it (?:sucks|hurts|helps) (?:to|when|that)|it is (?:all about|moments|times|people)|when it comes|(?:find|makes?) it \w+ to)\b"
)
_SAYS_THAT = r"(?:think|know|hope|guess|believe|feel|bet|agree|am sure|am glad)"
_OPENS_WITH_PRONOUN = rf"(?i)^(?:(?:I {_SAYS_THAT}|\w+ly,?) )?(?:it|they|he|she|his|her|their|its|these|those|that|this|both|such|one of them)\b"
_THIS_TIME = (
    r"(?i)\bthis (?:morning|afternoon|evening|week|weekend|month|year|summer|winter|spring|fall|past|time|\w+day)\b"
)
_POINTS_BACK = (
    r"(?i)\b(?:it|them|him|her|they|he|she|these|those)\b|\b(?:this|that|the other|another) one\b"
    rf"|\b(?:this|that|there|one)(?:$|[,;]| - | (?:{PREPOSITION}|is|was|will|would|and|but|too|last|next|yesterday|tomorrow)\b)"
)
# "This series" and "the view was lovely" have no pronoun, yet need what came before.
_LEANS = r"(?i)^(?:\S+ ){0,5}(?:this|these|those) [a-z]|^the (?:\S+ ){1,6}(?:was|were)\b|^(?:which|especially|same)\b"
_NOUN_PHRASE = rf"(?i:\b(?:an?|the|my|our|your|some|\d+) \w)|[\w,] \"?\p{{Lu}}\w|\b[a-z]{{3,}}[^su\W]s\b|^\w+ing\b|^\w+ (?:is|are|has|was)\b"


def resolve_references(frame: pl.DataFrame) -> pl.DataFrame:
    """Put referents in place of pronouns in `claim`, and name their message in `borrowed`. Add `dangling`."""
    frame = _resolve_people(frame.with_columns(borrowed=pl.lit(None, pl.String)))
    frame = _resolve_we(_resolve_things(frame))
    claim = pl.col("claim")
    fragment = ~claim.str.contains(FINITE_VERB)
    leans = claim.str.contains(_LEANS) & ~claim.str.contains(_THIS_TIME) & ~claim.str.contains(PARTICULAR)
    return frame.with_columns(dangling=(_dangling(claim) | fragment | leans) & ~pl.col("attached"))


def _dangling(claim: pl.Expr) -> pl.Expr:
    """Whether a pronoun comes before anything in the sentence that it could stand for."""
    text = claim.str.replace_all(_EMPTY_IT, "_")
    opens = text.str.replace(_THIS_TIME, "_").str.contains(_OPENS_WITH_PRONOUN)
    before = text.str.extract(rf"^(.*?)(?:{_POINTS_BACK})")
    has_own_object = before.str.contains(_NOUN_PHRASE) | before.str.contains(r"\w (?:and|but|because|so)\b|\w[,;]| - ")
    has_own_object &= content_words(before) > 0
    return (opens | (before.is_not_null() & ~has_own_object)).fill_null(False)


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


def _resolve_we(frame: pl.DataFrame) -> pl.DataFrame:
    """After "I went with my sister", "we" is the two of them."""
    claim = pl.col("claim")
    company = rf"(?:(?i:my) (?:\w+ )?(?:{RELATION}s?|family|team|children)(?: {_NAME})?)"
    companion = pl.coalesce(
        claim.str.extract(rf"(?:^|, )({company}|{_NAME}) and I\b"),
        claim.str.extract(
            rf"^(?:[^,]*, )?I .*\b(?:with|took|met|visited) ({company})(?:$|[,;]| (?:{PREPOSITION}|last|yesterday)\b)"
        ),
    )
    frame = frame.with_columns(found=_earlier(companion.str.replace("^My", "my"), claim.str.starts_with("We ")))
    referent = pl.when(pl.col("found").struct["speaker"] == pl.col("speaker")).then(_as_heard(pl.col("found")))
    return _substitute(frame, r"^(?P<before>)[Ww]e\b(?P<after>.*)", referent + " and I")

"""What "she", "it", "they" and "we" stand for. Only one clear referent is put in; otherwise the row is `dangling`."""

import polars as pl

from memsift.transforms.extraction.comments import comments_on_last
from memsift.transforms.extraction.grammar import (
    ADVERB,
    ADVERBS,
    AUXILIARY,
    CALENDAR_NAME,
    DETERMINER,
    FINITE_VERB,
    FIRST_PERSON,
    MAN,
    PARTICULAR,
    PAST_VERB,
    PREPOSITION,
    RELATION,
    SUBORDINATOR,
    WH_WORD,
    WOMAN,
    content_words,
    opens_with_name,
    rewrite,
    uncapitalised,
)

_REACH = 3  # how many sentences back a referent may lie
_SELF_EXPLAINING = 14  # words, from which a sentence without a loose pronoun needs no context
_FUNCTION_WORD = (
    rf"(?:{PREPOSITION}|{SUBORDINATOR}|{AUXILIARY}|{ADVERB}|{DETERMINER}|{WH_WORD}|and|but|or|I|we|you|up|out|back"
    r"|yesterday|today|tomorrow|tonight|last|next|again|here|there|together|called|named)\b"
)

_NAME = r"\p{Lu}\p{Ll}+(?:\p{Lu}\p{Ll}+)?(?: \p{Lu}\p{Ll}+)?\b"
_KIN = rf"(?i:my|your|our|an?) (?:(?:little|big|new|best|good|close|(?:old|young)(?:er|est)?) )?{RELATION}\b"
_PLACING = r"(?i:in|at|to|from|on|of|the|near|via|over|using|use|try|tried)"
_MENTION = rf"{_KIN}(?:,? (?:is )?(?:named |called )?{_NAME})?|(?:\b(?:{_PLACING}|an?) )?\b{_NAME}(?: is {_KIN})?"
_NO_PERSON = rf"^(?:{_PLACING} |[Aa]n? \p{{Lu}}|(?:{CALENDAR_NAME}|It|He|She|They|We|The|This|That)\b)"
# The capital of a first word proves nothing, unless it is followed as a name is followed.
_NAMED_FIRST = rf"^{_NAME} {ADVERBS}(?:is my|is our|and I|{PAST_VERB}|(?:say|work|live|like|love|want)s)\b"
_AS_REFERENT = (
    (rf"^({_NAME}) is .*", "$1"),
    (r",? (?:is )?(?:named|called) |, ", " "),
    (rf"^(?i:an?) [a-z -]+ ({_NAME})$", "$1"),
    (r"^(?i:an?) ", "the "),
    ("^My ", "my "),
)
_PERSONAL = r"\b(?i:he|she|him|his|her)\b"
_STRANGER = r"(?:girl|boy|woman|man|lady|guy|person|someone|character)"
_SOMEONE_FIRST = rf"\b{_STRANGER}\b.*{_PERSONAL}"
_ANYONE = rf"(?i:\b(?:{_STRANGER}|{RELATION}s?|\w{{3,}}(?:er|or|ist)))\b|. \p{{Lu}}\p{{Ll}}"

_NEW_OBJECT = (
    rf"^(?:.{{0,25}}, )?(?:I|[Ww]e) (?:(?:{AUXILIARY}|{ADVERB}|been) )*\w+(?: (?:to|on|at|in|up|out|for))? "
    r"(?P<article>an?|this|these|some|two|three|my new|the new) (?P<thing>[\w'-]+(?: [\w'-]+){0,3}?)"
    rf"(?P<beyond>$|(?:[,;:(?–—]| - | {_FUNCTION_WORD}).*)"
)
_SUBJECT = rf"^((?i:my|our|the) (?:[\w'-]+ ){{0,2}}?[\w'-]+) (?:is|are|was|were|has|{PAST_VERB})\b"
_BARE_SUBJECT = rf"^([\w'-]+(?: [\w'-]+){{0,2}}?) {ADVERBS}(?:is|are|has)\b"  # "Oat milk is ..."
_NO_BARE_SUBJECT = rf"(?i)\b(?:{_FUNCTION_WORD}|it|he|she|they|one|all|\w*thing|\w+one|life|things|people|me)\b"
_TITLED_THING = r'\b(?:called|titled|reading|read|watching|watched|playing) ("[^"]+")'
_ITS_NAME = r"^(?P<before>)(?i:his|her|its)(?P<after> name is .*)"
_NO_THING = (
    rf"\b(?:lot|bit|few|couple|while|time|way|blast|chance|look|kind|ton|bunch|day|week|month|year|weekend|morning"
    rf"|night|one|fan|thing|break|decision|name|goal|plan|dream|challenge|experience|setback)s?$"
    rf"|\b{RELATION}$|\b(?:favou?rite|and|I)\b"
)
# "It was a great day" says what the occasion was like, whatever was last named.
_OCCASION = rf"^(?i:it) (?:(?:{AUXILIARY}|been|such|{ADVERB}) )+(?:an?|like) "
_COMPANY = rf"(?i:my) (?:\w+ )?(?:{RELATION}s?|family|team|children)(?: {_NAME})?"

_TIME_WORD = (
    r"(?i:this (?:morning|afternoon|evening|week|weekend|month|year|summer|winter|spring|fall|past|time|way|\w+day)"
    r"|this journey|these days)"
)
# An "it" that stands for nothing, or for what the sentence itself goes on to say; and the "this" of "this week".
_NO_REFERENCE = (
    rf"(?i)\bit (?:(?:{AUXILIARY}|{ADVERB}|been|be|not|feels?|felt|seems?) )+(?:(?:[b-z][\w-]+ |a[\w-]{{2,}} ){{1,2}}"
    r"(?:for \w+ )?(?:to [a-z]+|that|how|when|what|seeing|having|being|knowing|getting)\b"
    r"|(?:rain|snow)ing|time\b|my birthday|a while|all about|moments)"
    r"|\b(?:(?:made|make) it(?: (?:to|through|home|back|happen|work)|$)|take it easy"
    r"|it (?:turns|turned) out|it (?:sucks|hurts|helps) (?:to|when|that)"
    r"|it (?:feels|felt) like all|it means [a-z ]+ that|when it comes|one of (?:my|our|the)|(?:find|makes?) it \w+ to"
    rf"|{_TIME_WORD})\b"
)
_OPENS_WITH_PRONOUN = (
    r"(?i)^(?:(?:I (?:think|know|hope|guess|believe|feel|bet|agree|am sure|am glad)|\w+ly,?) )?"
    r"(?:it|they|he|she|his|her|their|its|these|those|this|such|one of them|which|same|mine)\b"
    rf"|^(?:that|especially [^,]*$|(?:both|each|I \w+ that) (?:{AUXILIARY}|of them|it|they))\b"
)
_POINTS_BACK = (
    r"(?i)\b(?:it|them|him|his|her|they|he|she|these|those)\b|\b(?:this|that|the other|another) one\b"
    rf"|\b(?:this|that|there|one)(?:$|[,;]| - | (?:{PREPOSITION}|and|but|too|last|next|yesterday|tomorrow)\b)"
    r"|\bthis (?:is|was|will|would)\b|\b(?:its|their|ones)\b"
)
# These point outside the sentence even after a noun of its own: "the calm it brings", "books that take me there".
_POINTS_OUT = (
    r"^I (?:\w+ ){1,6}(?:(?:how|if) it|giv\w+ it an?|(?:pictures|photos) of them|these \w+$)\b|"
    r"\bit (?:brings|gives|offers|provides)$|\b(?:me|us|go|went|live|lived|move) there$"
    r"|\b(?:trip|trips|been|back|going|moved|moving|work|worked) there\b|^[^,]*\b(?:reason|story|idea) behind it$"
    r"|\b(?:with|of|in|to|on|about) that [a-z]+(?:$|,)|^I (?:\w+ ){1,3}an? (?:bunch|few|couple|lot) of them"
    r"|\b(?:like (?:that|this)|the same way|(?:a few|some|one|two) more)(?:$|,| last\b)"
)
_ANTECEDENT = (
    r"(?i:\b(?:an?|the|my|our|your|some|\d+) \w)|[\w,] \"?\p{Lu}\w|\b[a-z]{3,}[^su\W]s\b|^\w+ing\b"
    r"|^\w+ (?:is|are|has|was)\b|\w (?:and|but|because|so)\b|\w[,;]| - "
)
# "This series" and "the view was lovely" have no pronoun, yet need what came before.
_LEANS = (
    rf"(?i)^(?:\S+ ){{0,3}}(?:this|these|those) [a-z]+(?:$|,| {_FUNCTION_WORD})|\bsimilar\b"
    rf"|^(?:the (?:\S+ ){{1,6}}|everyone ){ADVERBS}(?:was|were|{PAST_VERB})\b"
)
# Beside a picture, "this" and "this cake" point at it, while "this great deal" only introduces something.
_SHOWS = rf"(?i)\bth(?:is|ese)(?: [a-z]+)?(?:$|,| - | {_FUNCTION_WORD})"
# Between people, "the plot is thin" goes on about whatever they have been discussing.
_DEFINITE = r"^(?i:the) [a-z]"
_TAKES_AS_KNOWN = (
    r"\b(?:(?:for|by|about) the|that|those|these) [a-z]+(?: too)?$|\bthat [a-z]+ (?:in|on|with) |^\w+ing was "
)


def resolve_references(frame: pl.DataFrame) -> pl.DataFrame:
    """Put referents in place of pronouns in `claim`, and name their message in `borrowed`. Add `dangling`."""
    frame = _resolve_people(frame.with_columns(borrowed=pl.lit(None, pl.String)))
    frame = _resolve_we(_resolve_things(_mark_dangling(frame)))
    claim = pl.col("claim")
    changed = _mark_dangling(frame.filter(pl.col("borrowed").is_not_null()))
    fragment = (
        ~claim.str.contains(FIRST_PERSON)
        & ~claim.str.contains(FINITE_VERB)
        & pl.col("question").is_null()
        & pl.col("borrowed").is_null()
    )
    leans = claim.str.replace_all(_NO_REFERENCE, "_").str.contains(_LEANS) & ~claim.str.contains(PARTICULAR)
    terse = (claim.str.count_matches(" ") < _SELF_EXPLAINING) & claim.str.contains(_TAKES_AS_KNOWN)
    goes_on = ((claim.str.contains(_DEFINITE) & ~claim.str.contains(FIRST_PERSON)) | terse) & ~claim.str.contains(
        PARTICULAR
    )
    goes_on &= pl.col("among_people") & pl.col("borrowed").is_null()
    shows = claim.str.replace_all(_TIME_WORD, "").str.contains(_SHOWS) & ~claim.str.contains(PARTICULAR)
    shows &= pl.col("attached").any().over("message_id")
    needs_more = goes_on | shows | ((fragment | leans) & (claim.str.count_matches(" ") < _SELF_EXPLAINING))
    return frame.update(changed.select("row", "dangling"), on="row").with_columns(
        fragment=fragment, dangling=(pl.col("dangling") | needs_more) & _open_to_change() & ~pl.col("attached")
    )


def _open_to_change() -> pl.Expr:
    return pl.col("english") & ~pl.col("trusted") & ~pl.col("unmerged")


def _mark_dangling(frame: pl.DataFrame) -> pl.DataFrame:
    """Add `dangling`: whether a pronoun comes before anything in the sentence that it could stand for."""
    before, plain = pl.col("before"), pl.col("plain")
    frame = frame.with_columns(plain=pl.col("claim").str.replace_all(_NO_REFERENCE, "_"))
    frame = frame.with_columns(
        before=pl.when(plain.str.contains(_POINTS_BACK)).then(plain.str.replace(f"(?:{_POINTS_BACK}).*", ""))
    )
    lacks_antecedent = ~before.str.contains(_ANTECEDENT) | (content_words(before) == 0)
    lacks_antecedent |= (
        plain.str.contains(r"\b(?:he|him|she)\b") & ~plain.str.contains(_ANYONE) & ~opens_with_name(plain)
    )
    return frame.with_columns(
        dangling=(plain.str.contains(f"{_POINTS_OUT}|{_OPENS_WITH_PRONOUN}") | lacks_antecedent).fill_null(False)
    )


def _look_back(frame: pl.DataFrame, phrase: pl.Expr, *, past: pl.Expr) -> pl.DataFrame:
    """Add `referent`: the `phrase` of the nearest earlier row of the part, looking past those for which `past` holds.

    It is worded from the side of this row's speaker, and `own` says whether it was theirs.
    """
    offered = pl.when(~past).then(pl.struct(phrase.alias("phrase"), "part_id", "speaker", "name", "message_id"))
    frame = frame.with_columns(found=offered.forward_fill(_REACH - 1).shift())
    found = pl.col("found").struct
    own = found["speaker"] == pl.col("speaker")
    turned = rewrite(found["phrase"], (r"\b(?i:my|our)\b", "\t"), (r"\b(?i:your)\b", "my"))
    heard = pl.when(own).then(found["phrase"]).otherwise(turned.str.split("\t").list.join(found["name"] + "'s"))
    return frame.with_columns(referent=pl.when(found["part_id"] == pl.col("part_id")).then(heard), own=own)


def _substitute(frame: pl.DataFrame, pattern: str, referent: pl.Expr) -> pl.DataFrame:
    """Put the referent, where there is one, between the groups `before` and `after` of `pattern`."""
    parts = pl.col("parts").struct
    frame = frame.with_columns(
        parts=pl.when(referent.is_not_null() & _open_to_change()).then("claim").str.extract_groups(pattern),
        fitting=referent,
    ).with_columns(resolved=parts["before"] + pl.col("fitting") + parts["after"])
    source = pl.when(pl.col("resolved").is_not_null()).then(pl.col("found").struct["message_id"])
    return frame.with_columns(claim=pl.coalesce("resolved", "claim"), borrowed=pl.coalesce("borrowed", source))


def _resolve_people(frame: pl.DataFrame) -> pl.DataFrame:
    claim, people, referent, pronoun = pl.col("claim"), pl.col("people"), pl.col("referent"), pl.col("pronoun")
    frame = frame.with_columns(pronoun=claim.str.extract(_PERSONAL, 0).str.to_lowercase())
    within_reach = pronoun.is_not_null().replace(False, None).backward_fill(_REACH)
    frame = frame.with_columns(scanned=pl.when(within_reach).then(claim))
    scanned = pl.col("scanned")
    frame = frame.with_columns(
        scanned=pl.when(scanned.str.contains(_NAMED_FIRST)).then(scanned).otherwise(uncapitalised(scanned))
    )
    mentions = scanned.str.extract_all(_MENTION).list.eval(pl.element().filter(~pl.element().str.contains(_NO_PERSON)))
    frame = frame.with_columns(people=mentions).with_columns(
        introduces=scanned.str.replace(f"{_PERSONAL}.*", "")
        .str.contains(people.list.first(), literal=True)
        .fill_null(False)
    )
    mention = people.list.first()
    is_person = mention.str.contains(_KIN) | opens_with_name(mention)  # "the Finals" is none
    only_person = pl.when((people.list.len() == 1) & is_person).then(rewrite(mention, *_AS_REFERENT))
    frame = _look_back(frame, only_person, past=~pl.col("introduces"))

    wrong_gender = (
        pl.when(pronoun.is_in(["she", "her"]))
        .then(referent.str.contains(rf"\b{MAN}\b"))
        .otherwise(referent.str.contains(rf"\b{WOMAN}\b"))
    )
    in_the_chat = (
        pl.col("names").str.contains(" " + referent.str.to_lowercase(), literal=True) & pl.col("listener").is_not_null()
    )
    her_thing = claim.str.contains(r"\b(?i:her) \w") & ~claim.str.contains(rf"\b(?i:her) {_FUNCTION_WORD}")
    worded = pl.when((pronoun == "his") | ((pronoun == "her") & her_thing)).then(referent + "'s").otherwise(referent)
    in_sentence = pl.col("introduces") | claim.str.contains(referent, literal=True) | claim.str.contains(_SOMEONE_FIRST)
    unnamed = referent.str.starts_with("the ") & comments_on_last()
    frame = frame.with_columns(referent=pl.when(~in_sentence & ~unnamed & ~wrong_gender & ~in_the_chat).then(worded))
    return _substitute(frame, rf"^(?P<before>.*?){_PERSONAL}(?P<after>.*)", referent)


def _resolve_things(frame: pl.DataFrame) -> pl.DataFrame:
    """A thing is clear when its speaker has just introduced it ("I bought a cello") or made it their subject."""
    claim, scanned, new, referent = pl.col("claim"), pl.col("scanned"), pl.col("new").struct, pl.col("referent")
    within_reach = pl.col("dangling").replace(False, None).backward_fill(_REACH)
    frame = frame.with_columns(scanned=pl.when(within_reach & pl.col("ask").is_null()).then(claim))
    frame = frame.with_columns(
        new=scanned.str.extract_groups(_NEW_OBJECT),
        subject=scanned.str.extract(_SUBJECT),
        bare=scanned.str.extract(_BARE_SUBJECT),
        title=pl.when(scanned.str.count_matches('"') == 2).then(scanned.str.extract(_TITLED_THING)),
    )
    bare = pl.when(~pl.col("bare").str.contains(_NO_BARE_SUBJECT) & ~opens_with_name(pl.col("bare"))).then("bare")
    frame = frame.with_columns(subject=pl.coalesce("subject", bare))
    article = pl.when(new["article"] == "my new").then(pl.lit("my new ")).otherwise(pl.lit("the "))
    alone = ~new["beyond"].str.contains(r"\b(?:of|an?|and|but|called|named)\b") & ~claim.str.contains(
        r"^I (?:am|was) an? "
    )
    frame = frame.with_columns(
        thing=pl.coalesce("title", pl.when(alone).then(article + new["thing"]), uncapitalised(pl.col("subject")))
    )
    thing = pl.when(~pl.col("thing").str.contains(_NO_THING)).then("thing")
    frame = _look_back(frame, thing, past=claim.str.contains(r"^(?i:it|they)\b") & pl.col("dangling"))
    frame = _substitute(frame, _ITS_NAME, pl.when("own").then(referent + "'s"))
    frame = frame.with_columns(
        referent=pl.when(
            pl.col("own") & ~comments_on_last() & pl.col("dangling") & ~claim.str.contains(_OCCASION)
        ).then(referent),
        plural=referent.str.contains(r"[^su]s$|people$|children$"),
    )
    for pronoun, agrees in (("it", ~pl.col("plural")), ("they|them", pl.col("plural"))):
        pattern = rf"^(?P<before>(?:I (?:\w+ ){{1,3}})?)(?i:{pronoun})\b(?P<after>.*)"
        frame = _substitute(frame, pattern, pl.when(agrees).then(referent))
    return frame


def _resolve_we(frame: pl.DataFrame) -> pl.DataFrame:
    """After "I went with my sister", "we" is the two of them."""
    claim = pl.col("claim")
    opens_with_we = claim.str.contains("^[Ww]e ")
    scanned = pl.when(opens_with_we.shift(-1)).then(claim)
    companion = pl.coalesce(
        scanned.str.extract(rf"(?:^|, )({_COMPANY}|{_NAME}) and I\b"),
        scanned.str.extract(
            rf"^(?:[^,]*, )?I .*\b(?:with|took|met|visited) ({_COMPANY})(?:$|[,;]| (?:{PREPOSITION}|last|yesterday)\b)"
        ),
    )
    frame = _look_back(frame, companion.str.replace("^My", "my"), past=opens_with_we)
    return _substitute(frame, r"^(?P<before>)[Ww]e\b(?P<after>.*)", pl.when("own").then(pl.col("referent") + " and I"))
